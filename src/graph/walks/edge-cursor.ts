/** One link's edges in a walk by version, of which each is taken once. */
import type { Certainty } from "../../core/claim.js";
import { traitsOf } from "../../core/evidence-kinds.js";
import type { ObjectType } from "../../core/object-types.js";
import { type Status, statusOf } from "../../lineage/link-status.js";
import type { LineageGraph } from "../graph.js";
import {
  begunAt,
  type End,
  type Flow,
  type GraphCommit,
  type GraphEdge,
  type GraphTable,
  type Link,
  type LinkSummary,
  sourceOf,
} from "../model.js";
import {
  CHANGES_FROM,
  COMMIT,
  type CommitKind,
  EARLIEST,
  type EdgeArray,
  edgeArrayOf,
  type EdgeKind,
  KIND,
  type PackedTable,
  SOURCE,
  TARGET,
} from "../stores/packed.js";
import { flowsOf } from "./flows.js";
import { historyOf } from "./link-finder.js";

const SLAB_BYTES = 1 << 16;
let slab = new ArrayBuffer(0);
let slabUsed = 0;

/** A walk needs thousands, and each with a buffer of its own is slow to make and to collect. */
function zeros(length: number): Uint8Array {
  if (slabUsed + length > slab.byteLength) {
    slab = new ArrayBuffer(Math.max(length, SLAB_BYTES));
    slabUsed = 0;
  }
  slabUsed += length;
  return new Uint8Array(slab, slabUsed - length, length);
}

export abstract class EdgeCursor {
  readonly table: Link["table"];
  private readonly taken: Uint8Array;

  constructor(
    readonly summary: LinkSummary,
    readonly edgeArray: EdgeArray,
  ) {
    this.table = { id: summary.target_table_id, name: summary.target_table, type: "table" };
    this.taken = zeros(edgeArray.length);
  }

  /** The first edge from `at` on that has not been taken, or -1. */
  waitingFrom(at: number): number {
    return at >= this.taken.length ? -1 : this.taken[at] === 0 ? at : this.taken.indexOf(0, at);
  }

  /** A step is one commit's, and has the status of the whole link that it is part of. */
  take(links: Link[], at: number, column: string | null): void {
    const before = links.length;
    this.taken[at] = 1;
    this.addLinks(links, at, column);
    if (column !== null || links.length === before) return;
    // Two reads of one version by one commit are one step.
    for (let other = at - 1; this.edgeArray.joinSameVersions(at, other); other--) this.taken[other] = 1;
    for (let other = at + 1; this.edgeArray.joinSameVersions(at, other); other++) this.taken[other] = 1;
  }

  abstract timeAt(at: number): number;

  protected abstract addLinks(links: Link[], at: number, column: string | null): void;

  /** A table that is rebuilt from itself, or restored, holds what the version that it read held. */
  protected carriesOver({ evidence }: EdgeKind, { effect }: Pick<GraphCommit, "effect">): boolean {
    const readsItself = this.summary.source_table_id === this.summary.target_table_id;
    if (!readsItself) return false;
    const { restores, sameRow } = traitsOf(evidence);
    return restores ?? (!sameRow && effect === "overwrite");
  }
}

export class HistoryCursor extends EdgeCursor {
  private readonly edges: readonly GraphEdge[];
  private readonly history: GraphTable;
  private status: Status | undefined;

  constructor(
    summary: LinkSummary,
    private readonly graph: LineageGraph,
    private readonly end: End,
  ) {
    const history = graph.history(summary.target_table_id);
    const edges = history.edges.filter((edge) => sourceOf(edge) === sourceOf(summary));
    super(summary, edgeArrayOf(history, edges));
    this.history = history;
    this.edges = edges;
    // The end of a history cannot tell, and is loaded only where the summary can.
    if (history.start > 0) this.status = summary.status ?? undefined;
  }

  timeAt(at: number): number {
    return itemAt(this.history.commits, this.edgeArray.get(at, COMMIT)).time;
  }

  begunAt(at: number): number {
    return begunAt(this.history, itemAt(this.history.commits, this.edgeArray.get(at, COMMIT)));
  }

  edgeAt(at: number): GraphEdge {
    return itemAt(this.edges, at);
  }

  protected addLinks(links: Link[], at: number, column: string | null): void {
    const newest = itemAt(this.edges, at);
    const commit = itemAt(this.history.commits, this.edgeArray.get(at, COMMIT));
    const status = (this.status ??= statusOf(historyOf(this.history, sourceOf(newest), this.edges)));
    let flows = flowsOf(this.graph, newest, commit.has_gaps, column, this.end);
    if (this.carriesOver(newest, commit)) flows = column === null ? [null] : [...flows, keptColumn(column)];
    for (const flow of flows) links.push({ table: this.table, newest, commit, commits: 1, status, jobs: null, flow });
  }
}

