import type { RegistryPlace } from "../model/access.js";
import type { Read } from "./lineage-questions.js";

export interface OpenLineageExport {}

export function openLineageExport(_place: RegistryPlace, _read: Read): OpenLineageExport {
  return {};
}
