import type { RegistryPlace } from "../model/access.js";
import type { Read } from "./lineage-questions.js";

export interface Exports {}

export function fileExports(_place: RegistryPlace, _read: Read): Exports {
  return {};
}
