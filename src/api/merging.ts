import type { RegistryPlace } from "../model/access.js";

export interface Merging {}

export function merging(_place: RegistryPlace): Merging {
  return {};
}
