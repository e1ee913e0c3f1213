/** The one way into the graph. Its stores and walks are private to this folder. */
import type { AmbiguousNames } from "../lineage/ambiguous-names.js";
import type { Reader } from "../registry/snapshots/reader.js";
import { loadAmbiguousNames } from "./candidates.js";
import type { Subject } from "./lookup/subject.js";
import {
  type End,
  type Flow,
  type GraphCommit,
  type GraphEdge,
  type GraphTable,
  type LinkEdge,
  type LinkEnds,
  type LinkSummary,
  type NodeId,
  type ObjectEdge,
  type Starts,
  type Step,
  type TableSummary,
} from "./model.js";
import { loadRenames, Mappings, type Renames } from "./stores/columns.js";
import { readCommits, readEdges, readHistories } from "./stores/histories.js";
import { objectEdges, type ObjectEdges, objectEdgesOfToday } from "./stores/object-edges.js";
import { Past, type TableThen } from "./stores/past.js";
import { type Summaries, summariesOf, wholeGraph } from "./stores/summaries.js";
import { LinkFinder, type LinkOptions } from "./walks/link-finder.js";
import { walk, type WalkEnd, type WalkOptions } from "./walks/walk.js";

export type { LinkFinder, TableThen, WalkOptions };

/** Reads all summaries into memory. */
export const warmGraph = wholeGraph.warm;

/**
 * The lineage graph as it stood at `at`, for one question. It is loaded as it is reached: each `load…` takes many keys with the
 * queries that one would take, and the getter beside it gives what has been loaded.
 */
export class LineageGraph {
  readonly isToday: boolean;
  readonly hasImports: boolean;
  private readonly summaries: Summaries;
  private readonly imported: Record<"summed" | "byVersion", ObjectEdges>;
  private readonly histories = new Map<number, GraphTable>();
  private readonly past: Past;
  private readonly mappings: Mappings;

  private constructor(
    readonly reader: Reader,
    private readonly renames: Renames,
    readonly ambiguous: AmbiguousNames,
    readonly at: number,
    readonly withExpressions: boolean,
  ) {
    this.past = new Past(reader, at, (starts) => this.readCommits(starts));
    this.mappings = new Mappings(renames);
    this.isToday = at === Number.MAX_SAFE_INTEGER;
    this.hasImports = renames.hasImports;
    this.summaries = summariesOf(reader);
    this.imported = {
      summed: this.isToday ? objectEdgesOfToday(reader) : objectEdges(at, false),
      byVersion: objectEdges(at, true),
    };
  }

  /** A question that shows no expression can leave out those that differ from commit to commit, which may be most of the bytes. */
  static async open(
    reader: Reader,
    at = Number.MAX_SAFE_INTEGER,
    { withExpressions = true } = {},
  ): Promise<LineageGraph> {
    return new LineageGraph(reader, await loadRenames(reader), await loadAmbiguousNames(reader), at, withExpressions);
  }

  /** Visits every step from the subject, nearest first: by version if it has one, and else by table. */
  walk(subject: Subject, options: WalkOptions, visit: (step: Step) => void): Promise<WalkEnd | null> {
    return walk(this, subject, options, visit);
  }

  /** For a walk by table that chooses its own way. */
  linkFinder(end: End, options: LinkOptions = {}): LinkFinder {
    return new LinkFinder(this, end, options);
  }

  loadLinks(nodes: readonly NodeId[], end: End): Promise<void> {
    return this.summaries[end].load(this.reader, nodes);
  }

  /** The links that commits made with `node` at `end`, as they stand today. */
  linksAt(node: NodeId, end: End): readonly LinkSummary[] {
    return this.summaries[end].get(node);
  }

  loadLinkEnds(nodes: readonly NodeId[], end: End): Promise<void> {
    return this.summaries.ends[end].load(this.reader, nodes);
  }

  /** What those links join, which costs less to load. */
  linkEndsAt(node: NodeId, end: End): readonly LinkEnds[] {
    return this.summaries.ends[end].get(node);
  }

  /** Those whose tables' histories are loaded have no need of it. */
  loadLinksThen(links: readonly LinkSummary[]): Promise<void> {
    return this.past.loadLinks(links.filter((link) => this.histories.get(link.target_table_id)?.start !== 0));
  }

  /** One of today's links as it stood at `at`, for whole tables. Null where it had not begun. */
  linkThen(link: LinkSummary): LinkSummary | null {
    return this.past.link(link);
  }

  loadTablesThen(ids: readonly number[]): Promise<void> {
    return this.past.loadTables(ids);
  }

  /** A table as it stood at `at`. */
  tableThen(id: number): TableThen {
    return this.past.table(id);
  }

  async loadObjectEdges(nodes: readonly NodeId[], end: End, form: "summed" | "byVersion"): Promise<void> {
    if (this.hasImports) await this.imported[form][end].load(this.reader, nodes);
  }

  /** The edges of definitions and unmatched runs with `node` at `end`. `byVersion` keeps runs with other versions apart. */
  objectEdgesAt(node: NodeId, end: End, form: "summed" | "byVersion"): readonly ObjectEdge[] {
    return this.imported[form][end].get(node);
  }

  loadSummaries(ids: readonly number[]): Promise<void> {
    return this.summaries.tables.load(this.reader, ids);
  }

  /** A table as it stands today. */
  summary(id: number): TableSummary {
    return found(this.summaries.tables.get(id)[0], id);
  }

  /** Histories are costly, so walks use summaries wherever those give the same answer. */
  async loadHistories(ids: readonly number[]): Promise<void> {
    await this.loadHistoriesFrom(new Map(ids.map((id) => [id, 0])));
  }

  /** Gives the tables of which less was loaded than is wanted now. */
  async loadHistoriesFrom(wanted: Starts): Promise<number[]> {
    const starts = new Map([...wanted].filter(([id, start]) => start < (this.histories.get(id)?.start ?? Infinity)));
    if (starts.size > 0) for (const table of await readHistories(this, starts)) this.histories.set(table.id, table);
    return [...starts.keys()];
  }

  history(id: number): GraphTable {
    return found(this.histories.get(id), id);
  }

  async loadHistory(id: number): Promise<GraphTable> {
    await this.loadHistories([id]);
    return this.history(id);
  }

  /** Half a history, for a question that wants more commits than edges. By table, oldest first. */
  readCommits(starts: Starts): Promise<Map<number, GraphCommit[]>> {
    return readCommits(this, starts);
  }

  /** The other half, with its mappings. */
  async readEdges(starts: Starts): Promise<Map<number, GraphEdge[]>> {
    const edgesOf = await readEdges(this, starts);
    await this.mappings.load(this.reader, edgesOf.values());
    return edgesOf;
  }

  loadMappings(edges: readonly LinkEdge[]): Promise<void> {
    return this.mappings.load(this.reader, [edges]);
  }

  /**
   * Null where the edge has no column lineage. Its target or its mappings must have been loaded. With `only`, just the flows
   * that have that column, or none, at that end. Edges with no expressions of their own share one list.
   */
  flows(edge: LinkEdge, only?: readonly [End, string]): readonly Flow[] | null {
    return this.mappings.flows(edge, only);
  }

  nameToday(tableId: number | null, version: number | null, column: string): string {
    return this.mappings.nameToday(tableId, version, column);
  }

  hasRenames(tableId: number | null): boolean {
    return this.renames.turns.has(tableId);
  }
}

function found<Table>(table: Table | undefined, id: number): Table {
  if (!table) throw new Error(`table ${id} is not in the registry`);
  return table;
}
