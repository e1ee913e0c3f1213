/** The steps from one version: the writes whose data it holds, and the writes that read its data. */
import { getOrAdd } from "../core/collections.js";
import { inRanges, mergeRanges, type Range } from "../core/ranges.js";
import { lastAtOrBelow } from "../lineage/timeline.js";
import { kept } from "./cache/warm.js";
import { claimsFullOverwrite, fullOverwrites, loadFiles, type TableFiles } from "./files.js";
import { type Link, type Point, pointKey } from "./link.js";
import { CHANGES_FROM, isReset, loadPacked, NONE, type PackedTable, SOURCE, TARGET, warmPacked } from "./packed.js";
import { type GraphStore, type GraphTable, type LinkEdge, type NodeId, sourceOf } from "./store.js";
import { bySource, type End, type LinkSummary } from "./summaries.js";
import { HistoryTrack, PackedTrack, type Track } from "./track.js";

/** The commits `first` to `last` of the point's table. With `holding`, also all that those versions hold from before. */
export interface VersionPoint extends Point {
  readonly first: number;
  readonly last: number;
  readonly holding: boolean;
  /** Where there are no commits: downstream, when the data was there, and upstream, when it was read. */
  readonly since?: number;
  readonly until?: number;
}

export function pointRead({ newest, flow, commit }: Link): VersionPoint {
  const { source_version, earliest_possible_version, changes_from_version } = newest;
  return {
    node: sourceOf(newest),
    column: flow?.source ?? null,
    // Where the version that was read is unknown, it may have been any.
    first: source_version === null ? 0 : (changes_from_version ?? earliest_possible_version ?? source_version),
    last: source_version ?? Number.MAX_SAFE_INTEGER,
    holding: changes_from_version === null,
    until: newest.source_table_id === null ? (commit.time ?? undefined) : undefined,
  };
}

export function pointWritten({ table, newest, flow }: Link): VersionPoint {
  const version = newest.target_version ?? 0;
  return { node: table.id, column: flow?.target ?? null, first: version, last: version, holding: true };
}

/** The versions that an edge may have read. Null where that is unknown. */
export function readRange({ source_version, earliest_possible_version, changes_from_version }: LinkEdge): Range | null {
  return source_version === null
    ? null
    : [changes_from_version ?? earliest_possible_version ?? source_version, source_version];
}

/** A table or column that the walk has reached. */
interface Place {
  readonly id: number;
  readonly tracks: readonly Track[];
  readonly resets: ArrayLike<number>;
  /** The table's versions that the walk went through. */
  readonly crossed: [number, number][];
}

/** The resets that took a look at the table's files. */
const checkedResets = kept(() => new Map<number, readonly number[]>());

export class VersionWalk {
  private readonly packed = new Map<number, PackedTable>();
  private readonly resets = new Map<number, ArrayLike<number>>();
  private readonly crossed = new Map<number, [number, number][]>();
  private readonly places = new Map<string | number, Place>();
  /** Packed edges have no columns, and are of today. */
  private readonly usesPacked: boolean;

  constructor(
    private readonly store: GraphStore,
    private readonly end: End,
    ofColumns: boolean,
  ) {
    this.usesPacked = store.isToday && !ofColumns;
    if (this.usesPacked) warmPacked(store.reader);
  }

  /** Whether the walk went through the data of a commit that does not say what it read. */
  hasCrossedUnsourced(tableId: number): boolean {
    const ranges = this.crossed.get(tableId);
    if (!ranges) return false;
    const unsourced =
      this.packed.get(tableId)?.unsourced ??
      this.store.loaded(tableId).commits.flatMap((commit) => (commit.has_source ? [] : commit.version));
    const crossed = unsourced.length === 0 ? [] : mergeRanges(ranges);
    return unsourced.some((version: number) => inRanges(crossed, version));
  }

  async load(points: readonly Point[]): Promise<void> {
    const { store, end } = this;
    const { reader, summaries } = store;
    const nodes = new Set<NodeId>();
    for (const { node } of points) nodes.add(node);
    const ids = [...nodes].filter((node) => typeof node === "number").filter((id) => !this.resets.has(id));
    await store.loadLinks(ids, end);
    const [links, tables] = [[] as LinkSummary[], [...ids]];
    for (const id of ids) for (const link of summaries.linksAt(id, end)) links.push(link);
    if (end === "source") for (const link of links) tables.push(link.target_table_id);
    if (this.usesPacked) {
      await summaries.loadTables(reader, tables);
      await loadPacked(
        reader,
        tables.map((id) => summaries.table(id)),
        this.packed,
      );
    }
    const checked = store.isToday ? checkedResets(reader) : new Map<number, readonly number[]>();
    const unchecked = ids.filter((id) => {
      const packed = this.packed.get(id);
      const resets = packed && (!packed.isPartitioned || packed.resets.length === 0) ? packed.resets : checked.get(id);
      if (resets) this.resets.set(id, resets);
      return !this.resets.has(id);
    });
    await store.load(this.usesPacked ? [...unchecked, ...this.historiesFor(links)] : tables);
    const unsure = unchecked.filter(
      (id) => store.loaded(id).isPartitioned && store.loaded(id).commits.some(claimsFullOverwrite),
    );
    const filesOf = await loadFiles(reader, unsure);
    for (const id of unchecked) {
      const resets = resetsOf(store.loaded(id), filesOf(id));
      this.resets.set(id, resets);
      if (this.usesPacked) checked.set(id, resets);
    }
  }

