import type { RegistryPlace } from "../model/access.js";

export interface Pruning {}

export function pruning(_place: RegistryPlace): Pruning {
  return {};
}
