import type { ColumnMapping } from "./sql-lineage.js";

/** A dataset as some evidence names it. At least one of the two is set. */
export interface Reference {
  readonly name: readonly string[] | null;
  readonly path: string | null;
}

export type Evidence = "declared" | "sql" | "clone" | "restore" | "files" | "stream";
export type Certainty = "exact" | "inferred" | "unknown";

/** Which state of a source was read. */
export type ReadPoint =
  | { readonly kind: "version"; readonly version: number }
  | { readonly kind: "time"; readonly time: number }
  /** Whatever was newest when the write ran. */
  | { readonly kind: "latest" }
  | { readonly kind: "unknown" };

/** "This commit read that source", by name. `self` is the commit's own table. */
export interface Claim {
  readonly source: Reference | "self";
  readonly evidence: Evidence;
  readonly point: ReadPoint;
  readonly changesFrom: number | null;
  /** Null where the evidence says nothing about columns. */
  readonly columns: ClaimedColumns | null;
}

export interface ClaimedColumns {
  readonly mappings: readonly ColumnMapping[];
  readonly expressionTexts: readonly string[];
}

export type Effect =
  "none" | "append" | "overwrite" | "partial-overwrite" | "delete" | "update" | "merge" | "restore" | "unknown";
