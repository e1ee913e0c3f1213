import type { Certainty } from "../../core/claim.js";
import type { ObjectType } from "../../core/object-types.js";
import type { PlacedPage } from "../../core/paging.js";

export interface LabelRow {
  /** Null for what is no crawled table. */
  table_id: number | null;
  table_name: string;
  /** Null for the whole table. */
  column_name: string | null;
  value: string;
  /** `command`, `log`, or the kind of import. */
  origin: string;
  /** Set where it may be another table's, because the import's name for the table is ambiguous. */
  reason: string | null;
}

/** From the most revealing to the least. */
export const SPREAD_WAYS = ["tagged", "copy", "transformed", "retained", "aggregated", "unknown", "condition"] as const;

export interface SpreadRow {
  /** Null for what is no crawled table. */
  table_id: number | null;
  table_name: string;
  type: ObjectType;
  column_name: string | null;
  /**
   * The most revealing way that it gets there. `retained` is an aggregate that may return the values themselves, such as max,
   * and `aggregated` one that does not, such as count. `unknown` is a reader with no column lineage.
   */
  how: (typeof SPREAD_WAYS)[number];
  distance: number;
  /** The tables or columns on the way, from where it starts. */
  path: string[];
  evidence: string | null;
  certainty: Certainty | null;
  owner: string | null;
  /** Set where it is only possibly reached, because a name on the way is ambiguous. */
  reason: string | null;
}

export interface TagInUse {
  readonly tag: string;
  /** The tables and columns that have it. */
  readonly uses: number;
}

export interface SpreadPage extends PlacedPage<SpreadRow> {
  readonly ways: Partial<Record<SpreadRow["how"], number>>;
}
