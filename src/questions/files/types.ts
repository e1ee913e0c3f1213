import type { Int64 } from "../../core/json.js";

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
