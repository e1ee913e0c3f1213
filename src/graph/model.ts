/** What the graph is made of: nodes, commits, edges and links. Nothing here reads the registry. */
import type { UserSource } from "../core/claim.js";
import type { EdgeSource } from "../core/edge.js";
import type { Int64 } from "../core/json.js";
import type { ObjectType } from "../core/object-types.js";
import type { Range } from "../core/ranges.js";
import type { Status, StatusCommit } from "../lineage/link-status.js";
import type { Timeline } from "../lineage/timeline.js";

/** A crawled table by its id, or anything else by its name. */
export type NodeId = number | string;

export type End = "source" | "target";

export interface GraphCommit extends StatusCommit {
  readonly operation: string | null;
  readonly user_name: string | null;
  readonly user_source: UserSource | null;
  readonly rows_added: Int64 | null;
  /** Some of its SQL was not understood, so its mappings may lack columns. */
  readonly has_gaps: boolean;
  /** From saved history, so which files it added and removed is unknown. */
  readonly is_saved?: boolean;
  /** These three place a read of a view in time, and are loaded only where there are imports. */
  readonly started_at?: number | null;
  readonly read_version?: number | null;
  readonly visible_at?: number;
}

/** The edge of a commit, a run or a definition. */
export interface LinkEdge extends EdgeSource {
  readonly target_table_id: number | null;
  readonly target_version: number | null;
  readonly source_table_id: number | null;
  /** A PartitionFilter as JSON. Only the edges of a history have it. */
  readonly partition_filter?: string | null;
  /** Set where an end is only one of the tables that the edge's own name for it could mean. */
  readonly ambiguous_names?: readonly string[];
  /** For a stream's batch whose start is unknown, the oldest version whose changes it may have read. */
  readonly earliest_changes_version?: number | null;
}

export interface GraphEdge extends LinkEdge {
  readonly target_table_id: number;
  readonly target_version: number;
}

/** A column mapping, with both columns by their names today. A dropped column's name starts with DROPPED. */
export interface Flow {
  readonly source: string;
  readonly target: string | null;
  readonly kind: string;
  readonly transformation: string;
  readonly expression: string;
  /** It is an aggregation that is known to give none of the source's values. */
  readonly hidesValues?: boolean;
  /** Set where it rests on other evidence than its edge. */
  readonly evidence?: string | null;
}

export const DROPPED = "\0";

export interface GraphTable {
  readonly id: number;
  readonly name: string;
  readonly status: string;
  readonly latest: number;
  readonly isPartitioned: boolean;
  /** The version from which its commits and edges are loaded, which only `loadHistoriesFrom` makes more than 0. */
  readonly start: number;
  /** Of its oldest known commit, loaded or not. */
  readonly firstTime: number | null;
  readonly commits: readonly GraphCommit[];
  readonly commitAt: ReadonlyMap<number, GraphCommit>;
  readonly timeline: Timeline;
  /** The edges into it, oldest first. */
  readonly edges: readonly GraphEdge[];
  readonly edgesAt: ReadonlyMap<number, readonly GraphEdge[]>;
}

export interface TableSummary {
  readonly id: number;
  readonly name: string;
  readonly status: string;
  readonly has_unsourced: boolean;
  readonly has_unseen: boolean;
  /** Both are of its commits and incoming edges. */
  readonly size: number;
  readonly digest: number;
}

/** A row of _derived.links, which is the newest edge and more. */
export interface LinkSummary extends GraphEdge {
  readonly first_version: number;
  readonly time: number;
  readonly operation: string | null;
  readonly job_id: string | null;
  readonly has_gaps: boolean;
  readonly commits: number;
  readonly one_job: boolean;
  readonly one_mapping: boolean;
  readonly status: Status | null;
  readonly target_table: string;
}

export type LinkEnds = Pick<
  LinkSummary,
  "source_table_id" | "source_table" | "target_table_id" | "target_table" | "first_version"
>;

/** One definition's edge, or the runs that made an edge in the same way, with the versions of the newest. */
export interface ObjectEdge extends LinkEdge {
  readonly target_table: string;
  readonly target_type: ObjectType;
  readonly statement_id: string;
  readonly is_run: boolean;
  readonly runs: number;
  readonly has_gaps: boolean;
  readonly job_id: string | null;
  readonly operation: string | null;
  /** When the oldest run ended, and the newest. */
  readonly first_time: number | null;
  readonly time: number | null;
  readonly status: Status;
}

export function targetOf(edge: ObjectEdge): NodeId {
  return edge.target_table_id ?? edge.target_table;
}

/** A view holds whatever its sources do, even where it is a run that told of it. */
export function isStanding(edge: ObjectEdge): boolean {
  return !edge.is_run || edge.target_type === "view";
}

