/** Matches imported statements to commits. Those that have none give edges of their own. */
import { allEnded, groupBy, unique } from "../../core/collections.js";
import type { Statement } from "../../core/imported.js";
import type { SqlAnalyzer } from "../../core/sql-lineage.js";
import { BulkWriter } from "../../duckdb/bulk.js";
import type { Database } from "../../duckdb/database.js";
import { candidateIds } from "../../lineage/catalog.js";
import { CLUSTER_SKEW_MS } from "../../lineage/edges.js";
import { type Candidate, CLOCK_SLACK_MS, LONGEST_REPORT_MS, RunMatcher, runIdsOf } from "../../lineage/run-commits.js";
import { EdgeRows } from "./edge-rows.js";
import type { LakeView } from "./lake-view.js";
import { writeObjectEdges } from "./object-edges.js";
import { prepareStatement } from "./statement-reader.js";

interface Stored {
  readonly statement_id: string;
  readonly statement: Statement;
  readonly is_current: boolean;
}

// Runs whose target has commits that may be theirs, and those that may have read a source's new commits. Then all that has
// no commit and names a table with a new schema, since that goes by the newest one.
const MARK_FOR_NEW_COMMITS = `
  INSERT INTO _scratch.dirty
  WITH ids AS (
    SELECT 'run:' || unnest([c.engine_run_id, c.query_id, s.own_run_id]) AS key
    FROM _derived.commits c JOIN _scratch.fresh USING (table_id) LEFT JOIN _derived.stamps s USING (table_id, version) WHERE version >= from_version
  ), altered AS (
    SELECT table_id FROM _derived.states JOIN _scratch.changes USING (table_id) WHERE to_version >= previous_newest
    GROUP BY 1 HAVING count(DISTINCT coalesce(schema_id, 0)) > 1 OR max(to_version) = min(previous_newest) OR min(states.from_version) > min(previous_newest))
  SELECT statement_id FROM _derived.statement_targets t JOIN _scratch.fresh USING (table_id)
  SEMI JOIN (FROM _derived.statements WHERE is_run) USING (statement_id)
  WHERE t.ended_at IS NULL OR t.ended_at + INTERVAL ${CLOCK_SLACK_MS} MILLISECOND >= oldest OR t.version >= from_version
  UNION SELECT statement_id FROM _derived.statement_keys SEMI JOIN ids USING (key)
  UNION SELECT statement_id FROM _derived.object_edges e JOIN _scratch.fresh ON table_id = source_table_id
  WHERE e.is_run AND (e.source_version > previous_newest OR (e.certainty <> 'exact' AND e.seen_at >= oldest))
  UNION SELECT statement_id FROM _derived.statement_keys SEMI JOIN (FROM _derived.names SEMI JOIN altered USING (table_id)) USING (key)
  WHERE statement_id NOT IN (SELECT statement_id FROM _derived.statement_commits SEMI JOIN (FROM _derived.statements WHERE is_run) USING (statement_id))`;

const MARK_FOR_NAMES = `
  INSERT INTO _scratch.dirty
  SELECT DISTINCT statement_id FROM _derived.statement_keys JOIN _scratch.keys USING (key) JOIN _derived.statement_targets USING (statement_id)
  WHERE ended_at IS NULL OR epoch_ms(ended_at) + ${CLOCK_SLACK_MS} >= since`;

/**
 * The commits that a rule's edition answers for: those made while it held. One from before the first import goes by when it
 * was crawled, so that a later edition never takes over what an earlier one explained.
 */
const matchRules = (chosen: string): string => `
  INSERT INTO _derived.statement_commits
  SELECT statement_id, table_id, version, false FROM (
    SELECT statement_id, c.table_id, c.version, since, until, coalesce(r.crawled_at, to_timestamp(0)) AS read_at,
      CASE WHEN committed_at >= first_import THEN least(committed_at, read_at) ELSE read_at END AS held_at
    FROM (FROM _derived.statements WHERE NOT is_run) JOIN _derived.statement_targets t USING (statement_id)
    JOIN _derived.commits c ON c.table_id = t.table_id AND effect <> 'none' ${chosen}
    LEFT JOIN _raw.commits r ON r.table_id = c.table_id AND r.version = c.version)
  WHERE held_at >= coalesce(since, held_at) AND (until IS NULL OR held_at < until)`;

