import type { RegistryAddress } from "../core/access.js";
import { readRegistry } from "../registry/snapshots/read.js";
import type { ReadOptions, Read } from "../registry/snapshots/reader.js";

/** Ingestion loads on demand, so that a question starts quickly. */
export function readerOf(address: RegistryAddress, readOptions: ReadOptions = {}): Read {
  return async (work) => {
    readOptions.signal?.throwIfAborted();
    return readRegistry(
      address,
      async (database) => (await import("../ingest/derive/derive.js")).refresh(database),
      work,
      readOptions,
    );
  };
}
