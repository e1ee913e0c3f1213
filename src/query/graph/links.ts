/** The graph with no versions: each link sums up the commits that had one edge. */
import { groupBy } from "../../model/collections.js";
import type { Hop } from "../../model/questions.js";
import {
  type Flow,
  type GraphCommit,
  type GraphEdge,
  type GraphStore,
  type GraphTable,
  type NodeId,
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
  const touching = (flows ?? []).filter((flow) =>
    end === "source" ? sameColumn(flow.source, column) : flow.target === null || sameColumn(flow.target, column),
  );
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

/**
 * A link has stopped when its own job has written the table without it for longer than it ever did before, or when others
 * have taken over and it is long overdue.
 */
export function statusOf({ table, edges, newest }: Pick<Link, "table" | "edges" | "newest">): Hop["status"] {
  const last = table.commitAt.get(newest.target_version);
  if (table.status !== "active" || !last) return "stopped";
  if (newest.evidence === "generated") return "current";
  const had = new Set(edges.map((edge) => edge.target_version));
  const loads = (commit: GraphCommit): boolean => !["none", "delete", "update", "restore"].includes(commit.effect);
  const later = table.commits.filter(
    (c) => c.version > last.version && loads(c) && (c.run_id === null || c.run_id !== last.run_id),
  );
  const explained = later.filter((commit) => commit.has_source);
  const sameJob = (commit: GraphCommit): boolean => commit.job_id === last.job_id && commit.has_source && loads(commit);
  // A stream's idle source is missing from batch after batch.
  if (newest.evidence === "stream" && later.every((commit) => commit.job_id === last.job_id)) return "current";

  let [longestPause, pause] = [0, 0];
  for (const commit of table.commits) {
    if (commit.version < (edges[0]?.target_version ?? 0) || commit.version > last.version) continue;
    pause = had.has(commit.version) ? 0 : pause + Number(sameJob(commit));
    longestPause = Math.max(longestPause, pause);
  }
  const rivals = explained.filter((commit) => sameJob(commit) || commit.effect === "overwrite");
  // With no job named, an append from elsewhere may be a second feed and not a successor.
  const unsure =
    last.job_id === null &&
    rivals.every((commit) => commit.effect !== "overwrite" && !readsSame(table, commit, newest));
  if (rivals.length > longestPause && !unsure) return "stopped";
  const first = table.commitAt.get(edges[0]?.target_version ?? 0) ?? last;
  const usualWait = (last.time - first.time) / (had.size - 1);
  if (had.size >= 3 && (explained.at(-1)?.time ?? 0) - last.time > 5 * usualWait) return "stopped";
  return rivals.length > longestPause || explained.length < later.length ? "unknown" : "current";
}

function readsSame(table: GraphTable, commit: GraphCommit, edge: GraphEdge): boolean {
  return table.edgesAt.get(commit.version)?.some((other) => sourceOf(other) === sourceOf(edge)) ?? false;
}
