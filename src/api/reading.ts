import type { RegistryPlace } from "../model/access.js";
import { readRegistry } from "../registry/read.js";
import type { Asker } from "../registry/reader.js";
import type { Read } from "./lineage-questions.js";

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
