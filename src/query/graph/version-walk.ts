/** The steps from one version: the writes whose data it holds, and the writes that read its data. */
import { type Status, statusOf } from "../../lineage/link-status.js";
import { lastAtOrBelow } from "../../lineage/timeline.js";
import { getOrAdd, unique } from "../../model/collections.js";
import { inRanges, mergeRanges, type Range } from "../../model/ranges.js";
import { kept } from "../warm.js";
import { fullOverwrites } from "./files.js";
import { flowsOf, historyOf, type Link, type Point, pointKey } from "./links.js";
import {
  CHANGES_FROM,
  COMMIT,
  EARLIEST,
  isReset,
  KIND,
  loadPacked,
  NONE,
  type PackedTable,
  SOURCE,
  type Strand,
  strandOf,
  TARGET,
  warmPacked,
} from "./packed.js";
import { type Flow, type GraphEdge, type GraphStore, type GraphTable, sourceOf } from "./store.js";
import { bySource, type End, type LinkSummary } from "./summaries.js";

/** `writes` are commits of the point's table. With `holding`, also all that those versions hold from before. */
export interface VersionPoint extends Point {
  readonly writes: Range;
  readonly holding: boolean;
}

/** The versions that an edge may have read. Null where that is unknown. */
export function readRange({
  source_version,
  earliest_possible_version,
  changes_from_version,
}: GraphEdge): Range | null {
  return source_version === null
    ? null
    : [changes_from_version ?? earliest_possible_version ?? source_version, source_version];
}

/** One link's edges, of which each is taken once. */
interface Track {
  readonly summary: LinkSummary;
  readonly table: Link["table"];
  readonly strand: Strand;
  /** Where the strand was made from the table's whole history. */
  readonly history: GraphTable | null;
  readonly packed: PackedTable | undefined;
  readonly taken: Uint8Array;
  status: Status | null;
}

const WHOLE: readonly null[] = [null];

/** The resets that took a look at the table's files. */
const checkedResets = kept(() => new Map<number, readonly number[]>());

