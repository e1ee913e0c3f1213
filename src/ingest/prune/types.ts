import type { TimeName } from "../../core/answers.js";

export interface PruneOptions {
  /** What to drop. File actions are all that can be. */
  readonly fileActions: true;
  /** An age such as `90d`, or a time. */
  readonly olderThan: TimeName;
  /** Prunes a private copy, and reports on that. */
  readonly dryRun?: boolean;
}

export interface PruneSummary {
  /** Commits before this time lose their file actions. */
  older_than: string;
  dry_run: boolean;
  tables: number;
  commits: number;
  /** Rows that left the `file_actions` view. */
  file_actions: number;
  /** Rows kept out of view in those tables, of files that are still live, named later, or borrowed. */
  kept_rows: number;
  /** Tables with old commits that stay as they are, because no checkpoint tells which of their files are live. */
  held_tables: number;
  /** The size of the registry's file. */
  bytes_before: number;
  bytes_after: number;
}
