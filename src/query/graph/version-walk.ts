/** The steps from one version: the writes whose data it holds, and the writes that read its data. */
import { getOrAdd } from "../../model/collections.js";
import type { Range } from "../../model/ranges.js";
import { fullOverwrites } from "./files.js";
import { flowsOf, type Link, type Point } from "./links.js";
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

export class VersionWalk {
  private readonly resets = new Map<number, Promise<number[]>>();
  /** Commits whose data was walked through, by table, for the caveat on those with no recorded source. */
  readonly crossed = new Map<number, Set<number>>();

  constructor(private readonly store: GraphStore) {}

  async into({ node, column, writes, holding }: VersionPoint): Promise<Link[]> {
    if (typeof node !== "number") return [];
    const table = await this.store.table(node);
    const from = holding ? ((await this.resetsOf(table)).findLast((version) => version <= writes[0]) ?? 0) : writes[0];
    const crossed = getOrAdd(this.crossed, node, () => new Set());
    for (const { version } of table.commits) if (from <= version && version <= writes[1]) crossed.add(version);
    const edges = table.edges.filter(({ target_version }) => from <= target_version && target_version <= writes[1]);
    return edges.flatMap((edge) => this.linksOf(table, edge, column, "target"));
  }

  async outOf({ node, column, writes }: VersionPoint): Promise<Link[]> {
    if (typeof node !== "number") return [];
    const source = await this.store.table(node);
    const [written] = writes;
    const next = (await this.resetsOf(source)).find((version) => version > written) ?? Number.POSITIVE_INFINITY;
    const reads = (table: GraphTable, edge: GraphEdge): boolean => {
      const range = readRange(edge);
      if (range === null)
        return (table.commitAt.get(edge.target_version)?.time ?? 0) >= (source.timeline.timeAtOrBefore(written) ?? 0);
      return range[1] >= written && range[0] < (edge.changes_from_version === null ? next : written + 1);
    };
    return (await this.store.readersOf(node)).flatMap((table) =>
      table.edges
        .filter((edge) => edge.source_table_id === node && reads(table, edge))
        .flatMap((edge) => this.linksOf(table, edge, column, "source")),
    );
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
