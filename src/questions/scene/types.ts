/** A scene is the part of the lineage graph that the explorer has on screen. */
import type { Certainty } from "../../core/claim.js";
import type { ObjectType } from "../../core/object-types.js";
import type { Range } from "../../core/ranges.js";
import type { SourceVersion } from "../audit/types.js";
import type { HistoryRow } from "../history/types.js";
import type { Hop } from "../trace/types.js";

export type Side = Hop["direction"];
export const SIDES: readonly Side[] = ["upstream", "downstream"];

/** Nodes are named by their keys. */
export interface SceneRequest {
  readonly subject: string;
  readonly version?: string;
  /** Follow the version's own data, and not the graph of its time. */
  readonly follow?: boolean;
  readonly column?: string;
  /** The node that has the column, where that is not the subject. */
  readonly of?: string;
  readonly direct?: boolean;
  /** Changes to the first view: a key expands that side of its node, and `-key` collapses it. */
  readonly upstream: readonly string[];
  readonly downstream: readonly string[];
  readonly open: readonly string[];
  readonly pin: readonly string[];
}

export interface NodeName {
  /** Short, and the same in every scene. */
  key: string;
  /** Null for what is no crawled table. */
  id: number | null;
  name: string;
  type: ObjectType;
}

export interface Reach {
  total: number;
  /** How many of them are not in the scene. */
  hidden: number;
  is_expanded: boolean;
}

export interface SceneColumn {
  name: string;
  type: string | null;
  tags: string[];
}

/** Versions, of which there may be too many runs to list. */
export interface Runs {
  first: number;
  last: number;
  ranges: Range[];
  more_ranges: number;
}

export interface SceneNode extends NodeName, Record<Side, Reach> {
  status: string;
  /** The newest at the scene's time. */
  version: number | null;
  /** Where a version is followed, those that the walk met. */
  runs: Runs | null;
  owner: string | null;
  tags: string[];
  unknown_sources: "all" | "some" | null;
  is_open: boolean;
  is_pinned: boolean;
  /** Given where it is open or lit. Empty where they are unknown. */
  columns: SceneColumn[];
  /** Its columns on the chosen column's path. Null is the node as a whole. */
  lit: (string | null)[];
}

export interface SceneFlow {
  source: string | null;
  target: string | null;
  /** `unknown` has no column lineage, and `whole` goes on from a step that reached no one column. */
  kind: "direct" | "indirect" | "unknown" | "whole";
  evidence: string;
  certainty: Certainty;
  is_stopped: boolean;
}

export interface SceneEdge extends Pick<Hop, "evidence" | "status" | "commits"> {
  source: string;
  target: string;
  /** That of the least sure write that it stands for. */
  certainty: Certainty;
  /** Its label shows a write that is surer than that. */
  is_mixed: boolean;
  /** Those of the newest write, or where a version is followed, of all. */
  read: Runs | null;
  written: Runs | null;
  flows: SceneFlow[];
}

export interface Scene {
  /** The subject is first. */
  nodes: SceneNode[];
  edges: SceneEdge[];
  /** Null for today. */
  at: string | null;
  is_followed: boolean;
  column: { node: string; name: string } | null;
  left_out: string | null;
  caveats: string[];
}

export interface NeighbourRow extends NodeName {
  owner: string | null;
  is_shown: boolean;
}

/** One write, run or definition that made an edge. */
export interface EdgeWrite
  extends Omit<SourceVersion, "source_table_id" | "source_table">,
    Pick<Hop, "target_version" | "job_id"> {
  /** Names it in an address, and does not change when more writes come. */
  key: string;
  /** In the edge's list, counted from 0. */
  place: number;
  /** How many writes in that list came after it. One that read the source twice has two places, and counts once. */
  newer: number;
  is_definition: boolean;
  time: string | null;
  operation: string | null;
  user_name: string | null;
  user_source: HistoryRow["user_source"];
  run_id: string | null;
}

export interface EdgeRequest {
  /** A crawled table's id, or anything else's name. */
  readonly source: number | string;
  readonly target: number | string;
  readonly at?: string;
  /** A scene that follows a version. Only the writes on that version's way count. */
  readonly along?: SceneRequest;
  /** The key of the write to describe. The newest by default. */
  readonly write?: string;
  readonly limit: number;
  /** By default, that of the page that has the write. */
  readonly offset?: number;
}

export interface EdgeMapping {
  source_column: string;
  target_column: string | null;
  kind: string;
  transformation: string;
  expression: string | null;
  /** Set where it rests on other evidence than its edge. */
  evidence: string | null;
}

export interface WriteDetails {
  /** The target's nearest older version that is known. */
  version_before: number | null;
  sql: string | null;
  /** The file or service that an import came from. */
  origin: string | null;
  /** The Spark application whose event log tells of it. */
  application: { name: string | null; id: string | null } | null;
  /** Null where it has no column lineage. */
  mappings: EdgeMapping[] | null;
  has_gaps: boolean;
  /** Why, as clauses, where an import says. */
  gaps: string[];
}

export type ToldWrite = EdgeWrite & WriteDetails;

export interface EdgeStory {
  /** One page, newest first. */
  writes: EdgeWrite[];
  offset: number;
  total: number;
  /** How many writes have each. A definition is no write. */
  certainties: Record<Certainty, number>;
  /** Null where the edge has no such write. */
  chosen: ToldWrite | null;
  /** Where the chosen one has no column lineage, a definition that has, or else the newest such write. */
  columns_from: ToldWrite | null;
}

export interface VersionStrip {
  /** The versions whose commit is known. None for what is no crawled table. */
  ranges: Range[];
  commit: Pick<HistoryRow, "version" | "committed_at" | "operation" | "user_name" | "user_source"> | null;
}
