/** Crawl runs. They also tell which registry looked at a place last, and so whose word on it counts. */
import { isAtOrUnder } from "../../core/location.js";
import { owns, WHOLE } from "../crawl/shard.js";
import type { Shard } from "../crawl/types.js";
import { tablesWith } from "./merge-rules.js";
import { everyRow, type Merge } from "./merge-sources.js";

export interface Run {
  readonly roots: readonly string[];
  readonly shard: Shard;
  readonly published_at: number;
}

/** For each source, the last run of each kind, newest first. */
export type LastRuns = readonly (readonly Run[])[];

export function shardNamed(text: string | null): Shard {
  const [index, count] = text?.split("/").map(Number) ?? [];
  return index === undefined || count === undefined ? WHOLE : { index, count };
}

export async function loadRuns(merge: Merge): Promise<LastRuns> {
  const rows = await merge.database.all<Omit<Run, "shard"> & { _source: number; shard: string | null }>(
    `SELECT _source, roots::JSON AS roots, shard, epoch_ms(max(published_at)) AS published_at
     FROM ${everyRow(merge, "_raw.crawl_runs")} GROUP BY _source, roots, shard`,
  );
  rows.sort((a, b) => b.published_at - a.published_at);
  return merge.names.map((_, source) =>
    rows.filter((row) => row._source === source).map((row) => ({ ...row, shard: shardNamed(row.shard) })),
  );
}

export function walks(run: Pick<Run, "roots">, location: string): boolean {
  return run.roots.some((root) => isAtOrUnder(location, root));
}

/** When a source last read the table at `location`, or 0. */
export function lookedAt(runs: LastRuns, source: number, location: string): number {
  return runs[source]?.find((run) => walks(run, location) && owns(run.shard, location))?.published_at ?? 0;
}

/** Two shards of one split, of which neither can speak for the other. */
export function areSiblings({ shard: a }: Run, { shard: b }: Run): boolean {
  return a.count === b.count && a.index !== b.index;
}

/** Each run is kept once. The output's keep their numbers, and new ones follow in the order that they started. */
export async function mergeRuns(merge: Merge): Promise<void> {
  const { database } = merge;
  await database.run(`CREATE TABLE _merge.runs AS
    FROM (FROM ${everyRow(merge, "_raw.crawl_runs")}
      QUALIFY row_number() OVER (PARTITION BY run_key ORDER BY published_at DESC, state = 'running', _source) = 1)
    WHERE _source > 0;
    UPDATE _merge.runs r SET run_id = n.run_id FROM (
      SELECT run_key, coalesce(old.run_id, (SELECT coalesce(max(run_id), 0) FROM _raw.crawl_runs)
        + row_number() OVER (PARTITION BY old.run_id ORDER BY m.started_at, run_key)) AS run_id
      FROM _merge.runs m LEFT JOIN _raw.crawl_runs old USING (run_key)) n
    WHERE n.run_key = r.run_key;
    DELETE FROM _raw.crawl_runs WHERE run_key IN (SELECT run_key FROM _merge.runs);
    INSERT INTO _raw.crawl_runs SELECT * EXCLUDE (_source) FROM _merge.runs ORDER BY run_id`);
  for (const [table] of tablesWith("run")) {
    await database.run(`DELETE FROM ${table} WHERE run_key IN (SELECT run_key FROM _merge.runs);
      INSERT INTO ${table} SELECT * EXCLUDE (_source) FROM ${everyRow(merge, table)} SEMI JOIN _merge.runs USING (_source, run_key)`);
  }
}
