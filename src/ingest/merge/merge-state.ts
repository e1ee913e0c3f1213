/** Where tables are, their cursors, and what could not be read. Here the registry that looked last is right. */
import { groupBy } from "../../core/collections.js";
import type { Problem } from "../../core/problem.js";
import { inRanges } from "../../core/ranges.js";
import { owns } from "../crawl/shard.js";
import type { MergedTable } from "./merge-identity.js";
import type { LogPlan } from "./merge-logs.js";
import { areSiblings, type LastRuns, lookedAt, type Run, walks } from "./merge-runs.js";
import { everyRow, type Merge, OUTPUT } from "./merge-sources.js";
import { type TableRecord, newestOf, type StoredCursor } from "./table-records.js";

interface Witness {
  readonly record: TableRecord;
  readonly source: number;
  readonly cursor: StoredCursor | null;
}

type StoredProblem = Problem & { _source: number; location: string; table_id: number | null };

/** Those who know where the table is now come first, and of them the one who looked last. */
function witnessesOf({ records, events }: MergedTable, runs: LastRuns): Witness[] {
  const location = events.at(-1)?.location ?? "";
  const all = records.flatMap((record) => [...record.holders].map(([source, cursor]) => ({ record, source, cursor })));
  const timed = all.map((witness) => {
    const isCurrent = witness.record.events.at(-1)?.location === location;
    return {
      ...witness,
      at: isCurrent ? Math.max(lookedAt(runs, witness.source, location), witness.record.readAt) : -1,
    };
  });
  return timed.sort((a, b) => b.at - a.at || a.source - b.source);
}

/** Tells whether any table's events or cursor changed. */
export async function mergeState(merge: Merge, plans: readonly LogPlan[], runs: LastRuns): Promise<boolean> {
  const { database } = merge;
  const problems = groupBy(
    await database.all<StoredProblem>(`FROM ${everyRow(merge, "_raw.read_problems")}`),
    ({ _source, table_id }) => (table_id === null ? "folders" : `${_source}/${table_id}`),
  );
  const kept = folderProblems(problems.get("folders") ?? [], runs);
  const events: { table_id: number }[] = [];
  const cursors: { table_id: number }[] = [];
  for (const { table, commits, checkpoints } of plans) {
    const { id: table_id, before } = table;
    if (JSON.stringify(table.events) !== JSON.stringify(before?.events))
      events.push(...table.events.map((event, sequence) => ({ ...event, table_id, sequence })));

    const witnesses = witnessesOf(table, runs);
    // An anchor must be the newest file of all that the output now has.
    const newest = witnesses.find(({ record }) => newestOf(record) === newestOf({ commits, checkpoints }));
    const ranges = { commits: JSON.stringify(commits), checkpoints: JSON.stringify(checkpoints) };
    const cursor = newest?.cursor && { ...newest.cursor, ...ranges, table_id };
    if (cursor && JSON.stringify(cursor) !== JSON.stringify(before?.holders.get(OUTPUT))) cursors.push(cursor);

    const [last] = witnesses;
    if (!last || table.events.at(-1)?.status !== "active") continue;
    for (const problem of problems.get(`${last.source}/${last.record.id}`) ?? []) {
      const version = problem.version ?? -1;
      const readElsewhere = inRanges(commits, version) && !inRanges(last.record.commits, version);
      if (!readElsewhere) kept.push({ ...problem, table_id });
    }
  }

  for (const [table, rows] of Object.entries({ table_events: events, cursors })) {
    await database.run(`DELETE FROM _raw.${table} WHERE table_id IN (SELECT unnest($ids::JSON::BIGINT[]))`, {
      ids: rows.map((row) => row.table_id),
    });
    await database.insert("_raw", table, rows);
  }
  await database.run("DELETE FROM _raw.read_problems");
  await database.insert("_raw", "read_problems", kept);
  return events.length + cursors.length > 0;
}

/**
 * Every shard lists the folders above tables, and a failure in any of them may hide tables. So a problem stands, once,
 * until the shard that met it has run again. Where that shard is unknown or no more, the location's own shard decides.
 */
function folderProblems(problems: readonly StoredProblem[], runs: LastRuns): StoredProblem[] {
  const standing = problems.flatMap((problem) => {
    const { _source, location } = problem;
    // A run does not record where else it searched for stream checkpoints.
    const outside = !runs[_source]?.some((run) => walks(run, location));
    const saw = (run: Run): boolean => outside || walks(run, location);
    const decides = (run: Run): boolean => saw(run) && owns(run.shard, location);
    const met = runs[_source]?.find(_source === OUTPUT ? decides : saw);
    if (!met) return [{ problem, at: 0 }];
    const overrules = (run: Run): boolean =>
      run.published_at > met.published_at &&
      saw(run) &&
      (run.shard.count === met.shard.count ? !areSiblings(run, met) : decides(run));
    return runs.some((others) => others.some(overrules)) ? [] : [{ problem, at: met.published_at }];
  });
  standing.sort((a, b) => Number(b.problem._source === OUTPUT) - Number(a.problem._source === OUTPUT) || b.at - a.at);
  const alike = groupBy(standing, ({ problem }) => JSON.stringify([problem.location, problem.code, problem.file]));
  return [...alike.values()].flatMap(([first]) => first?.problem ?? []);
}
