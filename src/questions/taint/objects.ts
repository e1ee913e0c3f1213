/** Carries bad data through what has no commits: views, reports and other systems' tables. There it goes by time. */
import { getOrAdd } from "../../core/collections.js";
import { isStored, type ObjectType } from "../../core/object-types.js";
import type { Range } from "../../core/ranges.js";
import type { LineageGraph } from "../../graph/graph.js";
import {
  type GraphCommit,
  type GraphTable,
  isStanding,
  type LinkEdge,
  type NodeId,
  type ObjectEdge,
  sourceOf,
} from "../../graph/model.js";
import { CLOCK_SLACK_MS } from "../../lineage/run-commits.js";
import { CLEAN, LIKELY, POSSIBLE, type TaintedRead, worst } from "./levels.js";
import { carrierIn, edgeRead, levelIn, type Tainted } from "./reads.js";

const NEVER = Number.POSITIVE_INFINITY;

export interface TaintedObject {
  readonly name: string;
  readonly type: ObjectType;
  taintedRead: TaintedRead;
  /** The affected nodes that it got the data from. */
  readonly sources: Set<NodeId>;
  /** The affected tables that it shows as they stand, and the most that it passes on of each. */
  readonly shows: Map<number, number>;
  /** From when it keeps a copy, and from which version if every run states one. No record shows such a copy being repaired. */
  keptSince: number;
  keptFrom: number | null;
  /** The ambiguous names by which it may have got the data. */
  readonly names: Set<string>;
}

/** Marks the columns of `target` that an edge reaches at `level`, and gives the most that it passes on. */
export type Pass = (target: NodeId, edge: LinkEdge, hasGaps: boolean, level: number) => number;

export class ObjectTaint {
  readonly objects = new Map<string, TaintedObject>();
  /** By crawled table: the scripts, tasks and unmatched runs that write it from something affected. */
  private readonly into = new Map<number, Set<ObjectEdge>>();

  constructor(
    private readonly graph: LineageGraph,
    private readonly tables: ReadonlyMap<number, Tainted>,
    private readonly pass: Pass,
  ) {}

  async load(nodes: readonly NodeId[]): Promise<void> {
    await this.graph.loadObjectEdges(nodes, "source", "byVersion");
    await this.graph.loadMappings(nodes.flatMap((node) => this.graph.objectEdgesAt(node, "source", "byVersion")));
  }

  /** Passes on what a loaded node holds, and gives the nodes that may have gained from it. */
  spreadFrom(node: NodeId): NodeId[] {
    const targets = this.graph.objectEdgesAt(node, "source", "byVersion").flatMap((edge): NodeId[] => {
      const { target_table_id: id } = edge;
      if (id === null) return this.reach(edge) ? [edge.target_table] : [];
      getOrAdd(this.into, id, () => new Set()).add(edge);
      return [id];
    });
    return typeof node === "number" && this.tables.has(node) ? [...targets, ...this.reachNames(node)] : targets;
  }

  /** An ambiguous name is followed like a view that possibly shows each of its tables. */
  private reachNames(id: number): string[] {
    const names = this.graph.ambiguous.namesOf(id);
    for (const name of names) {
      const object = this.objectCalled(name, "table");
      object.taintedRead = worst(object.taintedRead, {
        level: POSSIBLE,
        reason: this.graph.ambiguous.reason([name]) ?? "",
      });
      object.shows.set(id, Math.max(POSSIBLE, object.shows.get(id) ?? CLEAN));
      object.sources.add(id);
      object.names.add(name);
    }
    return names;
  }

  /** Adds to a reason the ambiguous names that make it only possible. */
  private explained(reason: string, level: number, from: TaintedObject | undefined): string {
    const why = level === POSSIBLE && from ? this.graph.ambiguous.reason([...from.names]) : null;
    return why === null ? reason : `${reason}; ${why}`;
  }

