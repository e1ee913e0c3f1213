/** What the explorer's lists and home page are given. None of it is part of the library. */
import type { CommitRow } from "../../core/answers.js";
import type { Page, Place, PlacedPage, Turning } from "../../core/paging.js";
import type { Range } from "../../core/ranges.js";
import type { SchemaChange } from "../../core/schema.js";
import type { Suspect, Suspects } from "../blame/types.js";
import type { Description } from "../describe/types.js";
import type { Diff } from "../diff/types.js";
import type { Advice, Coverage } from "../doctor/types.js";
import type { HistoryFilter } from "../history/types.js";
import type { RepairStep } from "../taint/types.js";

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
  /** The version to begin the page at. Unlike an offset, it gives the same page after the next crawl. */
  readonly start?: number;
}

export interface VersionTimeline extends Page<CommitLine> {
  place: Place;
  offset: number;
  /** The versions on and just before this page whose commits the registry lacks. */
  gaps: Range[];
}

export interface KnownVersions {
  readonly commits: readonly Range[];
  /** With those that only a checkpoint shows. */
  readonly versions: readonly Range[];
  /** The newest in the log, where that has not been read. */
  readonly unread_version: number | null;
  /** Why the last of `versions` may not be the table as it stands. */
  readonly caveats: readonly string[];
}

/** An incident as an address or a form has it. */
export interface IncidentFields {
  readonly table?: string;
  readonly version?: string;
  readonly to?: string;
  readonly run?: string;
  readonly job?: string;
  readonly column?: string;
  readonly fixed_in: readonly string[];
}

export interface IncidentFault {
  /** `version` stands for a run or job too. With a fault there, nothing else is checked. */
  readonly field: "version" | "to" | "column" | "fixed_in";
  readonly value: string;
  readonly text: string;
}

export interface CheckedIncident {
  faults: IncidentFault[];
  /** What each sound value of `fixed_in` means. */
  repairs: { value: string; table_id: number; table_name: string; status: string; version: number }[];
}

export interface SuspectPage extends PlacedPage<Suspect>, Pick<Suspects, "unchecked"> {}

/** A page of a repair plan. The counts are of all its steps. */
export interface PlanPage extends PlacedPage<RepairStep & { doubt: string | null }> {
  /** The commits that the planned RESTOREs undo, and that no rerun makes again. */
  undone: number;
  /** The steps whose RESTORE may bring back rows that were deleted upstream. */
  reviving: number;
  /** The steps that have a warning. */
  warned: number;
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
  caveats: string[];
}

/** Its lists of files are cut short, and these count them in full. */
export interface ShortDiff extends Diff {
  added: number | null;
  removed: number | null;
}
