/** The steps from one version: the writes whose data it holds, and the writes that read its data. */
import { addIfNew, getOrAdd } from "../../core/collections.js";
import { inRanges, mergeRanges } from "../../core/ranges.js";
import { lastAtOrBelow } from "../../lineage/timeline.js";
import { kept } from "../cache/cache.js";
import type { LineageGraph } from "../graph.js";
import {
  type End,
  type Link,
  type LinkSummary,
  type NodeId,
  type Point,
  pointKey,
  sourceOf,
  type Starts,
} from "../model.js";
import {
  CHANGES_FROM,
  isReset,
  loadPacked,
  NONE,
  type PackedTable,
  readPackedFrom,
  SOURCE,
  TARGET,
  warmPacked,
} from "../stores/packed.js";
import { bySource } from "../stores/summaries.js";
import { type EdgeCursor, HistoryCursor, PackedCursor, singleLinks } from "./edge-cursor.js";
import { nodesWithin, startsDownstream } from "./read-ahead.js";

/** The commits `first` to `last` of the point's table. With `holding`, also all that those versions hold from before. */
export interface VersionPoint extends Point {
  readonly first: number;
  readonly last: number;
  readonly holding: boolean;
  /** Where there are no commits: downstream, when the data was there, and upstream, when it was read. */
  readonly since?: number;
  readonly until?: number;
  /** The link that led here, where that is a run. The point then stands for one for each of its edges. */
  readonly run?: Link;
}

export function pointRead(link: Link): VersionPoint {
  const { newest, flow, commit, oldest } = link;
  const { source_version, earliest_possible_version, changes_from_version } = oldest ?? newest;
  return {
    node: sourceOf(newest),
    column: flow?.source ?? null,
    // Where the version that was read is unknown, it may have been any.
    first: source_version === null ? 0 : (changes_from_version ?? earliest_possible_version ?? source_version),
    last: newest.source_version ?? Number.MAX_SAFE_INTEGER,
    holding: changes_from_version === null,
    until: newest.source_table_id === null ? (commit.time ?? undefined) : undefined,
    run: oldest && link,
  };
}

export function pointWritten(link: Link): VersionPoint {
  const { table, newest, flow, oldest } = link;
  const last = newest.target_version ?? 0;
  const first = oldest?.target_version ?? last;
  return { node: table.id, column: flow?.target ?? null, first, last, holding: true, run: oldest && link };
}

/** The points that one stands for. */
export function singlePoints(point: VersionPoint, end: End): VersionPoint[] {
  return point.run ? singleLinks(point.run).map(end === "target" ? pointRead : pointWritten) : [point];
}

/** A table or column that the walk has reached. */
interface ReachedNode {
  readonly id: number;
  readonly cursors: readonly EdgeCursor[];
  readonly resets: ArrayLike<number>;
  /** The table's versions that the walk went through. */
  readonly crossed: [number, number][];
}

/** A process that has walked by version before is likely to again, so it keeps whole tables, and has many of them. */
const walkedEnds = kept(() => new Set<End>(), { scope: "ofRegistry" });

export class VersionWalk {
  private readonly packed = new Map<number, PackedTable>();
  private readonly resets = new Map<number, ArrayLike<number>>();
  private readonly crossed = new Map<number, [number, number][]>();
  private readonly reachedNodes = new Map<string | number, ReachedNode>();
  /** Packed edges have no columns, and are of today. */
  private readonly usesPacked: boolean;
  /** Where these are known, only the end of each table is loaded, and a table that is not among them is out of reach. */
  private starts: Starts | null = null;

  constructor(
    private readonly graph: LineageGraph,
    private readonly end: End,
    ofColumns: boolean,
    private readonly inRanges: boolean,
  ) {
    this.usesPacked = graph.isToday && !ofColumns;
    if (this.usesPacked) warmPacked(graph.reader);
  }