  private objectCalled(name: string, type: ObjectType): TaintedObject {
    return getOrAdd(this.objects, name, () => ({
      name,
      type,
      taintedRead: worst(),
      sources: new Set<NodeId>(),
      shows: new Map<number, number>(),
      keptSince: NEVER,
      keptFrom: NEVER,
      names: new Set<string>(),
    }));
  }

  /** What a read between two times takes from an object. A view's tables are read at inferred versions. */
  read(name: string, [since, until]: Range, version: number | null = null): TaintedRead {
    const object = this.objects.get(name);
    if (!object) return worst();
    const isKept =
      version !== null && object.keptFrom !== null ? version >= object.keptFrom : until >= object.keptSince;
    const shown = [...object.shows].flatMap(([id, most]): TaintedRead[] => {
      const source = this.tables.get(id);
      if (!source) return [];
      const { timeline, latest } = source.table;
      const known = timeline.lastKnownAt(until);
      const newest = timeline.versionAt(until);
      const last =
        newest === null ? Math.min(latest, (known ?? -1) + 1) : Math.max(newest, timeline.newestDatedBy(until) ?? 0);
      if (known === null && source.table.commitAt.has(0) && timeline.newestDatedBy(until + CLOCK_SLACK_MS) === null)
        return [];
      const first = Math.min(last, timeline.lastVisibleAt(since) ?? 0);
      const likely = newest === null || until === NEVER ? CLEAN : Math.min(LIKELY, levelIn(source, [last, last]));
      const level = Math.min(most, Math.max(likely, Math.min(POSSIBLE, levelIn(source, [first, last]))));
      const versions = likely === level || first === last ? `v${last}` : `v${first} to v${last}`;
      const showed = object.names.size > 0 && level === POSSIBLE ? "may have shown" : "showed";
      const reason = this.explained(
        `read ${name}, which ${showed} ${source.table.name} ${versions} (inferred)`,
        level,
        object,
      );
      return [{ level, reason, carrier: carrierIn(source, [first, last], level) }];
    });
    return worst(...shown, ...(isKept ? [{ level: POSSIBLE, reason: `read ${name}, which may have held it` }] : []));
  }

  /** The affected nodes that imports say a table is written from. */
  sourcesOf(tableId: number): NodeId[] {
    return [...(this.into.get(tableId) ?? [])].map(sourceOf);
  }

  /** The tables among these nodes, and those that the objects among them got the data from. */
  tablesBehind(nodes: readonly NodeId[]): number[] {
    const found = new Set(nodes);
    for (const node of found) {
      if (typeof node === "string") for (const source of this.objects.get(node)?.sources ?? []) found.add(source);
    }
    return [...found].filter((node) => typeof node === "number");
  }

  /**
   * What a run that has no commit may have left in its table: in the version that it states, or else in the first write from
   * its time on. A null commit stands for those in `period` that no crawl saw.
   */
  unmatched(table: GraphTable, commit: GraphCommit | null, [since, until]: Range): TaintedRead {
    const edges = this.into.get(table.id);
    if (!edges) return worst();
    let previous = commit && table.commitAt.get(commit.version - 1);
    while (previous?.effect === "none" && table.commitAt.has(previous.version - 1))
      previous = table.commitAt.get(previous.version - 1);
    const runs = [...edges].filter((edge) => {
      if (!edge.is_run) return false;
      const { target_version: version, first_time: first, time } = edge;
      if (version !== null) {
        const before = table.timeline.timeAtOrBefore(version) ?? 0;
        return commit === null && version <= table.latest && since <= before && before <= until;
      }
      if (first === null || time === null) return commit !== null && commit.time >= this.badSince(sourceOf(edge));
      // A full overwrite that says what it read has replaced whatever the run wrote before it.
      if (commit?.effect === "overwrite" && commit.has_source) return false;
      return first <= until && time > (previous?.time ?? since);
    });
    return this.unmatchedRuns(table.id, runs);
  }

