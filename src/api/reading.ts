import type { RegistryPlace } from "../core/access.js";
import { readRegistry } from "../registry/snapshots/read.js";
import type { Asker, Read } from "../registry/snapshots/reader.js";

/** Ingestion loads on demand, so that a question starts quickly. */
export function readerOf(place: RegistryPlace, asker: Asker = {}): Read {
  return async (work) => {
    asker.signal?.throwIfAborted();
    return readRegistry(
      place,
      async (database) => (await import("../ingest/derive/derive.js")).refresh(database),
      work,
      asker,
    );
  };
}
