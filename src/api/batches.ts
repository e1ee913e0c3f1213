import type { RegistryPlace } from "../model/access.js";
import type { Read } from "./lineage-questions.js";

export interface Batches {}

export function batches(_place: RegistryPlace, _read: Read): Batches {
  return {};
}
