/** The graph with no versions: each link sums up the commits that had one edge. */
import { groupBy } from "../../model/collections.js";
import {
  type Flow,
  type GraphEdge,
  type GraphStore,
  type GraphTable,
  type NodeId,
  narrowed,
  sameColumn,
  sourceOf,
} from "./store.js";

/** A null column is the whole table. */
export interface Point {
  readonly node: NodeId;
  readonly column: string | null;
}

export interface Link {
  readonly table: GraphTable;
  /** Oldest first, and never empty. */
  readonly edges: readonly GraphEdge[];
  readonly newest: GraphEdge;
  /** Null in a table's lineage, and in a column's where the edge has no column lineage. */
  readonly flow: Flow | null;
}

export function pointKey({ node, column }: Point): string {
  return JSON.stringify([node, column?.toLowerCase()]);
}

export function linkSource({ newest, flow }: Link): Point {
  return { node: sourceOf(newest), column: flow?.source ?? null };
}

export function linkTarget({ table, flow }: Link): Point {
  return { node: table.id, column: flow?.target ?? null };
}

/**
 * The ways in which an edge carries `column`, out of its source or into its target. `[null]` is the edge as a whole:
 * for a whole table, or where its columns are not all known.
 */
export function flowsOf(
  store: GraphStore,
  table: GraphTable,
  edge: GraphEdge,
  column: string | null,
  end: "source" | "target",
): (Flow | null)[] {
  if (column === null) return edge.within_table ? [] : [null];
  const flows = store.flows(edge);
  const touching = (flows ?? [])
    .filter((flow) => (flow[end] === null ? true : sameColumn(flow[end], column)))
    .map((flow) => narrowed(flow, column, end));
  // What a table's own UPDATE tested, or a restore copied, leads nowhere new.
  if (edge.source_table_id === table.id)
    return touching.filter((flow) => flow.target !== null && flow.target !== flow.source);
  return touching.length === 0 && (flows === null || table.commitAt.get(edge.target_version)?.has_gaps)
    ? [null]
    : touching;
}

function linksOf(
  store: GraphStore,
  table: GraphTable,
  edges: readonly GraphEdge[],
  column: string | null,
  end: "source" | "target",
): Link[] {
  const steps = edges.flatMap((edge) => flowsOf(store, table, edge, column, end).map((flow) => ({ edge, flow })));
  const groups = groupBy(steps, ({ edge, flow }) =>
    JSON.stringify([sourceOf(edge), flow?.source, flow?.target, flow?.transformation]),
  );
  return [...groups.values()].flatMap((group) => {
    const last = group.at(-1);
    const isLoop = last?.flow === null && last.edge.source_table_id === table.id;
    return last && !isLoop
      ? [{ table, edges: [...new Set(group.map(({ edge }) => edge))], newest: last.edge, flow: last.flow }]
      : [];
  });
}

export async function linksInto(store: GraphStore, { node, column }: Point): Promise<Link[]> {
  if (typeof node !== "number") return [];
  const table = await store.table(node);
  // A walk goes on to the sources, which are loaded together.
  await store.load(table.edges.flatMap((edge) => edge.source_table_id ?? []));
  return linksOf(store, table, table.edges, column, "target");
}

export async function linksOutOf(store: GraphStore, { node, column }: Point): Promise<Link[]> {
  const readers = await store.readersOf(node);
  return readers.flatMap((table) =>
    linksOf(
      store,
      table,
      table.edges.filter((edge) => sourceOf(edge) === node),
      column,
      "source",
    ),
  );
}
