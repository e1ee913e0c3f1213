import type { Batch } from "../questions/batch/types.js";
import type { Read } from "../registry/snapshots/reader.js";

export interface Batches {
  /** One run's loads, events and API calls, and the versions that it wrote. */
  batch(id: string): Promise<Batch>;
}

export function batches(read: Read): Batches {
  return { batch: (id) => read(async (reader) => (await import("../questions/batch/query.js")).batch(reader, id)) };
}