export function sourceOf(edge: Pick<LinkEdge, "source_table_id" | "source_table">): NodeId {
  return edge.source_table_id ?? edge.source_table;
}

/** The earliest that a commit can have read its sources, by the rule that infers an edge's versions. */
export function begunAt({ timeline }: GraphTable, { version, started_at, read_version }: GraphCommit): number {
  return started_at ?? (version === 0 ? null : timeline.timeAtOrBefore(read_version ?? version - 1)) ?? 0;
}

/** Whether a commit leaves nothing of what the table held. A stream's state lives on through its overwrites. */
export function clearsTable({ effect, operation }: Pick<GraphCommit, "effect" | "operation">): boolean {
  return operation === "TRUNCATE" || (effect === "overwrite" && operation !== "STREAMING UPDATE");
}

export function evidenceOf({ flow, newest }: Pick<Link, "flow" | "newest">): string {
  return flow?.evidence ?? newest.evidence;
}

/** The versions that an edge may have read. Null where that is unknown. */
export function readRange({ source_version, earliest_possible_version, changes_from_version }: LinkEdge): Range | null {
  return source_version === null
    ? null
    : [changes_from_version ?? earliest_possible_version ?? source_version, source_version];
}

/** A null column is the whole table. */
export interface Point {
  readonly node: NodeId;
  readonly column: string | null;
}

export interface Link {
  /** The target. */
  readonly table: { readonly id: NodeId; readonly name: string; readonly type: ObjectType };
  readonly newest: LinkEdge;
  /** The commit or run that made the newest edge. A definition has no time. */
  readonly commit: { readonly time: number | null; readonly job_id: string | null; readonly operation: string | null };
  readonly commits: number;
  readonly status: Status;
  /** Where several jobs have made the link, the status of each. A walk must ask for this. */
  readonly jobs: ReadonlyMap<string | null, Status> | null;
  /** Null in a table's lineage, and in a column's where the edge has no column lineage. */
  readonly flow: Flow | null;
  /** A definition, or a run with no commit, that gives the link. */
  readonly statementId?: string;
  /** In a walk `inRanges`, the first of the edges that it stands for. Their versions leave no gap at either end. */
  readonly oldest?: LinkEdge;
}

export function jobsOf({ jobs, commit, status }: Link): ReadonlyMap<string | null, Status> {
  return jobs ?? new Map([[commit.job_id, status]]);
}

/** Whether a step may or may not carry `column`. A metric is one value, so whatever reads it reads that. */
export function isVague({ flow, newest }: Link, column: string | null): boolean {
  return column !== null && flow === null && newest.source_type !== "metric";
}

export function pointKey({ node, column }: Point): string | number {
  return column === null && typeof node === "number" ? node : JSON.stringify([node, column?.toLowerCase()]);
}

export function linkTarget({ table, flow }: Link): Point {
  return { node: table.id, column: flow?.target ?? null };
}

export function flowKey(flow: Flow | null): string {
  return flow === null ? "" : JSON.stringify([flow.source, flow.target, flow.transformation, flow.hidesValues]);
}

export interface Step {
  readonly link: Link;
  readonly distance: number;
  /** Where the walk stood, and where the link led it. */
  readonly from: Point;
  readonly to: Point;
}

/** A struct and its fields count as each other. */
export function sameColumn(a: string, b: string): boolean {
  const x = a.toLowerCase();
  const y = b.toLowerCase();
  return x === y || x.startsWith(`${y}.`) || y.startsWith(`${x}.`);
}

/** Where a struct is copied whole, one of its fields stays that field. `column` is at the flow's `end`. */
export function narrowed(flow: Flow, column: string, end: "source" | "target"): Flow {
  const field = flow.transformation === "identity" && flow.target !== null ? column.slice(flow[end]?.length) : "";
  return field === "" ? flow : { ...flow, source: flow.source + field, target: flow.target + field };
}

export function shownColumn(column: string): string {
  return column.startsWith(DROPPED) ? `${column.slice(1)} (dropped)` : column;
}

/** By table, the first version that is wanted. */
export type Starts = ReadonlyMap<number, number>;

/** SQL for a table's rows from `startsParameters` on. They are stored by crawl, so the least version lets DuckDB skip the older ones. */
export function fromStarts(table: string, id = "table_id", version = "version"): string {
  return `(
    FROM ${table} SEMI JOIN (SELECT unnest($ids::JSON::BIGINT[]) AS id, unnest($starts::JSON::BIGINT[]) AS start) w
      ON ${id} = w.id AND ${version} >= w.start WHERE ${version} >= $least)`;
}

export function startsParameters(starts: Starts): { ids: number[]; starts: number[]; least: number } {
  const versions = [...starts.values()];
  return {
    ids: [...starts.keys()],
    starts: versions,
    least: versions.reduce((a, b) => Math.min(a, b), versions[0] ?? 0),
  };
}