export class VersionWalk {
  private readonly packed = new Map<number, PackedTable>();
  private readonly resets = new Map<number, ArrayLike<number>>();
  private readonly crossed = new Map<number, [number, number][]>();
  private readonly tracks = new Map<string | number, Track[]>();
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
    const fresh = points.filter((point) => !this.tracks.has(pointKey(point)));
    const ids = unique(fresh.map(({ node }) => node)).filter((node) => typeof node === "number");
    await store.loadLinks(ids, end);
    const links = ids.flatMap((id) => summaries.linksAt(id, end));
    const tables = [...ids, ...links.map((link) => link.target_table_id)];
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
    await store.load(this.usesPacked ? [...unchecked, ...links.flatMap((link) => this.historiesFor(link))] : tables);
    for (const id of unchecked) {
      const resets = await this.resetsOf(store.loaded(id));
      this.resets.set(id, resets);
      if (this.usesPacked) checked.set(id, resets);
    }
  }

  linksAt(point: VersionPoint): Link[] {
    if (typeof point.node !== "number") return [];
    const resets = this.resets.get(point.node) ?? [];
    const reset = lastAtOrBelow(resets, point.writes[0]);
    return this.end === "target"
      ? this.into(point, point.node, point.holding ? (resets[reset] ?? 0) : point.writes[0])
      : this.outOf(point, point.node, resets[reset + 1] ?? Number.POSITIVE_INFINITY);
  }

  private into(point: VersionPoint, id: number, from: number): Link[] {
    const to = point.writes[1];
    const links: Link[] = [];
    const crossed = getOrAdd(this.crossed, id, () => []);
    const last = crossed.at(-1);
    if (last && last[0] <= from && from <= last[1] + 1) last[1] = Math.max(last[1], to);
    else crossed.push([from, to]);
    for (const track of this.tracksAt(point)) {
      const { strand, taken } = track;
      let at = taken.indexOf(0, strand.firstFrom(TARGET, from));
      for (; at !== -1 && strand.get(at, TARGET) <= to; at = taken.indexOf(0, at + 1))
        this.take(links, track, at, point);
    }
    return links.length > 1 ? links.sort((a, b) => a.newest.target_version - b.newest.target_version) : links;
  }

  /** `next` is the first version that no longer holds the point's write. */
  private outOf(point: VersionPoint, id: number, next: number): Link[] {
    const [written] = point.writes;
    const links: Link[] = [];
    for (const track of this.tracksAt(point)) {
      const { strand, taken } = track;
      const first = strand.readsInOrder ? strand.firstFrom(SOURCE, written) : 0;
      for (let at = taken.indexOf(0, first); at !== -1; at = taken.indexOf(0, at + 1)) {
        const [from, to] = [strand.readFrom(at), strand.get(at, SOURCE)];
        if (strand.readsInOrder && from >= next) break;
        const reads =
          to === NONE
            ? (track.history?.commits[strand.get(at, COMMIT)]?.time ?? 0) >=
              (this.store.loaded(id).timeline.timeAtOrBefore(written) ?? 0)
            : to >= written && from < (strand.get(at, CHANGES_FROM) === NONE ? next : written + 1);
        if (reads) this.take(links, track, at, point);
      }
    }
    return links;
  }

  /** The tables whose whole history a link needs: for its status, or to place a read of an unknown version in time. */
  private historiesFor(link: LinkSummary): number[] {
    const { source_table_id, target_table_id } = link;
    const strand = this.packed.get(target_table_id)?.strands.get(sourceOf(link));
    if (this.end === "source" && source_table_id !== null && strand?.readsUnknown)
      return [source_table_id, target_table_id];
    return link.status === null ? [target_table_id] : [];
  }

  private tracksAt(point: Point): Track[] {
    const key = pointKey(point);
    let tracks = this.tracks.get(key);
    if (!tracks) {
      const links = this.store.summaries.linksAt(point.node, this.end);
      tracks = (this.end === "target" ? links.toSorted(bySource) : links).map((link) => this.trackOf(link));
      this.tracks.set(key, tracks);
    }
    return tracks;
  }

  private trackOf(summary: LinkSummary): Track {
    const [id, source] = [summary.target_table_id, sourceOf(summary)];
    const table = { id, name: summary.target_table };
    const packed = this.packed.get(id);
    let [strand, history]: [Strand | undefined, GraphTable | null] = [packed?.strands.get(source), null];
    if (!strand || this.historiesFor(summary).length > 0) {
      history = this.store.loaded(id);
      strand = strandOf(history, edgesFrom(history, summary));
    }
    const status = history ? null : summary.status;
    return { summary, table, strand, history, packed, taken: new Uint8Array(strand.length), status };
  }

  /** A step is one commit's, and has the status of the whole link that it is part of. */
  private take(links: Link[], track: Track, at: number, { column }: Point): void {
    const { summary, table, strand, history, packed } = track;
    track.taken[at] = 1;
    const [kind, index] = [strand.kinds[strand.get(at, KIND)], strand.get(at, COMMIT)];
    const written = history ? history.commits[index] : packed?.kinds[packed.kindIndexes[index] ?? 0];
    if (!kind || !written) throw new Error(`an edge into ${table.name} has no commit`);
    const newest: GraphEdge = history
      ? (kind as GraphEdge)
      : {
          target_table_id: table.id,
          target_version: strand.get(at, TARGET),
          source_table_id: summary.source_table_id,
          source_table: summary.source_table,
          source_type: kind.source_type,
          source_version: strand.orNull(at, SOURCE),
          earliest_possible_version: strand.orNull(at, EARLIEST),
          changes_from_version: strand.orNull(at, CHANGES_FROM),
          evidence: kind.evidence,
          certainty: kind.certainty,
          within_table: kind.within_table,
          mapping_id: null,
          expression_texts: null,
        };
    const time = history?.commits[index]?.time ?? packed?.times[index] ?? 0;
    const commit = { time, job_id: written.job_id, operation: written.operation };
    if (history) track.status ??= statusOf(historyOf(history, sourceOf(summary), edgesFrom(history, summary)));
    // A table that is rebuilt from itself, or restored, holds what the version that it read held.
    const carriesOver =
      newest.source_table_id === table.id &&
      (newest.evidence === "restore" || (newest.evidence !== "generated" && written.effect === "overwrite"));
    let flows: readonly (Flow | null)[] = flowsOf(
      this.store,
      newest,
      history?.commits[index]?.has_gaps ?? false,
      column,
      this.end,
    );
    if (carriesOver) flows = column === null ? WHOLE : [...flows, keptColumn(column)];
    for (const flow of flows)
      links.push({ table, newest, commit, commits: 1, status: track.status ?? "unknown", jobs: null, flow });
  }

  /** The commits after which a table holds nothing from before, other than through an edge. */
  private async resetsOf(table: GraphTable): Promise<number[]> {
    const restores = table.commits.filter(isReset).map(({ version }) => version);
    return [...(await fullOverwrites(this.store.reader, table)), ...restores].sort((a, b) => a - b);
  }
}

function edgesFrom(table: GraphTable, link: LinkSummary): GraphEdge[] {
  return table.edges.filter((edge) => sourceOf(edge) === sourceOf(link));
}

function keptColumn(column: string): Flow {
  return { source: column, target: column, kind: "direct", transformation: "identity", expression: column };
}
