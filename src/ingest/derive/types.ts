/** A table whose raw facts grew, from `from_version` on. */
export interface Change {
  readonly table_id: number;
  readonly from_version: number;
  readonly previous_newest: number;
}

/** A streaming query whose offsets grew, from `from_batch` on. */
export interface StreamChange {
  readonly query_id: string;
  readonly from_batch: number;
}
