/** Drops old file actions, once what was derived from them is kept as raw facts. */
import { type Range, replayableRanges } from "../../core/ranges.js";
import type { Database } from "../../duckdb/database.js";
import { replayBase } from "../../registry/pruned.js";
import { normalizedSql } from "../../storage/options.js";
import { FILE_CHANGE, LEAVES_TABLE, leadsOut } from "../derive/file-evidence.js";
import { totalsOfActions } from "../derive/file-totals.js";
import { NEEDS_SURVIVORS } from "../derive/surviving-files.js";
import type { PruneSummary } from "./types.js";

export type Pruned = Pick<PruneSummary, "tables" | "commits" | "file_actions" | "kept_rows" | "held_tables">;

interface OldTable {
  readonly table_id: number;
  /** The last of the table's first commits that are all old. Writers' clocks differ, so later ones may be old too. */
  readonly last_old: number;
  readonly previous: number;
  readonly oldest_action: number;
  readonly commits: Range[];
  readonly checkpoints: number[];
}

const OLD_TABLES = `
  SELECT table_id, last_old, coalesce(previous, -1) AS previous, oldest_action, commits::JSON AS commits, checkpoints::JSON AS checkpoints
  FROM (
    SELECT table_id, max(version) AS last_old FROM _derived.commits
    LEFT JOIN (
      SELECT table_id, min(version) AS first_young FROM _derived.commits WHERE epoch_ms(committed_at) >= $before GROUP BY table_id
    ) USING (table_id)
    WHERE first_young IS NULL OR version < first_young GROUP BY table_id)
  JOIN (SELECT table_id, min(version) AS oldest_action FROM _raw.file_actions WHERE NOT from_checkpoint GROUP BY table_id) USING (table_id)
  JOIN _raw.cursors USING (table_id)
  LEFT JOIN (SELECT table_id, max(horizon) AS previous FROM _raw.prunings GROUP BY table_id) USING (table_id)
  WHERE oldest_action <= last_old`;

// `file` is the path in one spelling: a remove may give it absolutely where its add did not.
const ACTIONS = `
  SELECT a.*, CASE WHEN ${leadsOut("path")}
    THEN regexp_replace(${normalizedSql("path")}, home, '')
    ELSE path END AS file
  FROM (
    SELECT *, NULL::BIGINT AS live_at, false AS is_kept FROM _raw.file_actions WHERE action <> 'cdc'
    UNION ALL SELECT *, true FROM _raw.kept_files) a
  JOIN (
    SELECT table_id, '^(' || string_agg(DISTINCT regexp_escape(location), '|') || ')/' AS home FROM _raw.table_events GROUP BY table_id
  ) USING (table_id)`;

// The adds that lineage reads. A path under the table's own folder is none of them, unless another table lies there.
const LOANS = `
  SELECT table_id, version, path FROM (${ACTIONS})
  SEMI JOIN (FROM _derived.commits WHERE borrows_files) USING (table_id, version)
  WHERE ${LEAVES_TABLE} AND NOT from_checkpoint AND (${leadsOut("file")} OR table_id IN (
    SELECT o.table_id FROM (FROM _derived.tables SEMI JOIN (FROM _derived.commits WHERE borrows_files) USING (table_id)) o
    JOIN _derived.tables i ON starts_with(i.location, o.location || '/')))`;

const FILE_NAME = "string_split(path, '/')[-1]";

// Loans are matched by file name alone, since a later alias may change whose files they are.
const KEPT = `
  WITH old AS (
    SELECT a.*, horizon,
      CASE WHEN is_kept THEN coalesce(live_at = previous AND base <= previous, false)
        WHEN from_checkpoint THEN version = base AND base > previous ELSE version > greatest(base, previous) END AS replayed
    FROM (${ACTIONS}) a JOIN _pruning.plan USING (table_id) WHERE version <= horizon
  ), marked AS (
    SELECT *, replayed AND action = 'add'
      AND row_number() OVER (PARTITION BY table_id, file, vector_id, replayed ORDER BY version DESC, action) = 1 AS is_live
    FROM old
  ), needed AS (
    SELECT *, (table_id, version, path) IN (SELECT (table_id, version, path) FROM _pruning.loans) AND action = 'add' AS is_loan
    FROM marked
    QUALIFY bool_or(is_live) OVER (PARTITION BY table_id, file) OR is_loan
      OR ${FILE_NAME} IN (SELECT ${FILE_NAME} FROM _pruning.loans)
      OR (table_id, file) IN (SELECT (table_id, file) FROM (${ACTIONS}) JOIN _pruning.plan USING (table_id) WHERE version > horizon)
  )
  SELECT DISTINCT * EXCLUDE (live_at, is_kept, file, horizon, replayed, is_live, is_loan), CASE WHEN is_live THEN horizon END AS live_at
  FROM needed
  WINDOW alike AS (PARTITION BY table_id, path, action)
  QUALIFY is_live OR is_loan OR version = max(version) OVER alike OR (action = 'add' AND (
    version = min(version) OVER (PARTITION BY table_id, path, action, from_checkpoint)
    OR version = min(version) FILTER (num_records IS NOT NULL) OVER alike))`;

