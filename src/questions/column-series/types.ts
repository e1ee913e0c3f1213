/** A column's statistics by version, for the explorer's chart. None of it is part of the library. */
import type { Range } from "../../core/ranges.js";

export interface SeriesChoice {
  readonly table: string;
  readonly column: string;
  /** The version at which it had that name. The default is the newest. */
  readonly version?: number;
  /** The versions to cover. The default is all. */
  readonly first?: number;
  readonly last?: number;
}

/** One version, or several in a row. The figures are of the files that they added. */
export interface SeriesPoint {
  readonly from: number;
  readonly to: number;
  /** Of its first and last commits, in milliseconds. Null where no crawl saw any. */
  readonly from_time: number | null;
  readonly to_time: number | null;
  /** The versions whose commits no crawl saw. */
  readonly unseen: number;
  /** The commits at which the table did not have the column. */
  readonly absent: number;
  /** The commits that added files with rows, or may have. */
  readonly loads: number;
  /** Over the loads that have a range. A time is in milliseconds. */
  readonly min: number | null;
  readonly max: number | null;
  /** The loads whose range is unknown. One that has only nulls is not among them. */
  readonly without_range: number;
  /** Over the loads that have both counts. */
  readonly nulls: number | null;
  readonly rows: number | null;
  readonly without_nulls: number;
}

export interface ColumnSeries {
  /** Its name today, or the last that it had. */
  readonly column: string;
  readonly is_dropped: boolean;
  /** What it was called, in the versions that are known to have it. Oldest first. */
  readonly names: readonly { readonly from: number; readonly to: number; readonly name: string }[];
  /** Only `other` has no range. */
  readonly kind: "number" | "date" | "timestamp" | "other";
  /** Oldest first, with no hole between them. */
  readonly points: readonly SeriesPoint[];
  /** All that could be covered. Null where no version is known. */
  readonly whole: Range | null;
  readonly caveats: readonly string[];
}
