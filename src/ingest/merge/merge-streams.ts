import { groupBy } from "../../core/collections.js";
import { streamHome } from "../crawl/shard.js";
import type { StreamChange } from "../derive/types.js";
import type { MergedTable } from "./merge-identity.js";
import { type LastRuns, lookedAt } from "./merge-runs.js";
import { everyRow, type Merge } from "./merge-sources.js";

/** The batches that the inputs have and the output lacks. A source's folder bears on every batch. */
export function newBatches(merge: Merge): Promise<StreamChange[]> {
  const lacking = (table: string): string =>
    `(SELECT * EXCLUDE (_source) FROM ${everyRow(merge, table)} EXCEPT FROM ${table})`;
  return merge.database.all<StreamChange>(`
    SELECT query_id, min(batch_id) AS from_batch FROM (
      SELECT query_id, batch_id FROM ${lacking("_raw.stream_offsets")}
      UNION ALL SELECT query_id, 0 FROM ${lacking("_raw.stream_folders")})
    GROUP BY query_id`);
}

/** Any registry's cursor is safe, since the output has all offsets: an old or lost one only makes a crawl read again. */
export async function mergeStreamCursors(merge: Merge, tables: readonly MergedTable[], runs: LastRuns): Promise<void> {
  const { database, names } = merge;
  const lasts = tables.map(({ events }) => events.at(-1));
  const active = new Set(lasts.filter((event) => event?.status === "active").map((event) => event?.location));
  const cursors = await database.all<{ _source: number; location: string }>(
    `FROM ${everyRow(merge, "_raw.stream_cursors")} ORDER BY (batches ->> '$[#-1][1]')::BIGINT DESC, _source`,
  );
  const kept = [...groupBy(cursors, (cursor) => cursor.location)].flatMap(([location, held]) => {
    const home = streamHome(location, (folder) => active.has(folder));
    const times = names.map((_, source) => lookedAt(runs, source, home));
    const last = Math.max(...times);
    return held.find((cursor) => times[cursor._source] === last) ?? [];
  });
  await database.run("DELETE FROM _raw.stream_cursors");
  await database.insert("_raw", "stream_cursors", kept);
}
