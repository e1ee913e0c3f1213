/** The steps from one version: the writes whose data it holds, and the writes that read its data. */
import { getOrAdd } from "../../model/collections.js";
import { inRanges, mergeRanges, type Range } from "../../model/ranges.js";
import { fullOverwrites } from "./files.js";
import { flowsOf, type Link, type Point, pointKey } from "./links.js";
import type { GraphEdge, GraphStore, GraphTable } from "./store.js";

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

interface Candidate {
  readonly table: GraphTable;
  readonly edge: GraphEdge;
  readonly range: Range | null;
}

export class VersionWalk {
  private readonly resets = new Map<number, Promise<number[]>>();
  private readonly crossed = new Map<number, Range[]>();
  /** The edges that no point has led along yet, by table and column, so that each is taken once. */
  private readonly waiting = new Map<string, Candidate[]>();

  constructor(private readonly store: GraphStore) {}

  /** Whether the walk went through this commit's data. */
  hasCrossed(tableId: number, version: number): boolean {
    return inRanges(this.crossed.get(tableId) ?? [], version);
  }

  async into(point: VersionPoint): Promise<Link[]> {
    const { node, column, writes, holding } = point;
    if (typeof node !== "number") return [];
    const table = await this.store.table(node);
    const from = holding ? ((await this.resetsOf(table)).findLast((version) => version <= writes[0]) ?? 0) : writes[0];
    this.crossed.set(node, mergeRanges([...(this.crossed.get(node) ?? []), [from, writes[1]]]));
    const taken = this.take(
      point,
      () => table.edges.map((edge) => ({ table, edge, range: null })),
      ({ edge }) => from <= edge.target_version && edge.target_version <= writes[1],
    );
    await this.store.load(taken.flatMap(({ edge }) => edge.source_table_id ?? []));
    return taken.flatMap(({ edge }) => this.linksOf(table, edge, column, "target"));
  }

  async outOf(point: VersionPoint): Promise<Link[]> {
    const { node, column } = point;
    if (typeof node !== "number") return [];
    const [source, readers] = [await this.store.table(node), await this.store.readersOf(node)];
    const [written] = point.writes;
    const next = (await this.resetsOf(source)).find((version) => version > written) ?? Number.POSITIVE_INFINITY;
    const writtenAt = source.timeline.timeAtOrBefore(written) ?? 0;
    const all = (): Candidate[] =>
      readers.flatMap((table) =>
        table.edges
          .filter((edge) => edge.source_table_id === node)
          .map((edge) => ({ table, edge, range: readRange(edge) })),
      );
    const reads = ({ table, edge, range }: Candidate): boolean =>
      range === null
        ? (table.commitAt.get(edge.target_version)?.time ?? 0) >= writtenAt
        : range[1] >= written && range[0] < (edge.changes_from_version === null ? next : written + 1);
    return this.take(point, all, reads).flatMap(({ table, edge }) => this.linksOf(table, edge, column, "source"));
  }

  private take(point: Point, all: () => Candidate[], wanted: (candidate: Candidate) => boolean): Candidate[] {
    const waiting = getOrAdd(this.waiting, pointKey(point), all);
    const taken = waiting.filter(wanted);
    if (taken.length > 0)
      this.waiting.set(
        pointKey(point),
        waiting.filter((candidate) => !wanted(candidate)),
      );
    return taken;
  }

  private linksOf(table: GraphTable, edge: GraphEdge, column: string | null, end: "source" | "target"): Link[] {
    const link = { table, edges: [edge], newest: edge };
    // A table that is rebuilt from itself, or restored, holds what the version that it read held.
    const carriesOver =
      edge.source_table_id === table.id &&
      (edge.evidence === "restore" ||
        (edge.evidence !== "generated" && table.commitAt.get(edge.target_version)?.effect === "overwrite"));
    const flows = flowsOf(this.store, table, edge, column, end);
    if (!carriesOver || (column === null && flows.length > 0)) return flows.map((flow) => ({ ...link, flow }));
    const kept =
      column === null
        ? null
        : { source: column, target: column, kind: "direct", transformation: "identity", expression: column };
    return [...flows, kept].map((flow) => ({ ...link, flow }));
  }

  /** The commits after which a table holds nothing from before, other than through an edge. */
  private resetsOf(table: GraphTable): Promise<number[]> {
    return getOrAdd(this.resets, table.id, async () => {
      const restores = table.commits.filter(
        ({ effect, operation }) => effect === "restore" || operation === "TRUNCATE",
      );
      return [...(await fullOverwrites(this.store.reader, table)), ...restores.map(({ version }) => version)].sort(
        (a, b) => a - b,
      );
    });
  }
}
