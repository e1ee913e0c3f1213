import type { Read } from "./lineage-questions.js";

export type HomeViews = object;

export function homeViews(_read: Read): HomeViews {
  return {};
}
