import type { RegistryPlace } from "../model/access.js";
import { readRegistry } from "../registry/read.js";
import type { Read } from "./lineage-questions.js";

/** Ingestion loads on demand, so that a question starts quickly. */
export function readerOf(place: RegistryPlace, signal?: AbortSignal): Read {
  return (work) => {
    signal?.throwIfAborted();
    return readRegistry(
      place,
      async (database) => (await import("../ingest/derive/derive.js")).refresh(database),
      work,
    );
  };
}
