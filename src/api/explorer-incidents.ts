import type { Read } from "./lineage-questions.js";

export type IncidentViews = object;

export function incidentViews(_read: Read): IncidentViews {
  return {};
}
