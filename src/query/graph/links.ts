/** The graph with no versions: each link sums up the commits that had one edge. */
import { type Status, statusByJob, statusOf } from "../../lineage/link-status.js";
import { groupBy, unique } from "../../model/collections.js";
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
import type { End, LinkSummary } from "./summaries.js";

/** A null column is the whole table. */
export interface Point {
  readonly node: NodeId;
  readonly column: string | null;
}

export interface Link {
  readonly table: { readonly id: number; readonly name: string };
  readonly newest: GraphEdge;
  /** The one that made the newest edge. */
  readonly commit: { readonly time: number; readonly job_id: string | null; readonly operation: string | null };
  readonly commits: number;
  readonly status: Status;
  /** Where several jobs have made the link, the status of each. A walk must ask for this. */
  readonly jobs: ReadonlyMap<string | null, Status> | null;
  /** Null in a table's lineage, and in a column's where the edge has no column lineage. */
  readonly flow: Flow | null;
}

export function jobsOf({ jobs, commit, status }: Link): ReadonlyMap<string | null, Status> {
  return jobs ?? new Map([[commit.job_id, status]]);
}

export function pointKey({ node, column }: Point): string | number {
  return column === null && typeof node === "number" ? node : JSON.stringify([node, column?.toLowerCase()]);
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
  edge: GraphEdge,
  hasGaps: boolean,
  column: string | null,
  end: End,
): (Flow | null)[] {
  if (column === null) return edge.within_table ? [] : [null];
  const flows = store.flows(edge);
  const touching = (flows ?? [])
    .filter((flow) => (flow[end] === null ? true : sameColumn(flow[end], column)))
    .map((flow) => narrowed(flow, column, end));
  // What a table's own UPDATE tested, or a restore copied, leads nowhere new.
  if (edge.source_table_id === edge.target_table_id)
    return touching.filter((flow) => flow.target !== null && flow.target !== flow.source);
  return touching.length === 0 && (flows === null || hasGaps) ? [null] : touching;
}

export function historyOf(
  table: GraphTable,
  source: NodeId,
  edges: readonly GraphEdge[],
): Parameters<typeof statusOf>[0] {
  const readsSource = (version: number): boolean =>
    table.edgesAt.get(version)?.some((edge) => sourceOf(edge) === source) ?? false;
  return { table, edges, readsSource };
}

/** The links at one end of points. `load` comes first, with as many points at once as are known. */
export class LinkFinder {
  constructor(
    private readonly store: GraphStore,
    private readonly end: End,
    private readonly withJobs = false,
  ) {}

  async load(points: readonly Point[]): Promise<void> {
    const { store, end } = this;
    await store.loadLinks(
      points.map(({ node }) => node),
      end,
    );
    const [histories, mapped]: [number[], LinkSummary[]] = [[], []];
    for (const { node, column } of points) {
      for (const summary of store.summaries.linksAt(node, end)) {
        if (!this.tellsAll(summary, column)) histories.push(summary.target_table_id);
        else if (column !== null) mapped.push(summary);
      }
    }
    await store.load(histories);
    await store.loadMappings(mapped);
  }

  linksAt({ node, column }: Point): Link[] {
    const { store, end } = this;
    const summaries = store.summaries.linksAt(node, end);
    // The order of the links into a table is that of their first edges, so they all come from one place.
    if (end === "target" && !summaries.every((summary) => this.tellsAll(summary, column))) {
      const table = store.loaded(Number(node));
      return this.fromHistory(table, table.edges, column);
    }
    const links: Link[] = [];
    for (const summary of summaries) {
      if (this.tellsAll(summary, column)) {
        this.addSummed(links, summary, column);
      } else {
        const table = store.loaded(summary.target_table_id);
        const edges = table.edges.filter((edge) => sourceOf(edge) === node);
        links.push(...this.fromHistory(table, edges, column));
      }
    }
    return links;
  }

  /** Whether the summary gives what its edges would. */
  private tellsAll(summary: LinkSummary, column: string | null): boolean {
    const { store } = this;
    if (!store.isToday) return false;
    if (column === null && summary.source_table_id === summary.target_table_id) return true;
    if (summary.status === null || (this.withJobs && !summary.one_job)) return false;
    return (
      column === null ||
      (summary.one_mapping && !store.hasRenames(summary.source_table_id) && !store.hasRenames(summary.target_table_id))
    );
  }

  private addSummed(links: Link[], newest: LinkSummary, column: string | null): void {
    const table = { id: newest.target_table_id, name: newest.target_table };
    const flows = flowsOf(this.store, newest, newest.has_gaps, column, this.end);
    const distinct = flows.length > 1 ? new Map(flows.map((flow) => [flowKey(flow), flow])).values() : flows;
    for (const flow of distinct) {
      if (isLoop(newest, flow)) continue;
      const { commits, status } = newest;
      links.push({ table, newest, commit: newest, commits, status: status ?? "unknown", jobs: null, flow });
    }
  }

  private fromHistory(table: GraphTable, all: readonly GraphEdge[], column: string | null): Link[] {
    const steps = all.flatMap((edge) => {
      const hasGaps = table.commitAt.get(edge.target_version)?.has_gaps ?? false;
      return flowsOf(this.store, edge, hasGaps, column, this.end).map((flow) => ({ edge, flow }));
    });
    const groups = groupBy(steps, ({ edge, flow }) => JSON.stringify(sourceOf(edge)) + flowKey(flow));
    return [...groups.values()].flatMap((group): Link[] => {
      const last = group.at(-1);
      const commit = table.commitAt.get(last?.edge.target_version ?? -1);
      if (!last || !commit || isLoop(last.edge, last.flow)) return [];
      const edges = unique(group.map(({ edge }) => edge));
      const history = historyOf(table, sourceOf(last.edge), edges);
      const commits = unique(edges.map((edge) => edge.target_version)).length;
      const jobs = this.withJobs ? statusByJob(history) : null;
      return [{ table, newest: last.edge, commit, commits, status: statusOf(history), jobs, flow: last.flow }];
    });
  }
}

export function flowKey(flow: Flow | null): string {
  return flow === null ? "" : JSON.stringify([flow.source, flow.target, flow.transformation]);
}

function isLoop(edge: GraphEdge, flow: Flow | null): boolean {
  return flow === null && edge.source_table_id === edge.target_table_id;
}

/** The items of a queue that grows as it is read, each with its links. Those that wait are loaded together. */
export async function* withLinks<Item extends { readonly point: Point }>(
  finder: LinkFinder,
  queue: readonly Item[],
): AsyncGenerator<[Item, Link[]]> {
  for (let done = 0; done < queue.length; ) {
    const waiting = queue.slice(done);
    done = queue.length;
    await finder.load(waiting.map(({ point }) => point));
    for (const item of waiting) yield [item, finder.linksAt(item.point)];
  }
}
