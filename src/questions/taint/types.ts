/** Incidents as the server gives them. In lanes, times are in milliseconds, and `x` runs from 0 to 1 along the axis. */
import type { TableVersion } from "../../core/answers.js";
import type { ObjectType } from "../../core/object-types.js";
import type { Page, PlacedPage } from "../../core/paging.js";
import type { HistoryRow } from "../history/types.js";

export interface TaintPage extends Taint, Page<TaintRow> {
  reached_total: number;
  plan_total: number;
  /** The `offset` of the next page. Null once all three lists have ended. */
  next_offset: number | null;
}

/** The version whose read brought the bad data into a table. */
export type Carrier = TableVersion;

export interface Moment {
  readonly version: number;
  /** Null where no crawl saw the commit. */
  readonly time: number | null;
  readonly x: number;
}

/** Affected versions in a row. */
export interface Band {
  readonly from: Moment;
  /** Null while the newest version is affected. */
  readonly to_version: number | null;
  /** The version after it. */
  readonly next: Moment | null;
  /** What the version after it is: affected more or less surely, rid of it by its files, or on someone's word. */
  readonly ending: "open" | "changes" | "clean" | "fixed";
  readonly certainty: TaintCertainty;
  readonly reason: string;
  readonly carrier: (Carrier & { readonly x: number }) | null;
  /** More than 1 where runs too many to draw are folded, and then not every version in it is affected. */
  readonly runs: number;
}

/** One commit, or several that are too close to draw apart. The operation, user and job are of the first. */
export interface Mark {
  readonly version: number;
  readonly last_version: number;
  readonly commits: number;
  readonly time: number;
  readonly last_time: number;
  readonly x: number;
  readonly operation: string | null;
  readonly user_name: string | null;
  readonly user_source: HistoryRow["user_source"];
  readonly job_id: string | null;
}

export interface Lane {
  readonly table_id: number;
  readonly table_name: string;
  /** Dropped or replaced. */
  readonly is_gone: boolean;
  /** The versions that were marked as bad, by their two ends. */
  readonly bad: readonly [number, number] | null;
  readonly bands: readonly Band[];
  readonly marks: readonly Mark[];
}

export interface Stop {
  readonly time: number;
  readonly x: number;
}

export interface Lanes extends PlacedPage<Lane> {
  /** Time is even between two stops, and not from one pair to the next. */
  readonly stops: readonly Stop[];
  /** Of the whole taint, whatever the page. Each table counts once: as it stands, or if it is clean again, by its surest run. */
  readonly tables: Readonly<Record<TaintCertainty, number>>;
  readonly still_affected: number;
  /** Those of them whose newest version is `certain`. */
  readonly still_certain: number;
  readonly reached: number;
}

export interface TaintOrigin {
  /** `TABLE@v2`, or `TABLE@v2..v5`. */
  readonly table?: string;
  readonly run?: string;
  readonly job?: string;
}

export interface TaintOptions {
  readonly column?: string;
  /** Versions that a person knows to be repaired: `v5` of the bad table, or `TABLE@v5`. */
  readonly fixedIn?: readonly string[];
}

export type TaintCertainty = "certain" | "likely" | "possible";

/** A run of versions that are affected equally surely. */
export interface TaintRow {
  table_id: number;
  table_name: string;
  from_version: number;
  /** Null while the newest version is affected. */
  to_version: number | null;
  certainty: TaintCertainty;
  /** How the run began, with the hop's evidence. */
  reason: string;
  owner: string | null;
  /** What a RESTORE to the table's last clean version would lose. Empty for a run that is over and needs no repair. */
  undoes: UndoneCommit[];
}

/** A commit that rerunning the table's jobs will not redo, such as a DELETE or a change of schema. */
export interface UndoneCommit {
  version: number;
  /** @time */
  committed_at: string;
  operation: string | null;
  user_name: string | null;
  user_source: HistoryRow["user_source"];
  /** The condition that it logged, or that of the constraint which it added. */
  predicate: string | null;
  /** What it did to the schema, constraints and properties. */
  changes: string[];
}

/** A delete further upstream, whose rows an older version of this table may still hold. */
export interface UpstreamDelete extends UndoneCommit {
  table_id: number;
  table_name: string;
}

export interface RepairAction {
  /** `remove` takes the bad data out, `rerun` writes it anew, and `redo` makes an undone commit again. */
  kind: "remove" | "rerun" | "redo" | "stream";
  text: string;
  /** In Spark SQL. Null where a person has to act. */
  sql: string | null;
  /** The commits that it makes again. A stream's are not listed. */
  versions: number[];
  job_id: string | null;
  run_ids: string[];
}

export interface RepairStep {
  table_id: number;
  table_name: string;
  owner: string | null;
  /** Null where no known version is clean. */
  last_clean_version: number | null;
  /** Whether log cleanup and VACUUM still allow a RESTORE to it. */
  can_restore: "yes" | "no" | "unknown";
  restore_note: string;
  /** The jobs that wrote it since. */
  jobs: string[];
  has_unnamed_writes: boolean;
  /**
   * The smallest repair: write some `partitions` anew, rerun a job that will `overwrite` the table, `restore` and rerun,
   * or else `rebuild`.
   */
  method: "partitions" | "overwrite" | "restore" | "rebuild";
  /** With `partitions`, each of them, as `day=2024-01-08/country=DE`. */
  partitions: string[];
  /** What a RESTORE to the last clean version would lose, whatever the method. */
  undoes: UndoneCommit[];
  /** The deletes upstream whose rows that RESTORE may bring back, newest first. At most 20. */
  revives: UpstreamDelete[];
  /** Why the actions could lose a change or bring deleted rows back, until someone has looked. */
  warnings: string[];
  /** In order. */
  actions: RepairAction[];
}

/** A view, report, external table or the like that the bad data got to. */
export interface TaintReach {
  type: ObjectType;
  /** With no type in front. */
  name: string;
  /** Set for a crawled table that a run wrote after its newest known commit. */
  table_id: number | null;
  certainty: TaintCertainty;
  reason: string;
  owner: string | null;
}

export interface Taint {
  rows: TaintRow[];
  /** What has no versions for a row, whether or not it shows the data still. */
  reached: TaintReach[];
  /** The tables that are still affected, sources before their readers. */
  plan: RepairStep[];
  caveats: string[];
}
