import type { Action } from "../../core/action.js";
import type { RawCommit } from "../derive/commit-row.js";

/**
 * Sums up a commit that only adds plain files of its own, as most do, while it is read. That saves reading it back.
 * file-totals.ts is the rule for all commits, and a rebuild uses it alone.
 */
export class AppendTotals {
  private isPlain = true;
  private files = 0;
  private bytes = 0;
  private rows = 0;
  private readonly txns: string[] = [];

  add(action: Action): void {
    if (action.type === "text") {
      if (action.kind === "txn") this.txns.push(action.text);
      return;
    }
    const { kind, path, size, numRecords, dataChange, vectorId, userTag } = action;
    this.isPlain &&=
      kind === "add" && dataChange === true && vectorId === null && userTag === null && !/^[/.]|:/.test(path);
    this.files++;
    this.bytes += typeof size === "number" ? size : Number.NaN;
    this.rows += typeof numRecords === "number" ? numRecords : Number.NaN;
  }

  /** Null for any other commit. */
  finish(table_id: number, version: number, modified_at: number, commit_info: string | null): RawCommit | null {
    const { isPlain, files, bytes, rows, txns } = this;
    if (!isPlain || !Number.isSafeInteger(bytes) || !Number.isSafeInteger(rows)) return null;
    return {
      table_id,
      version,
      modified_at,
      commit_info,
      txns,
      files_added: files,
      files_removed: 0,
      data_adds: files,
      data_removes: 0,
      vector_adds: 0,
      bytes_added: bytes,
      rows_in_adds: rows,
      rows_in_removes: 0,
      user_tag: null,
      leaves_table: false,
    };
  }
}