const OLD = "JOIN _pruning.plan p ON p.table_id = f.table_id AND f.version <= p.horizon";

const TOTALS = `
  SELECT t.* EXCLUDE (table_id, version), e.*, coalesce(spares_files, true) AS spares_files
  FROM (
    SELECT f.table_id, version, ${FILE_CHANGE} AS file_change,
      CASE WHEN count(*) FILTER (action = 'add' AND num_records IS NULL) = 0
        THEN try_cast(coalesce(sum(num_records) FILTER (action = 'add'), 0) AS BIGINT) END AS records_added
    FROM _raw.file_actions f ${OLD} WHERE NOT from_checkpoint AND action <> 'cdc' GROUP BY ALL) e
  JOIN (${totalsOfActions(OLD)}) t USING (table_id, version)
  LEFT JOIN _derived.commits USING (table_id, version)`;

// An overwrite of an empty table with no rows has no file actions, and what it did must be kept all the same.
const EMPTY_TOTALS = `
  SELECT table_id, version, files_added, files_removed, 0 AS data_adds, 0 AS data_removes, 0 AS vector_adds, 0 AS bytes_added,
    0 AS rows_in_adds, 0 AS rows_in_removes, 0 AS records_added, spares_files, 0 AS file_change
  FROM _derived.commits JOIN _pruning.plan USING (table_id) ANTI JOIN _raw.pruned_commits USING (table_id, version)
  WHERE version <= horizon AND files_added + files_removed = 0 AND ${NEEDS_SURVIVORS}`;

/** Prunes each table up to its last commit before the time `before`. Of what is derived, only the counts of live files go. */
export async function pruneFileActions(database: Database, before: number): Promise<Pruned> {
  const old = await database.all<OldTable>(OLD_TABLES, { before });
  let held_tables = 0;
  const plan = old.flatMap(({ table_id, last_old, previous, oldest_action, commits, checkpoints }) => {
    // Only a version that can be replayed has live files to keep.
    const replayable = replayableRanges(commits, checkpoints).findLast(([from]) => from <= last_old);
    const horizon = Math.max(previous, Math.min(last_old, replayable?.[1] ?? -1));
    if (horizon < last_old) held_tables++;
    return horizon < oldest_action
      ? []
      : [{ table_id, horizon, previous, base: replayBase(commits, checkpoints, horizon) }];
  });
  if (plan.length === 0) return { tables: 0, commits: 0, file_actions: 0, kept_rows: 0, held_tables };

  await database.run(`ATTACH ':memory:' AS _pruning;
    CREATE TABLE _pruning.plan (table_id BIGINT, horizon BIGINT, previous BIGINT, base BIGINT)`);
  await database.insert("_pruning.main", "plan", plan);
  await database.run(
    `CREATE TABLE _pruning.loans AS ${LOANS};
      CREATE TABLE _pruning.kept AS ${KEPT};
      CREATE TABLE _pruning.totals AS ${TOTALS} UNION ALL BY NAME ${EMPTY_TOTALS}`,
  );
  const [counts] = await database.rows<Omit<Pruned, "held_tables">>(
    `SELECT count(DISTINCT f.table_id) AS tables, count(DISTINCT (f.table_id, version)) AS commits, count(*) AS file_actions,
       (SELECT count(*) FROM _pruning.kept) AS kept_rows
     FROM _raw.file_actions f ${OLD} WHERE NOT from_checkpoint`,
  );
  if (!counts) throw new Error("a count gave no row");
  await database.run(`
    INSERT INTO _raw.pruned_commits BY NAME FROM _pruning.totals ORDER BY table_id, version;
    DELETE FROM _raw.kept_files WHERE table_id IN (SELECT table_id FROM _pruning.plan);
    INSERT INTO _raw.kept_files BY NAME FROM _pruning.kept ORDER BY table_id, version;
    INSERT INTO _raw.prunings SELECT table_id, horizon, now() FROM _pruning.plan WHERE horizon > previous;
    DELETE FROM _raw.file_actions f USING _pruning.plan p WHERE p.table_id = f.table_id AND f.version <= p.horizon;
    UPDATE _derived.commits c SET live_files = NULL FROM _pruning.plan p
    WHERE p.table_id = c.table_id AND c.version <= p.horizon AND live_files IS NOT NULL;
    DETACH _pruning`);
  return { ...counts, held_tables };
}