  /** Whether the walk went through the data of a commit that does not say what it read. */
  hasCrossedUnsourced(tableId: number): boolean {
    const ranges = this.crossed.get(tableId);
    if (!ranges) return false;
    const unsourced =
      this.packed.get(tableId)?.unsourced ??
      this.graph.history(tableId).commits.flatMap((commit) => (commit.has_source ? [] : commit.version));
    const crossed = unsourced.length === 0 ? [] : mergeRanges(ranges);
    return unsourced.some((version: number) => inRanges(crossed, version));
  }

  async readAhead({ node, first }: VersionPoint, depth: number): Promise<void> {
    const { graph, end, usesPacked } = this;
    if (!graph.isToday || typeof node !== "number") return;
    // A server keeps packed tables whole.
    if (usesPacked && (graph.reader.isRemote || !addIfNew(walkedEnds(graph.reader), end))) return;
    if (end === "source") this.starts = await startsDownstream(graph, node, first, depth);
    if (!usesPacked) return;
    if (this.starts) {
      for (const [id, packed] of await readPackedFrom(graph.reader, this.starts)) this.packed.set(id, packed);
      await graph.loadLinks([...this.starts.keys()], end);
    } else if (end === "target") {
      await this.load((await nodesWithin(graph, node, end, depth)).map((each) => ({ node: each, column: null })));
    }
  }

  async load(points: readonly Point[]): Promise<void> {
    const { graph, end } = this;
    const { reader } = graph;
    const nodes = new Set<NodeId>();
    for (const { node } of points) nodes.add(node);
    const ids = [...nodes].filter((node) => typeof node === "number").filter((id) => !this.resets.has(id));
    await graph.loadLinks(ids, end);
    const links: LinkSummary[] = [];
    const tables = [...ids];
    for (const id of ids) for (const link of this.linksOf(id)) links.push(link);
    if (end === "source") for (const link of links) tables.push(link.target_table_id);
    if (this.usesPacked && !this.starts) {
      await graph.loadSummaries(tables);
      await loadPacked(
        reader,
        tables.map((id) => graph.summary(id)),
        this.packed,
      );
    }
    const unpacked = ids.filter((id) => !this.packed.has(id));
    if (!this.usesPacked) await graph.loadHistoriesFrom(new Map(tables.map((id) => [id, this.starts?.get(id) ?? 0])));
    await graph.loadHistories([...(this.usesPacked ? unpacked : []), ...this.historiesFor(links)]);
    for (const id of ids) {
      const resets = this.packed.get(id)?.resets;
      this.resets.set(
        id,
        resets ?? graph.history(id).commits.flatMap((commit) => (isReset(commit) ? commit.version : [])),
      );
    }
  }

  linksAt(point: VersionPoint): Link[] {
    if (typeof point.node !== "number") return [];
    const reachedNode = this.reachedNodes.get(pointKey(point)) ?? this.reach(point, point.node);
    return this.end === "target"
      ? this.into(point, reachedNode, this.heldFrom(point, reachedNode.resets))
      : this.outOf(point, reachedNode);
  }

  /** The oldest version whose write a loaded point holds. */
  heldFrom(point: VersionPoint, resets = this.resets.get(Number(point.node)) ?? []): number {
    if (!point.holding) return point.first;
    const reset = lastAtOrBelow(resets, point.first);
    return reset < 0 ? 0 : (resets[reset] ?? 0);
  }

  /** The first version that no longer holds a loaded point's write. */
  heldUntil(point: VersionPoint): number {
    const resets = this.resets.get(Number(point.node)) ?? [];
    return nextReset(resets, point.first);
  }

  private into({ last: to, column }: VersionPoint, { cursors, crossed }: ReachedNode, from: number): Link[] {
    const links: Link[] = [];
    const last = crossed.at(-1);
    if (last && last[0] <= from && from <= last[1] + 1) last[1] = Math.max(last[1], to);
    else crossed.push([from, to]);
    for (const cursor of cursors) {
      const { edgeArray } = cursor;
      let at = cursor.waitingFrom(edgeArray.firstFrom(TARGET, from));
      for (; at !== -1 && edgeArray.get(at, TARGET) <= to; at = cursor.waitingFrom(at + 1))
        cursor.take(links, at, column);
    }
    return links.length > 1 && from < to ? links.sort(byTargetVersion) : links;
  }