  /** The crawled tables that an affected run wrote after their newest known write. */
  *beyondCrawl(): Generator<[GraphTable, TaintedRead]> {
    for (const [id, edges] of this.into) {
      const table = this.graph.history(id);
      const newest = table.commits.findLast(({ effect }) => effect !== "none")?.time ?? 0;
      const late = [...edges].filter(
        ({ is_run, target_version: version, time }) =>
          is_run && (version === null ? (time ?? NEVER) > newest : version > table.latest),
      );
      const taintedRead = this.unmatchedRuns(id, late);
      if (taintedRead.level > CLEAN) yield [table, taintedRead];
    }
  }

  private unmatchedRuns(tableId: number, edges: readonly ObjectEdge[]): TaintedRead {
    return edges.reduce((most, edge) => {
      const { level, reason } = this.byRun(edge);
      const passed = this.pass(tableId, edge, edge.has_gaps, Math.min(POSSIBLE, level));
      return worst(most, { level: passed, reason: `a run that matches no commit ${reason}` });
    }, worst());
  }

  private byRun(edge: ObjectEdge): TaintedRead {
    const source = sourceOf(edge);
    const until = edge.time ?? NEVER;
    if (typeof source === "number") {
      const table = this.tables.get(source);
      return table ? edgeRead(table, edge, until) : worst();
    }
    // Only a run's end is on its edges, so one that kept the data may have read it at any time before.
    const since = isStored(edge.target_type) ? 0 : (edge.first_time ?? 0);
    return this.read(source, [since, until], edge.source_version);
  }

  /** The first time at which a node may have shown the data. */
  private badSince(node: NodeId): number {
    if (typeof node === "string") {
      const { keptSince = NEVER, shows } = this.objects.get(node) ?? {};
      return Math.min(keptSince, ...[...(shows?.keys() ?? [])].map((id) => this.badSince(id)));
    }
    const { table, runs } = this.tables.get(node) ?? {};
    return table && runs?.[0] ? (table.timeline.timeAtOrBefore(runs[0].from) ?? 0) : NEVER;
  }

  /** Tells whether the edge's target gained anything that it passes on. */
  private reach(edge: ObjectEdge): boolean {
    const { target_table: name, target_type: type } = edge;
    const source = sourceOf(edge);
    const from = typeof source === "string" ? this.objects.get(source) : undefined;
    const table = typeof source === "number" ? this.tables.get(source) : undefined;
    const isLive = isStanding(edge) && !isStored(type);
    const held = table ? levelIn(table, [0, NEVER]) : (from?.taintedRead.level ?? CLEAN);
    const { level: offered, reason } = isStanding(edge)
      ? {
          level: Math.min(held, isLive ? LIKELY : POSSIBLE),
          reason: this.explained(
            `${isLive ? "reads" : "is loaded from"} ${edge.source_table} (${edge.evidence})`,
            held,
            from,
          ),
        }
      : this.byRun(edge);
    const level = this.pass(name, edge, edge.has_gaps, offered);
    if (level === CLEAN) return false;

    const object = this.objectCalled(name, type);
    for (const each of from?.names ?? []) object.names.add(each);
    const summary = (): string => [object.taintedRead.level, ...object.shows, object.keptSince, object.keptFrom].join();
    const before = summary();
    object.sources.add(source);
    object.taintedRead = worst(object.taintedRead, { level, reason });
    if (isLive) {
      for (const [id, most] of table ? [[table.table.id, level] as const] : (from?.shows ?? []))
        object.shows.set(id, Math.max(object.shows.get(id) ?? CLEAN, Math.min(most, level)));
      object.keptSince = Math.min(object.keptSince, from?.keptSince ?? NEVER);
      object.keptFrom = null;
    } else {
      const ended = isStanding(edge) ? 0 : (edge.first_time ?? 0) - CLOCK_SLACK_MS;
      object.keptSince = Math.min(object.keptSince, Math.max(ended, this.badSince(source)));
      object.keptFrom =
        edge.target_version === null || object.keptFrom === null
          ? null
          : Math.min(object.keptFrom, edge.target_version);
    }
    return summary() !== before;
  }
}
