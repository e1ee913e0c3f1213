import type { ChangeSettings } from "../changes/types.js";
import type { RegistryAddress } from "../core/access.js";
import { type Explorer, openExplorer } from "./explorer.js";
import { type Parts, partsOf } from "./parts.js";
import { readerOf } from "./reading.js";
import { type Registry, registryAt } from "./registry.js";

export interface Facades {
  readonly registry: Registry;
  readonly explorer: Explorer;
  readonly parts: Parts;
}

/** What one request to a server may ask. */
export function facadesFor(address: RegistryAddress, signal: AbortSignal, changes?: ChangeSettings): Facades {
  const read = readerOf(address, { signal, isRemote: true });
  return { registry: registryAt(address, read, changes), explorer: openExplorer(read), parts: partsOf(read) };
}