  linksAt(point: VersionPoint): Link[] {
    if (typeof point.node !== "number") return [];
    const place = this.places.get(pointKey(point)) ?? this.reach(point, point.node);
    return this.end === "target"
      ? this.into(point, place, this.heldFrom(point, place.resets))
      : this.outOf(point, place, this.heldUntil(point, place.resets));
  }

  /** The oldest version whose write a loaded point holds. */
  heldFrom(point: VersionPoint, resets = this.resets.get(Number(point.node)) ?? []): number {
    if (!point.holding) return point.first;
    const reset = lastAtOrBelow(resets, point.first);
    return reset < 0 ? 0 : (resets[reset] ?? 0);
  }

  /** The first version that no longer holds a loaded point's write. */
  heldUntil(point: VersionPoint, resets = this.resets.get(Number(point.node)) ?? []): number {
    const next = lastAtOrBelow(resets, point.first) + 1;
    return next < resets.length ? (resets[next] ?? 0) : Number.POSITIVE_INFINITY;
  }

  private into({ last: to, column }: VersionPoint, { tracks, crossed }: Place, from: number): Link[] {
    const links: Link[] = [];
    const last = crossed.at(-1);
    if (last && last[0] <= from && from <= last[1] + 1) last[1] = Math.max(last[1], to);
    else crossed.push([from, to]);
    for (const track of tracks) {
      const { strand } = track;
      let at = track.waitingFrom(strand.firstFrom(TARGET, from));
      for (; at !== -1 && strand.get(at, TARGET) <= to; at = track.waitingFrom(at + 1)) track.take(links, at, column);
    }
    return links.length > 1 && from < to ? links.sort(byTargetVersion) : links;
  }

  /** `next` is the first version that no longer holds the point's write. */
  private outOf({ first: written, column }: VersionPoint, { id, tracks }: Place, next: number): Link[] {
    const links: Link[] = [];
    for (const track of tracks) {
      const { strand } = track;
      const first = strand.readsInOrder ? strand.firstFrom(SOURCE, written) : 0;
      for (let at = track.waitingFrom(first); at !== -1; at = track.waitingFrom(at + 1)) {
        const from = strand.readFrom(at);
        const to = strand.get(at, SOURCE);
        if (strand.readsInOrder && from >= (strand.readsSnapshots ? next : written + 1)) break;
        const reads =
          to === NONE
            ? track.timeAt(at) >= (this.store.loaded(id).timeline.timeAtOrBefore(written) ?? 0)
            : to >= written && from < (strand.get(at, CHANGES_FROM) === NONE ? next : written + 1);
        if (reads) track.take(links, at, column);
      }
    }
    return links;
  }

  /** The tables whose whole history the links need: for a status, or to place a read of an unknown version in time. */
  private historiesFor(links: readonly LinkSummary[]): number[] {
    const ids: number[] = [];
    for (const { source_table_id: source, target_table_id: target, status } of links) {
      if (status === null) ids.push(target);
      if (this.end === "source" && source !== null && this.packed.get(target)?.strands.get(source)?.readsUnknown)
        ids.push(source);
    }
    return ids;
  }

  private reach(point: Point, id: number): Place {
    const links = this.store.summaries.linksAt(id, this.end);
    const tracks = (this.end === "target" ? links.toSorted(bySource) : links).map((link): Track => {
      const packed = this.packed.get(link.target_table_id);
      const strand = link.status === null ? undefined : packed?.strands.get(sourceOf(link));
      return packed && strand ? new PackedTrack(link, strand, packed) : new HistoryTrack(link, this.store, this.end);
    });
    const place = { id, tracks, resets: this.resets.get(id) ?? [], crossed: getOrAdd(this.crossed, id, () => []) };
    this.places.set(pointKey(point), place);
    return place;
  }
}

/** The commits after which a table holds nothing from before, other than through an edge. */
function resetsOf(table: GraphTable, files: TableFiles): number[] {
  const restores = table.commits.filter(isReset).map(({ version }) => version);
  return [...fullOverwrites(table, files), ...restores].sort((a, b) => a - b);
}

function byTargetVersion(a: Link, b: Link): number {
  return (a.newest.target_version ?? 0) - (b.newest.target_version ?? 0);
}
