import type { Read } from "./lineage-questions.js";

export type GraphViews = object;

export function graphViews(_read: Read): GraphViews {
  return {};
}
