/** What the lineage questions take and return. Columns go by their names today. */
import type { TimeName } from "../../core/answers.js";
import type { Certainty, UserSource } from "../../core/claim.js";
import { OBJECT_TYPES, type ObjectType } from "../../core/object-types.js";

export { OBJECT_TYPES, type ObjectType };

export interface TraceOptions {
  /** For a name that could be either a table or a column. */
  readonly column?: string;
  /** The default is 5. */
  readonly depth?: number | "all";
  /** The graph as it stood then. */
  readonly at?: TimeName;
  /** Follow a column only where its value flows, and not where it filters, joins or picks. */
  readonly directOnly?: boolean;
  readonly types?: readonly ObjectType[];
}

/**
 * One step. Without a version in the question it sums up many commits or runs, and has the versions of the newest.
 * An end that is no crawled table has a null id, and a report and its like have their type in front: `report:Sales`.
 */
export interface Hop {
  direction: "upstream" | "downstream";
  distance: number;
  /** The object that this step reaches, with no type in front. */
  name: string;
  type: ObjectType;
  source_table_id: number | null;
  source_table: string;
  source_type: ObjectType;
  source_column: string | null;
  source_version: number | null;
  earliest_possible_version: number | null;
  changes_from_version: number | null;
  target_table_id: number | null;
  target_table: string;
  target_type: ObjectType;
  /** In a column's lineage, null where the source shapes whole rows or the columns are unknown. */
  target_column: string | null;
  target_version: number | null;
  evidence: string;
  certainty: Certainty;
  /** In a column's lineage, null where the step's columns are unknown. */
  transformation: string | null;
  expression: string | null;
  job_id: string | null;
  /** Or imported runs, where no commit is known. A definition alone has 0, and no time. */
  commits: number;
  last_seen_at: string | null;
  /** Whether writes still make this edge. Unknown where the later ones do not record their sources. */
  status: "current" | "stopped" | "unknown";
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
  /** The jobs that wrote it since, and whether some writes name none. */
  jobs: string[];
  has_unnamed_writes: boolean;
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

export type PathOptions = Pick<TraceOptions, "at" | "directOnly">;

export interface BlameOptions {
  readonly column?: string;
  /** The default is the week before the table's newest commit. */
  readonly since?: TimeName;
  readonly depth?: number | "all";
}

export interface Suspect {
  distance: number;
  table_id: number;
  table_name: string;
  version: number;
  committed_at: string;
  user_name: string | null;
  user_source: UserSource | null;
  job_id: string | null;
  finding: "expression" | "sql" | "schema" | "restore" | "writer" | "row-count";
  detail: string;
  /** From 0 to 1: how unusual it is. */
  score: number;
}

export const CHANGE_KINDS = [
  "add-column",
  "drop-column",
  "alter-column",
  "rename-column",
  "drop-table",
  "truncate-table",
] as const;
export type ChangeKind = (typeof CHANGE_KINDS)[number];

export interface ImpactOptions {
  /** The column that changes, where the table is not given as `TABLE.column`. */
  readonly column?: string;
}

export const IMPACT_LEVELS = ["none", "low", "medium", "high", "critical"] as const;
export type ImpactLevel = (typeof IMPACT_LEVELS)[number];

/** The worst first. */
export const EFFECTS = ["breaks", "other-data", "possible"] as const;

export interface Affected {
  type: ObjectType;
  /** With no type in front. */
  name: string;
  table_id: number | null;
  /** `possible` where a step has no column lineage. */
  effect: (typeof EFFECTS)[number];
  distance: number;
  path: string[];
  evidence: string;
  certainty: Certainty;
  owner: string | null;
}

export interface Risk {
  kind: "business" | "system" | "overall";
  level: "high";
  reason: string;
  recommendation: string;
}

export interface Impact {
  table_name: string;
  change: ChangeKind;
  column: string | null;
  level: ImpactLevel;
  rows: Affected[];
  risks: Risk[];
  caveats: string[];
}

export interface LabelRow {
  /** Null for what is no crawled table. */
  table_id: number | null;
  table_name: string;
  /** Null for the whole table. */
  column_name: string | null;
  value: string;
  /** `command`, `log`, or the kind of import. */
  origin: string;
}

/** From the most revealing to the least. */
export const SPREAD_WAYS = ["tagged", "copy", "transformed", "aggregated", "unknown", "condition"] as const;

export interface SpreadRow {
  /** Null for what is no crawled table. */
  table_id: number | null;
  table_name: string;
  type: ObjectType;
  column_name: string | null;
  /** The most revealing way that it gets there. `unknown` is a reader with no column lineage. */
  how: (typeof SPREAD_WAYS)[number];
  distance: number;
  path: string[];
  evidence: string | null;
  certainty: Certainty | null;
  owner: string | null;
}

export const INSIGHT_KINDS = ["most-depended-on", "no-known-reader", "duplicate-pipeline", "stale", "trend"] as const;

export interface Insight {
  insight: (typeof INSIGHT_KINDS)[number];
  table_id: number;
  table_name: string;
  detail: string;
}