  private outOf({ first: written, last, run, column }: VersionPoint, { id, cursors, resets }: ReachedNode): Link[] {
    const newest = run ? last : written;
    const next = nextReset(resets, newest);
    const links: Link[] = [];
    for (const cursor of cursors) {
      const { edgeArray } = cursor;
      const first = edgeArray.readsInOrder ? edgeArray.firstFrom(SOURCE, written) : 0;
      for (let at = cursor.waitingFrom(first); at !== -1; at = cursor.waitingFrom(at + 1)) {
        const from = edgeArray.readFrom(at);
        const to = edgeArray.get(at, SOURCE);
        if (edgeArray.readsInOrder && from >= (edgeArray.readsSnapshots ? next : newest + 1)) break;
        const reads =
          to === NONE
            ? cursor.timeAt(at) >= (this.graph.history(id).timeline.timeAtOrBefore(written) ?? 0)
            : to >= written && (edgeArray.get(at, CHANGES_FROM) === NONE ? from < next : from <= Math.min(newest, to));
        if (reads) cursor.take(links, at, column);
      }
    }
    return links;
  }

  private linksOf(id: number): readonly LinkSummary[] {
    const links = this.graph.linksAt(id, this.end);
    const { starts } = this;
    const isInReach = ({ target_table_id: target }: LinkSummary): boolean | undefined =>
      this.usesPacked ? this.packed.get(target)?.edgeArrays.has(id) : starts?.has(target);
    return starts ? links.filter(isInReach) : links;
  }

  /** The tables whose whole history the links need: for a status, or to place a read of an unknown version in time. */
  private historiesFor(links: readonly LinkSummary[]): number[] {
    const ids: number[] = [];
    for (const { source_table_id: source, target_table_id: target, status } of links) {
      if (status === null) ids.push(target);
      if (this.end === "source" && source !== null && this.readsUnknown(target, source)) ids.push(source);
    }
    return ids;
  }

  private readsUnknown(target: number, source: number): boolean | undefined {
    if (this.usesPacked) return this.packed.get(target)?.edgeArrays.get(source)?.readsUnknown;
    return this.graph
      .history(target)
      .edges.some((edge) => edge.source_table_id === source && edge.source_version === null);
  }

  private reach(point: Point, id: number): ReachedNode {
    const links = this.linksOf(id);
    const cursors = (this.end === "target" ? links.toSorted(bySource) : links).map((link): EdgeCursor => {
      const packed = this.packed.get(link.target_table_id);
      const edgeArray = link.status === null ? undefined : packed?.edgeArrays.get(sourceOf(link));
      const hasCandidates = this.graph.ambiguous.candidatesOf(sourceOf(link)).length > 0;
      return packed && edgeArray
        ? new PackedCursor(link, edgeArray, packed, this.inRanges && !hasCandidates)
        : new HistoryCursor(link, this.graph, this.end);
    });
    const reachedNode = {
      id,
      cursors,
      resets: this.resets.get(id) ?? [],
      crossed: getOrAdd(this.crossed, id, () => []),
    };
    this.reachedNodes.set(pointKey(point), reachedNode);
    return reachedNode;
  }
}

/** The first version that no longer holds what `version` wrote. */
function nextReset(resets: ArrayLike<number>, version: number): number {
  const next = lastAtOrBelow(resets, version) + 1;
  return next < resets.length ? (resets[next] ?? 0) : Number.POSITIVE_INFINITY;
}

function byTargetVersion(a: Link, b: Link): number {
  return (a.newest.target_version ?? 0) - (b.newest.target_version ?? 0);
}
