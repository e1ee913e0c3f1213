/** Matches imported statements to commits. Those that have none give edges of their own. */
import { BulkWriter } from "../../duckdb/bulk.js";
import type { Database } from "../../duckdb/database.js";
import { NO_TABLE } from "../../lineage/catalog.js";
import { type Candidate, CLOCK_SLACK_MS, type Match, RunMatcher, runIdsOf } from "../../lineage/run-commits.js";
import { allEnded, getOrAdd, groupBy, unique } from "../../model/collections.js";
import type { Statement } from "../../model/imported.js";
import type { SqlAnalyzer } from "../../model/sql-lineage.js";
import type { LakeView } from "./lake-view.js";
import { EdgeRows } from "./edge-rows.js";
import type { Period } from "./derive-facts.js";
import { writeObjectEdges } from "./object-edges.js";
import { prepareStatement } from "./statement-reader.js";

interface Stored extends Period {
  readonly statement_id: string;
  readonly statement: Statement;
}

interface TargetCommit extends Candidate {
  readonly table_id: number;
  readonly crawled_at: number;
}

// Those whose target has commits that may be theirs, and those that took a source to be at its newest version.
const MARK_FOR_NEW_COMMITS = `
  INSERT INTO _scratch.dirty
  WITH fresh AS (
    SELECT table_id, from_version, previous_newest, min(committed_at) AS oldest
    FROM _scratch.changes JOIN _derived.commits USING (table_id) WHERE version >= from_version GROUP BY ALL
  ), ids AS (
    SELECT 'run:' || unnest([c.run_id, c.query_id, s.own_run_id]) AS key
    FROM _derived.commits c JOIN fresh USING (table_id) LEFT JOIN _derived.stamps s USING (table_id, version) WHERE version >= from_version)
  SELECT statement_id FROM _derived.statement_targets t JOIN fresh USING (table_id)
  WHERE t.ended_at IS NULL OR t.ended_at + INTERVAL ${CLOCK_SLACK_MS} MILLISECOND >= oldest OR t.version >= from_version
  UNION SELECT statement_id FROM _derived.statement_keys SEMI JOIN ids USING (key)
  UNION SELECT statement_id FROM _derived.object_edges e JOIN fresh ON table_id = source_table_id
  WHERE e.is_run AND (coalesce(e.source_version >= previous_newest, true) OR (e.certainty <> 'exact' AND e.seen_at >= oldest))`;

const DERIVED = [
  "statement_targets",
  "statement_keys",
  "statement_commits",
  "statement_problems",
  "object_edges",
  "own_columns",
] as const;

const FORGET_DIRTY = `
  CREATE OR REPLACE TABLE _scratch.matched AS FROM _derived.statement_commits SEMI JOIN _scratch.dirty USING (statement_id);
  ${DERIVED.map((table) => `DELETE FROM _derived.${table} WHERE statement_id IN (FROM _scratch.dirty);`).join("\n")}`;

const DIRTY = `
  SELECT statement_id, statement::JSON AS statement, epoch_ms(first_import) AS first_import, epoch_ms(since) AS since, epoch_ms(until) AS until
  FROM _derived.statements SEMI JOIN _scratch.dirty USING (statement_id)`;

const MARK_COMMITS = `
  INSERT INTO _scratch.outdated
  WITH now AS (FROM _derived.statement_commits SEMI JOIN _scratch.dirty USING (statement_id))
  SELECT table_id, version FROM ((FROM now EXCEPT FROM _scratch.matched) UNION ALL (FROM _scratch.matched EXCEPT FROM now))
  EXCEPT FROM _scratch.outdated;
  TRUNCATE _scratch.dirty`;

const COMMITS = `
  SELECT table_id, version, epoch_ms(committed_at) AS time, effect <> 'none' AS changes_data, query_id, rows_added,
    coalesce(c.run_id, s.own_run_id) AS run_id, coalesce(epoch_ms(r.crawled_at), 0) AS crawled_at
  FROM _derived.commits c LEFT JOIN _derived.stamps s USING (table_id, version) LEFT JOIN _raw.commits r USING (table_id, version)
  WHERE table_id IN (SELECT unnest($ids::JSON::BIGINT[]))`;

export async function markForNewCommits(database: Database): Promise<void> {
  await database.run(MARK_FOR_NEW_COMMITS);
}