/** For whole tables only. */
export class PackedCursor extends EdgeCursor {
  constructor(
    summary: LinkSummary,
    edgeArray: EdgeArray,
    private readonly packed: PackedTable,
    private readonly inRanges: boolean,
  ) {
    super(summary, edgeArray);
  }

  timeAt(at: number): number {
    return this.packed.times[this.edgeArray.get(at, COMMIT)] ?? 0;
  }

  edgeKindAt(at: number): EdgeKind {
    return itemAt(this.edgeArray.kinds, this.edgeArray.get(at, KIND));
  }

  commitKindAt(at: number): CommitKind {
    return itemAt(this.packed.kinds, this.packed.kindIndexes[this.edgeArray.get(at, COMMIT)] ?? -1);
  }

  protected addLinks(links: Link[], at: number): void {
    const last = this.inRanges ? links[links.length - 1] : undefined;
    if (last instanceof PackedLink && last.extend(this, at)) return;
    const kind = this.edgeKindAt(at);
    if (!kind.within_table || this.carriesOver(kind, this.commitKindAt(at))) links.push(new PackedLink(this, at));
  }

  /** Whether an edge only goes on from the one before it: the next commit, made in the same way from the next versions. */
  continues(at: number): boolean {
    const { edgeArray } = this;
    const commit = edgeArray.get(at, COMMIT);
    if (edgeArray.joinSameVersions(at, at + 1)) return false;
    return edgeArray.continues(at) && this.packed.kindIndexes[commit] === this.packed.kindIndexes[commit - 1];
  }
}

/** A view of one packed edge or a run of them, which is also its own newest edge and commit. Copies would keep the garbage collector busy. */
class PackedLink implements Link, GraphEdge {
  private readonly first: number;

  constructor(
    private readonly cursor: PackedCursor,
    private at: number,
  ) {
    this.first = at;
  }

  /** Tells whether it took the edge in. */
  extend(cursor: PackedCursor, at: number): boolean {
    if (cursor !== this.cursor || at !== this.at + 1 || !cursor.continues(at)) return false;
    this.at = at;
    return true;
  }

  /** A link for each of its edges. */
  single(): Link[] {
    return Array.from({ length: this.commits }, (_, index) => new PackedLink(this.cursor, this.first + index));
  }

  get oldest(): GraphEdge | undefined {
    return this.first === this.at ? undefined : new PackedLink(this.cursor, this.first);
  }
  get table(): Link["table"] {
    return this.cursor.table;
  }
  get newest(): GraphEdge {
    return this;
  }
  get commit(): Link["commit"] {
    return this;
  }
  get commits(): number {
    return this.at - this.first + 1;
  }
  get status(): Status {
    return this.cursor.summary.status ?? "unknown";
  }
  get jobs(): null {
    return null;
  }
  get flow(): null {
    return null;
  }
  get time(): number {
    return this.cursor.timeAt(this.at);
  }
  get job_id(): string | null {
    return this.cursor.commitKindAt(this.at).job_id;
  }
  get operation(): string | null {
    return this.cursor.commitKindAt(this.at).operation;
  }
  get target_table_id(): number {
    return this.cursor.summary.target_table_id;
  }
  get target_version(): number {
    return this.cursor.edgeArray.get(this.at, TARGET);
  }
  get source_table_id(): number | null {
    return this.cursor.summary.source_table_id;
  }
  get source_table(): string {
    return this.cursor.summary.source_table;
  }
  get source_type(): ObjectType {
    return this.cursor.edgeKindAt(this.at).source_type;
  }
  get source_version(): number | null {
    return this.cursor.edgeArray.orNull(this.at, SOURCE);
  }
  get earliest_possible_version(): number | null {
    return this.cursor.edgeArray.orNull(this.at, EARLIEST);
  }
  get changes_from_version(): number | null {
    return this.cursor.edgeArray.orNull(this.at, CHANGES_FROM);
  }
  get evidence(): string {
    return this.cursor.edgeKindAt(this.at).evidence;
  }
  get certainty(): Certainty {
    return this.cursor.edgeKindAt(this.at).certainty;
  }
  get within_table(): boolean {
    return this.cursor.edgeKindAt(this.at).within_table;
  }
  get mapping_id(): null {
    return null;
  }
  get expression_texts(): null {
    return null;
  }
}

export function singleLinks(link: Link): Link[] {
  return link instanceof PackedLink ? link.single() : [link];
}

function itemAt<Item>(items: readonly Item[], index: number): Item {
  const item = items[index];
  if (item === undefined) throw new Error("an edge has no commit");
  return item;
}

function keptColumn(column: string): Flow {
  return { source: column, target: column, kind: "direct", transformation: "identity", expression: column };
}
