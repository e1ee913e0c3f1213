import type { Database } from "../duckdb/database.js";
import { engineFactsOf } from "../evidence/engine-facts.js";
import { parseCommitInfo } from "../model/commit-info.js";
import { effectOf, type FileTotals, rowCountsOf } from "../evidence/effect.js";
import { hasStamp } from "../evidence/stamp.js";
import type { Int64 } from "../model/json.js";

interface RawCommit extends FileTotals {
  readonly table_id: number;
  readonly version: number;
  readonly modified_at: number;
  readonly commit_info: string | null;
  readonly bytes_added: Int64 | null;
  readonly user_tag: string | null;
}

/** NULL as soon as one of the values is. */
const wholeSum = (value: string, where: string): string =>
  `CASE WHEN NOT coalesce(bool_or(${value} IS NULL) FILTER (${where}), false)
     THEN try_cast(coalesce(sum(${value}) FILTER (${where}), 0) AS BIGINT) END`;

// A remove rarely has statistics, so its rows come from the add of the same path.
const CHANGED_COMMITS = `
  WITH touched AS NOT MATERIALIZED (
    SELECT f.*, f.data_change IS NOT false AS is_data
    FROM _raw.file_actions f JOIN _scratch.changes c ON c.table_id = f.table_id AND f.version >= c.from_version
    WHERE NOT f.from_checkpoint AND f.action <> 'cdc'
  ), recalled AS (
    SELECT r.table_id, r.version, r.path, max(a.num_records) AS num_records
    FROM touched r
    JOIN _raw.file_actions a ON a.table_id = r.table_id AND a.path = r.path AND a.version <= r.version AND a.action = 'add'
    WHERE r.action = 'remove' AND r.is_data AND r.num_records IS NULL
    GROUP BY ALL
  ), totals AS (
    SELECT table_id, version,
      count(*) FILTER (action = 'add') AS files_added,
      count(*) FILTER (action = 'remove') AS files_removed,
      count(*) FILTER (action = 'add' AND is_data) AS data_adds,
      count(*) FILTER (action = 'remove' AND is_data) AS data_removes,
      count(*) FILTER (action = 'add' AND vector_id IS NOT NULL) AS vector_adds,
      ${wholeSum("size_bytes", "action = 'add'")} AS bytes_added,
      ${wholeSum("live_rows", "action = 'add' AND is_data")} AS rows_in_adds,
      ${wholeSum("live_rows", "action = 'remove' AND is_data")} AS rows_in_removes,
      CASE WHEN min(user_tag) FILTER (action = 'add') = max(user_tag) FILTER (action = 'add')
        THEN min(user_tag) FILTER (action = 'add') END AS user_tag
    FROM (
      SELECT t.*, coalesce(t.num_records, r.num_records)::HUGEINT - coalesce(t.vector_rows, 0) AS live_rows
      FROM touched t LEFT JOIN recalled r USING (table_id, version, path))
    GROUP BY ALL
  )
  SELECT r.table_id, r.version, epoch_ms(r.modified_at) AS modified_at, r.commit_info, t.user_tag,
    ${[
      "files_added",
      "files_removed",
      "data_adds",
      "data_removes",
      "vector_adds",
      "bytes_added",
      "rows_in_adds",
      "rows_in_removes",
    ]
      .map((total) => `CASE WHEN t.table_id IS NULL THEN 0 ELSE t.${total} END AS ${total}`)
      .join(", ")}
  FROM _raw.commits r
  JOIN _scratch.changes c ON c.table_id = r.table_id AND r.version >= c.from_version
  LEFT JOIN totals t ON t.table_id = r.table_id AND t.version = r.version`;

export async function deriveCommits(database: Database): Promise<void> {
  await database.run(`DELETE FROM _derived.commits d USING _scratch.changes c
    WHERE d.table_id = c.table_id AND d.version >= c.from_version`);
  const writer = await database.writer("_derived", "commits");
  for await (const batch of database.batches<RawCommit>(CHANGED_COMMITS)) {
    for (const commit of batch) writer.add(commitRow(commit));
  }
  writer.close();
}

function commitRow(commit: RawCommit): object {
  const info = parseCommitInfo(commit.commit_info);
  const facts = engineFactsOf(info);
  const effect = effectOf(info, commit);
  const rows = rowCountsOf(info, effect, commit);
  // Rewritten, restored and cloned files may carry the tag of whoever first wrote them.
  const wroteItsFiles = (effect === "append" || effect === "overwrite") && facts.operation !== "CLONE";
  return {
    table_id: commit.table_id,
    version: commit.version,
    committed_at: facts.inCommitTime ?? facts.writerTime ?? commit.modified_at,
    time_source: facts.inCommitTime !== null ? "in-commit" : facts.writerTime !== null ? "writer" : "file",
    writer_time: facts.writerTime,
    in_commit_time: facts.inCommitTime,
    operation: facts.operation,
    effect,
    engine: facts.engine,
    user_name: facts.userName,
    user_id: facts.userId,
    tagged_user: wroteItsFiles ? commit.user_tag : null,
    job_id: facts.jobId,
    job_name: facts.jobName,
    run_id: facts.runId,
    notebook: facts.notebook,
    cluster_id: facts.clusterId,
    query_id: facts.queryId,
    read_version: facts.readVersion,
    files_added: commit.files_added,
    files_removed: commit.files_removed,
    bytes_added: commit.bytes_added,
    rows_read: rows.rows_read,
    rows_added: rows.rows_added,
    rows_updated: rows.rows_updated,
    rows_deleted: rows.rows_deleted,
    has_evidence: hasStamp(info),
  };
}