// A commit that is read again may lose its rule, and then has no evidence to be marked by.
const EXTEND_RULES = `
  INSERT INTO _scratch.outdated
  SELECT table_id, version FROM _derived.statement_commits JOIN _scratch.changes USING (table_id)
  SEMI JOIN _derived.commits USING (table_id, version) WHERE version >= from_version
  EXCEPT FROM _scratch.outdated;
  DELETE FROM _derived.statement_commits m USING _scratch.changes n
  WHERE n.table_id = m.table_id AND m.version >= n.from_version AND statement_id IN (SELECT statement_id FROM _derived.statements WHERE NOT is_run);
  ${matchRules("JOIN _scratch.changes n ON n.table_id = c.table_id AND c.version >= n.from_version")}`;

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
  SELECT statement_id, statement::JSON AS statement, until IS NULL AS is_current
  FROM _derived.statements SEMI JOIN _scratch.dirty USING (statement_id)`;

const MARK_COMMITS = `
  ${matchRules("SEMI JOIN _scratch.dirty USING (statement_id)")};
  INSERT INTO _scratch.outdated
  WITH now AS (FROM _derived.statement_commits SEMI JOIN _scratch.dirty USING (statement_id))
  SELECT table_id, version FROM ((FROM now EXCEPT FROM _scratch.matched) UNION ALL (FROM _scratch.matched EXCEPT FROM now))
  EXCEPT FROM _scratch.outdated;
  TRUNCATE _scratch.dirty`;

// What the runs can be matched by, so that a table's other commits need not be read.
const CLUES = `
  CREATE OR REPLACE TABLE _scratch.clues AS
  SELECT coalesce((run ->> 'startedAt')::DOUBLE, (run ->> 'endedAt')::DOUBLE - ${LONGEST_REPORT_MS}, '-inf') - ${CLOCK_SLACK_MS} AS earliest,
    (run ->> 'version')::BIGINT AS stated, list_concat([run ->> 'id', run ->> 'queryId'], (run -> 'otherIds')::VARCHAR[]) AS ids
  FROM (SELECT statement -> '$.run' AS run FROM _derived.statements SEMI JOIN _scratch.dirty USING (statement_id) WHERE is_run);
  CREATE OR REPLACE TABLE _scratch.candidates AS
  WITH ids AS (SELECT unnest(ids) FROM _scratch.clues)
  FROM (
    SELECT table_id, version, epoch_ms(committed_at) AS time, effect <> 'none' AS changes_data, query_id, rows_added,
      bytes_added, operation, effect, spares_files, coalesce(c.engine_run_id, s.own_run_id) AS run_id
    FROM _derived.commits c LEFT JOIN _derived.stamps s USING (table_id, version))
  WHERE time >= (SELECT min(earliest) FROM _scratch.clues) OR version IN (SELECT stated FROM _scratch.clues)
    OR run_id IN (FROM ids) OR query_id IN (FROM ids)`;
const MATCH_WITHOUT_TARGET = `
  INSERT INTO _derived.statement_commits
  SELECT statement_id, table_id, version, true FROM (
    SELECT statement_id, statement ->> '$.run.queryId' AS query_id
    FROM _derived.statements SEMI JOIN _scratch.dirty USING (statement_id) WHERE (statement ->> '$.run.isTargetUnknown') = 'true'
  ) JOIN _scratch.candidates USING (query_id)`;
const CANDIDATES = "FROM _scratch.candidates WHERE table_id IN (SELECT unnest($ids::JSON::BIGINT[]))";

/** Gives new commits to the rules that already have their table as a target. */
export async function extendRules(database: Database): Promise<void> {
  await database.run(EXTEND_RULES);
}

export async function markForNewCommits(database: Database): Promise<void> {
  await database.run(MARK_FOR_NEW_COMMITS);
}

/** For the keys in _scratch.keys. */
export async function markForNames(database: Database): Promise<void> {
  await database.run(MARK_FOR_NAMES);
}

/** Tells whether there was any to work on. Commits that gain or lose a statement are marked as outdated. */
export async function deriveStatements(lake: LakeView, analyzer: SqlAnalyzer): Promise<boolean> {
  const { database, catalog } = lake;
  const [any] = await database.rows("SELECT 1 FROM _scratch.dirty LIMIT 1");
  if (!any) return false;
  await database.run(`${FORGET_DIRTY} ${CLUES}; ${MATCH_WITHOUT_TARGET}`);
  const out = await BulkWriter.openAll(database, "_derived", DERIVED);
  const edgeRows = await EdgeRows.open(database);
  const matchers = new Map<number, RunMatcher>();

  for await (const batch of database.batches<Stored>(DIRTY)) {
    const placed = batch.map((stored) => {
      const { run, target } = stored.statement;
      const time = run?.endedAt ?? run?.startedAt ?? Number.MAX_SAFE_INTEGER;
      const found = catalog.resolve(target, time);
      const table = found.kind === "table" ? found.table : null;
      // The engine then wrote an earlier table at that location.
      const isYounger =
        run?.engine && table?.first_version === 0 && (table.first_commit_at ?? 0) > time + CLUSTER_SKEW_MS;
      return {
        ...stored,
        time,
        table: isYounger ? null : table,
        candidates: candidateIds(found),
      };
    });
    const targets = unique(placed.flatMap(({ table, statement }) => (table && statement.run ? table.table_id : [])));
    const ids = targets.filter((id) => !matchers.has(id));
    const loaded = groupBy(
      await database.all<Candidate & { table_id: number }>(CANDIDATES, { ids }),
      (commit) => commit.table_id,
    );
    for (const id of ids) matchers.set(id, new RunMatcher(loaded.get(id) ?? []));

    const unmatched = [];
    for (const item of placed) {
      const { statement_id, statement, table } = item;
      const { run = null } = statement;
      const match = run && table && matchers.get(table.table_id)?.match(run);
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
      if (run ? !match?.versions.length && !match?.wroteNothing : item.is_current) {
        unmatched.push({ ...item, keys, row, prepared: prepareStatement(statement, lake, analyzer) });
        continue;
      }
      out.statement_targets.add(row);
      for (const key of new Set(keys)) out.statement_keys.add({ statement_id, key });
    }

    await lake.facts.load(
      unmatched.flatMap(({ prepared }) => prepared.references.flatMap((reference) => catalog.candidates(reference))),
    );
    await lake.facts.each(unmatched, (item) => {
      const { statement_id, keys, row, prepared } = item;
      const columns = writeObjectEdges(item, lake, out, edgeRows);
      out.statement_targets.add({ ...row, columns: columns && JSON.stringify(columns) });
      for (const key of new Set([...keys, ...prepared.references.flatMap((reference) => catalog.keysOf(reference))]))
        out.statement_keys.add({ statement_id, key });
    });
  }
  await allEnded(Object.values(out).map((writer) => writer.close()));
  await edgeRows.close();
  await database.run(MARK_COMMITS);
  return true;
}
