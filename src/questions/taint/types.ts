/** Incidents as the server gives them. In lanes, times are in milliseconds, and `x` runs from 0 to 1 along the axis. */
import type { HistoryRow } from "../../core/answers.js";
import type { SpreadRow, Taint, TaintCertainty, TaintRow } from "../trace/types.js";
import type { Page } from "../../server/types.js";

export interface TaintPage extends Taint, Page<TaintRow> {
  reached_total: number;
  plan_total: number;
}

export interface TagInUse {
  readonly tag: string;
  /** The tables and columns that have it. */
  readonly uses: number;
}

export interface SpreadPage extends Page<SpreadRow> {
  readonly ways: Partial<Record<SpreadRow["how"], number>>;
}

/** The version whose read brought the bad data into a table. */
export interface Carrier {
  readonly table_id: number;
  readonly version: number;
}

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

export interface Lanes extends Page<Lane> {
  /** Time is even between two stops, and not from one pair to the next. */
  readonly stops: readonly Stop[];
  /** Of the whole taint, whatever the page. Each table counts once, by its surest run. */
  readonly tables: Readonly<Record<TaintCertainty, number>>;
  readonly still_affected: number;
  readonly reached: number;
}
