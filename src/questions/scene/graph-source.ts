/** What a scene is cut from: the graph at one time, or the ways of one version's data. */
import { createHash } from "node:crypto";
import { certaintyOf } from "../../core/certainty.js";
import { mergeRanges, type Range } from "../../core/ranges.js";
import type { Subject } from "../../graph/lookup/subject.js";
import { type Link, type NodeId, readRange, sourceOf } from "../../graph/model.js";
import type { LineCertainty } from "./line-certainty.js";
import type { NodeName, Runs, SceneEdge, Side } from "./types.js";

export type GraphNode = Pick<Subject, "node" | "name" | "type">;

export type SummedLink = Pick<Link, "table" | "newest" | "commits" | "status">;

export interface GraphSource {
  load(nodes: readonly NodeId[]): Promise<void>;
  /** Of a loaded node, and never the node itself. Those that should be shown first come first. */
  neighbours(node: NodeId, side: Side): readonly GraphNode[];
  /** The edges between loaded nodes. */
  edgesAmong(nodes: ReadonlySet<NodeId>): Promise<SceneEdge[]>;
}

export function keyOf(node: NodeId): string {
  return typeof node === "number"
    ? node.toString(36)
    : `_${createHash("sha256").update(node).digest("hex").slice(0, 10)}`;
}

export function nameOf({ node, name, type }: GraphNode): NodeName {
  return { key: keyOf(node), id: typeof node === "number" ? node : null, name, type };
}

const MOST_RANGES = 20;

export function runsOf(versions: readonly (Range | null)[]): Runs | null {
  const all = mergeRanges(versions.filter((range) => range !== null));
  const first = all[0]?.[0];
  const last = all.at(-1)?.[1];
  if (first === undefined || last === undefined) return null;
  return { first, last, ranges: all.slice(0, MOST_RANGES), more_ranges: Math.max(0, all.length - MOST_RANGES) };
}

export function only(version: number | null): Range | null {
  return version === null ? null : [version, version];
}

/** Makes an edge that shows its newest write as sure as all its writes are. */
export function ofAllWrites(link: SummedLink, certaintyOfLine: LineCertainty): SceneEdge {
  const edge = edgeOf(link);
  const certainty = certaintyOfLine(sourceOf(link.newest), link.table.id, edge.certainty);
  return { ...edge, certainty, is_mixed: certainty !== edge.certainty };
}

export function edgeOf({ table, newest, commits, status }: SummedLink): SceneEdge {
  return {
    source: keyOf(sourceOf(newest)),
    target: keyOf(table.id),
    evidence: newest.evidence,
    certainty: certaintyOf(newest),
    is_mixed: false,
    status,
    commits,
    read: runsOf([readRange(newest)]),
    written: runsOf([only(newest.target_version)]),
    flows: [],
  };
}
