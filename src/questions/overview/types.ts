/** What the explorer's lists and home page are given. None of it is part of the library. */
import type { CommitRow } from "../../core/answers.js";
import type { Page, PlacedPage, Turning } from "../../core/paging.js";
import type { Range } from "../../core/ranges.js";
import type { SchemaChange } from "../../core/schema.js";
import type { Description } from "../describe/types.js";
import type { Diff } from "../diff/types.js";
import type { Advice, Coverage } from "../doctor/types.js";
import type { HistoryFilter } from "../history/types.js";

/** A crawled table, or another object. */
export interface DirectoryRow
  extends Omit<Description, "delta_id" | "first_version" | "description" | "version" | "columns" | "caveats"> {
  /** Those on record, one hop away. */
  sources: number;
  readers: number;
}

export const DIRECTORY_ORDERS = ["name", "changed", "readers", "sources", "versions"] as const;
export const DIRECTORY_PARTS = ["tables", "objects", "gone"] as const;
/** Losses and errors are the open ones. A rewritten log stays of interest once it is acknowledged. */
export const PROBLEM_PARTS = ["losses", "rewritten", "errors", "acknowledged"] as const;

export interface DirectoryChoice {
  readonly filter?: string;
  readonly show?: (typeof DIRECTORY_PARTS)[number];
  readonly sort: (typeof DIRECTORY_ORDERS)[number];
}

export interface NoticedChange extends SchemaChange {
  /** Set where it was noticed after a gap, so that any commit from this one on may have made it. */
  readonly earliest_possible_version: number | null;
}

export const LINE_KEYS = [
  "table_id",
  "version",
  "committed_at",
  "operation",
  "effect",
  "user_name",
  "user_source",
  "job_id",
  "rows_added",
  "rows_updated",
  "rows_deleted",
] as const;

export interface CommitLine extends Pick<CommitRow, "table_name" | (typeof LINE_KEYS)[number]> {
  /** Those on record, without the table's creation. */
  schema_changes: NoticedChange[];
}

export interface ActivityChoice extends Turning, Pick<HistoryFilter, "user" | "job" | "operation" | "since"> {
  /** Only the commits that have schema changes. */
  readonly schema?: boolean;
  /** Only each table's newest, so that one stream does not crowd out the rest. */
  readonly per_table?: boolean;
}

export interface Activity extends PlacedPage<CommitLine> {
  /** Every operation on record. */
  operations: string[];
}

export interface TimelineChoice {
  readonly table: string;
  readonly limit: number;
  /** The default is that of the page that holds `version`. */
  readonly offset?: number;
  readonly version?: string;
}

export interface VersionTimeline extends Page<CommitLine> {
  offset: number;
  /** The versions on and just before this page whose commits the registry lacks. */
  gaps: Range[];
}

export interface SchemaHistoryRow extends NoticedChange {
  version: number;
  /** Null, as the user is, where it is unknown which commit made the change. */
  committed_at: string | null;
  user_name: string | null;
  user_source: CommitRow["user_source"];
}

export interface CoverageSummary {
  total: Coverage;
  advice: Advice[];
  /** Always false, since every table is counted. */
  is_sample: boolean;
  caveats: string[];
}

/** Its lists of files are cut short, and these count them in full. */
export interface ShortDiff extends Diff {
  added: number | null;
  removed: number | null;
}