export async function markForNames(database: Database, keys: readonly string[]): Promise<void> {
  await database.run(
    "INSERT INTO _scratch.dirty SELECT DISTINCT statement_id FROM _derived.statement_keys WHERE key IN (SELECT unnest($keys::JSON::VARCHAR[]))",
    { keys },
  );
}

/** Tells whether there was any to work on. Commits that gain or lose a statement are marked as outdated. */
export async function deriveStatements(lake: LakeView, analyzer: () => Promise<SqlAnalyzer>): Promise<boolean> {
  const { database, catalog } = lake;
  const [any] = await database.rows("SELECT 1 FROM _scratch.dirty LIMIT 1");
  if (!any) return false;
  await database.run(FORGET_DIRTY);
  const writers = await Promise.all(
    DERIVED.map(async (table) => [table, await BulkWriter.open(database, `_derived.${table}`)] as const),
  );
  const out = Object.fromEntries(writers) as Record<(typeof DERIVED)[number], BulkWriter>;
  const edgeRows = await EdgeRows.open(database);
  const commits = new Map<number, TargetCommit[]>();
  const matchers = new Map<number, RunMatcher>();

  for await (const batch of database.batches<Stored>(DIRTY)) {
    const placed = batch.map((stored) => {
      const { run, target } = stored.statement;
      const time = run?.endedAt ?? run?.startedAt ?? Number.MAX_SAFE_INTEGER;
      const found = catalog.resolve(target, time);
      return {
        ...stored,
        time,
        table: found.kind === "table" ? found.table : null,
        isAmbiguous: found.kind === "ambiguous",
      };
    });
    const ids = unique(placed.flatMap(({ table }) => table?.table_id ?? [])).filter((id) => !commits.has(id));
    const loaded = groupBy(await database.all<TargetCommit>(COMMITS, { ids }), (commit) => commit.table_id);
    for (const id of ids) commits.set(id, loaded.get(id) ?? []);

    const unmatched = [];
    for (const item of placed) {
      const { statement_id, statement, table } = item;
      const { run = null } = statement;
      const own = commits.get(table?.table_id ?? NO_TABLE) ?? [];
      const match = !run
        ? inPeriod(own, item)
        : table
          ? getOrAdd(matchers, table.table_id, () => new RunMatcher(own)).match(run)
          : null;
      for (const version of match?.versions ?? [])
        out.statement_commits.add({ statement_id, table_id: table?.table_id, version, sure: match?.sure });
      const keys = [
        ...catalog.keysOf(statement.target),
        ...(run ? [...runIdsOf(run), run.queryId ?? []].flat().map((id) => `run:${id}`) : []),
      ];
      const row = {
        statement_id,
        table_id: table?.table_id,
        version: run?.version,
        ended_at: run?.endedAt ?? run?.startedAt,
      };
      // A rule that holds today is part of the graph even before a commit follows it.
      if (run ? !match?.versions.length && !match?.wroteNothing : item.until === null) {
        unmatched.push({ ...item, keys, row, prepared: await prepareStatement(statement, lake, analyzer) });
        continue;
      }
      out.statement_targets.add(row);
      for (const key of new Set(keys)) out.statement_keys.add({ statement_id, key });
    }

    await lake.facts.load(
      unmatched.flatMap(({ prepared }) => prepared.references.flatMap((reference) => catalog.candidates(reference))),
    );
    for (const item of unmatched) {
      const { statement_id, keys, row, prepared } = item;
      const columns = writeObjectEdges(item, lake, out, edgeRows);
      out.statement_targets.add({ ...row, columns: columns && JSON.stringify(columns) });
      for (const key of new Set([...keys, ...prepared.references.flatMap((reference) => catalog.keysOf(reference))]))
        out.statement_keys.add({ statement_id, key });
    }
  }
  await allEnded(Object.values(out).map((writer) => writer.close()));
  await edgeRows.close();
  await database.run(MARK_COMMITS);
  return true;
}

/**
 * The commits that an edition answers for: those made while it held. One from before the first import goes by when it was
 * crawled, so that a later edition never takes over what an earlier one explained.
 */
function inPeriod(commits: readonly TargetCommit[], { first_import, since, until }: Period): Match {
  const held = ({ time, crawled_at }: TargetCommit): boolean => {
    const at = time >= first_import ? Math.min(time, crawled_at) : crawled_at;
    return at >= (since ?? at) && (until === null || at < until);
  };
  return {
    versions: commits.filter((commit) => commit.changes_data && held(commit)).map(({ version }) => version),
    sure: false,
  };
}
