/**
 * What questions return. Keys are those of the registry's views and of the CLI's JSON.
 * Times are ISO 8601 in UTC, and null always means unknown.
 */
import type { Certainty, Effect, UserSource } from "./claim.js";
import type { Int64, Json, JsonObject } from "./json.js";
import type { SchemaChange } from "./schema.js";

export interface Answer<Row> {
  rows: Row[];
  /** What the rows could not take into account, as sentences. */
  caveats: string[];
}

export interface TableRow {
  table_id: number;
  table_name: string;
  location: string;
  delta_id: string | null;
  first_version: number | null;
  latest_version: number | null;
  status: "active" | "replaced" | "missing";
  description: string | null;
  last_commit_at: string | null;
  first_seen_at: string;
  gone_at: string | null;
}

export interface CommitRow {
  table_id: number;
  table_name: string;
  version: number;
  committed_at: string;
  time_source: "in-commit" | "writer" | "file" | "history";
  operation: string | null;
  effect: Effect;
  user_name: string | null;
  user_source: UserSource | null;
  job_id: string | null;
  run_id: string | null;
  engine: string | null;
  read_version: number | null;
  rows_added: Int64 | null;
  rows_updated: Int64 | null;
  rows_deleted: Int64 | null;
  files_added: number | null;
  files_removed: number | null;
  bytes_added: Int64 | null;
  sql_text: string | null;
  /** `saved-history` for an expired commit that was imported. */
  origin: "log" | "saved-history";
}

export const COMMIT_KEYS: readonly (keyof CommitRow)[] = [
  "table_id",
  "table_name",
  "version",
  "committed_at",
  "time_source",
  "operation",
  "effect",
  "user_name",
  "user_source",
  "job_id",
  "run_id",
  "engine",
  "read_version",
  "rows_added",
  "rows_updated",
  "rows_deleted",
  "files_added",
  "files_removed",
  "bytes_added",
  "sql_text",
  "origin",
];

export interface HistoryRow extends CommitRow {
  /** Present where files were asked for, and null where they were pruned or never read. */
  files?: FileActionRow[] | null;
}

export interface FileActionRow {
  action: "add" | "remove" | "cdc";
  path: string;
  size_bytes: Int64 | null;
  num_records: Int64 | null;
  data_change: boolean | null;
}

export interface SourceRow {
  source_table_id: number | null;
  source_table: string;
  source_version: number | null;
  earliest_possible_version: number | null;
  changes_from_version: number | null;
  evidence: string;
  certainty: Certainty;
}

export interface PropertyChange {
  name: string;
  before: string | null;
  after: string | null;
}

export interface Audit extends CommitRow {
  location: string;
  modified_at: string | null;
  user_id: string | null;
  /** The user in a stamp that is not known to be this commit's. */
  unconfirmed_user: string | null;
  txn_app_id: string | null;
  txn_version: Int64 | null;
  job_name: string | null;
  job_version: string | null;
  notebook: string | null;
  cluster_id: string | null;
  query_id: string | null;
  note: string | null;
  parameters: JsonObject;
  metrics: JsonObject;
  /** Null where the schema before or after is unknown. */
  schema_changes: SchemaChange[] | null;
  property_changes: PropertyChange[] | null;
  /** Empty where the commit is known to have read no other table, and null where that is not recorded. */
  sources: SourceRow[] | null;
  caveats: string[];
}

export interface FileRow {
  path: string;
  size_bytes: Int64 | null;
  num_records: Int64 | null;
  /** `num_records`, less the rows that a deletion vector hides. */
  live_rows: Int64 | null;
  partition_values: Record<string, string | null> | null;
  /** The commit that added it. Null for a file known only from a checkpoint. */
  added_in_version: number | null;
  deletion_vector_id: string | null;
}

export interface VersionTotals {
  version: number;
  files: number | null;
  bytes: Int64 | null;
  rows: Int64 | null;
}

export interface Diff {
  table_id: number;
  table_name: string;
  from: VersionTotals;
  to: VersionTotals;
  /** A file whose deletion vector changed is in both lists. */
  files_added: FileRow[] | null;
  files_removed: FileRow[] | null;
  schema_changes: SchemaChange[] | null;
  property_changes: PropertyChange[] | null;
  caveats: string[];
}

export interface ProblemRow {
  location: string;
  version: number | null;
  code: string;
  message: string;
  severity: "error" | "warning";
  table_id: number | null;
  table_name: string | null;
  file: string | null;
  /** Set for a known problem, which no longer fails a crawl. */
  acknowledged_at: string | null;
  acknowledged_by: string | null;
  note: string | null;
}

export interface AliasRow {
  name: string;
  target: string;
  origin: "command" | "configuration" | "learned";
}

export interface SqlResult {
  columns: string[];
  rows: Record<string, Json>[];
}

/** A version as a number, `"v2"`, `"2"` or `"latest"`. */
export type VersionName = number | string;

/** A Date, ISO 8601 text (UTC unless it has a zone), or an age such as `"7d"`. */
export type TimeName = Date | string;

export interface VersionChoice {
  readonly version?: VersionName;
  /** The version that was the newest at this time. */
  readonly at?: TimeName;
}

export interface HistoryFilter {
  /** The whole lake by default. */
  readonly table?: string;
  /** The whole name in any letter case, or the part of an e-mail address before the @. */
  readonly user?: string;
  /** The job's id or name, in any letter case. */
  readonly job?: string;
  readonly operation?: string;
  readonly since?: TimeName;
  /** A date alone counts to the end of that day. */
  readonly until?: TimeName;
  readonly files?: boolean;
  readonly limit?: number;
}
