import { BulkWriter, prefetched } from "../duckdb/bulk.js";
import type { Database } from "../duckdb/database.js";
import { copyOf } from "../evidence/copies.js";
import { engineFactsOf, producerOf } from "../evidence/engine-facts.js";
import { hasPredicate } from "../evidence/predicates.js";
import { parseCommitInfo } from "../model/commit-info.js";
import { effectOf, type FileTotals, rowCountsOf } from "../evidence/effect.js";
import { hasStamp } from "../evidence/stamp.js";
import type { Int64 } from "../model/json.js";
import { FILE_TOTALS } from "./file-totals.js";

interface RawCommit extends FileTotals {
  readonly table_id: number;
  readonly version: number;
  readonly modified_at: number;
  readonly commit_info: string | null;
  readonly bytes_added: Int64 | null;
  readonly user_tag: string | null;
  readonly leaves_table: boolean | null;
  readonly has_generated: boolean;
  readonly txns: string[] | null;
}

const LONGEST_COMMIT_MS = 10_000;

const CHANGED_COMMITS = `
  SELECT r.table_id, r.version, epoch_ms(r.modified_at) AS modified_at, r.commit_info, t.user_tag, t.leaves_table,
    x.txns, g.table_id IS NOT NULL AS has_generated,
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
  LEFT JOIN (${FILE_TOTALS}) t ON t.table_id = r.table_id AND t.version = r.version
  LEFT JOIN (
    SELECT table_id, version, list(body ORDER BY position) AS txns
    FROM _raw.log_actions JOIN _scratch.changes USING (table_id)
    WHERE kind = 'txn' AND NOT from_checkpoint AND version >= from_version GROUP BY ALL
  ) x ON x.table_id = r.table_id AND x.version = r.version
  LEFT JOIN (FROM _derived.states WHERE has_generated) g
    ON g.table_id = r.table_id AND r.version BETWEEN g.from_version AND g.to_version`;

export async function deriveCommits(database: Database): Promise<void> {
  await database.run(`DELETE FROM _derived.commits d USING _scratch.changes c
    WHERE d.table_id = c.table_id AND d.version >= c.from_version`);
  const writer = await BulkWriter.open(database, "_derived.commits");
  for await (const batch of prefetched(database.batches<RawCommit>(CHANGED_COMMITS))) {
    for (const commit of batch) writer.add(commitRow(commit));
  }
  await writer.close();
}

function commitRow(commit: RawCommit): object {
  const info = parseCommitInfo(commit.commit_info);
  const facts = engineFactsOf(info);
  const effect = effectOf(info, commit);
  const rows = rowCountsOf(info, effect, commit);
  // Rewritten, restored and cloned files may carry the tag of whoever first wrote them.
  const wroteItsFiles = (effect === "append" || effect === "overwrite") && facts.operation !== "CLONE";
  const committed_at = facts.inCommitTime ?? facts.writerTime ?? commit.modified_at;
  const producer = producerOf(info, commit.txns ?? []);
  // A delete, update, merge or restore in a shallow clone adds again what the clone had already borrowed.
  const borrowsFiles =
    commit.leaves_table === true && !["none", "delete", "update", "merge", "restore"].includes(effect);
  return {
    table_id: commit.table_id,
    version: commit.version,
    committed_at,
    // A writer reads its clock before its file appears. A file time much later than that is a copy's.
    visible_at:
      commit.modified_at - committed_at < LONGEST_COMMIT_MS ? Math.max(committed_at, commit.modified_at) : committed_at,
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
    txn_app_id: producer?.appId,
    txn_version: producer?.batch,
    borrows_files: borrowsFiles,
    has_evidence:
      producer !== null ||
      borrowsFiles ||
      commit.has_generated ||
      hasStamp(info) ||
      hasPredicate(info) ||
      copyOf(info) !== null,
  };
}
