/** Carries bad data from table to table until nothing changes. */
import { unique } from "../../core/collections.js";
import type { Range } from "../../core/ranges.js";
import type { LineageGraph } from "../../graph/graph.js";
import { begunAt, type GraphCommit, type GraphTable, type NodeId, sourceOf } from "../../graph/model.js";
import { Pace } from "../../graph/pace.js";
import { EVERY_COLUMN, TaintedColumns } from "./columns.js";
import { type ReplayFiles, replayFiles } from "./files.js";
import { TaintHistory } from "./history.js";
import { CERTAIN, CLEAN, POSSIBLE, type TaintedRead, worst } from "./levels.js";
import { ObjectTaint, type Pass } from "./objects.js";
import { edgeRead, levelIn, type Run, type Tainted } from "./reads.js";
import { replayTaint, type VersionTaint } from "./replay.js";

export interface Incident {
  /** Versions by table. */
  readonly bad: ReadonlyMap<number, ReadonlySet<number>>;
  readonly fixed: ReadonlyMap<number, ReadonlySet<number>>;
  /** Only this column of the bad versions is wrong. */
  readonly column: string | null;
}

export interface Spread {
  readonly tables: Map<number, Tainted>;
  /** Null where there are no imports and no ambiguous names. */
  readonly objects: ObjectTaint | null;
  readonly files: ReadonlyMap<number, ReplayFiles>;
}

export async function spreadTaint(graph: LineageGraph, incident: Incident): Promise<Spread> {
  const tainted = new Map<number, Tainted>();
  const files = new Map<number, ReplayFiles>();
  const queue = new Set<NodeId>(incident.bad.keys());
  // An object has no replay that would notice its new column.
  const columns = new TaintedColumns(graph, (node) => typeof node === "string" && queue.add(node));
  for (const id of queue) columns.raise(id, incident.column ?? EVERY_COLUMN, CERTAIN);
  const history = await TaintHistory.open(graph, tainted, incident.bad);
  const pace = new Pace(graph.reader);

  const pass: Pass = (target, edge, hasGaps, level) =>
    incident.column === null || level === CLEAN ? level : columns.pass(target, edge, hasGaps, level);
  const objects = graph.hasImports || !graph.ambiguous.isEmpty ? new ObjectTaint(graph, tainted, pass) : null;

  const taintedReadOf = (
    table: GraphTable,
    sources: readonly NodeId[],
    commit: GraphCommit | null,
    period: Range,
  ): TaintedRead => {
    const unmatched = objects?.unmatched(table, commit, period) ?? worst();
    if (commit === null || !commit.has_source) {
      const taintedRead = unrecordedRead({ tables: tainted, objects }, sources, commit, period);
      if (taintedRead.level > CLEAN) columns.raise(table.id, EVERY_COLUMN, POSSIBLE);
      return worst(unmatched, taintedRead);
    }
    const taintedReads = (table.edgesAt.get(commit.version) ?? []).flatMap((edge) => {
      const node = sourceOf(edge);
      const source = typeof node === "string" || node === table.id ? undefined : tainted.get(node);
      const taintedRead =
        typeof node === "string"
          ? objects?.read(node, [begunAt(table, commit), commit.time], edge.source_version)
          : source && edgeRead(source, edge, commit.time);
      return taintedRead ? [{ ...taintedRead, level: pass(table.id, edge, commit.has_gaps, taintedRead.level) }] : [];
    });
    return worst(...taintedReads, unmatched);
  };

  /** Tells whether the table holds more than was known. */
  const replay = async (table: GraphTable, tableFiles: ReplayFiles): Promise<boolean> => {
    const { id } = table;
    const summary = (): string =>
      JSON.stringify([
        Array.from(tainted.get(id)?.versions.values() ?? [], (v) => v.level * 16 + v.added * 4 + v.removed),
        [...(tainted.get(id)?.partitions ?? [])],
        columns.of(id),
      ]);
    const before = summary();
    const sources = sourcesOf(graph, objects, id);
    const { versions, partitions } = await replayTaint({
      table,
      pace,
      ...tableFiles,
      bad: incident.bad.get(id) ?? new Set(),
      fixed: incident.fixed.get(id) ?? new Set(),
      copiesRows: (edge) => graph.flows(edge)?.some((flow) => flow.target !== null) ?? true,
      taintedRead: (commit, period) => taintedReadOf(table, sources, commit, period),
    });
    // A generated or updated column takes what the table's other columns hold.
    for (const edge of table.edges) {
      if (edge.within_table) pass(id, edge, false, versions.get(edge.target_version)?.level ?? CLEAN);
    }
    const runs = runsOf(versions);
    if (runs.length > 0) tainted.set(id, { table, versions, partitions, runs });
    return summary() !== before;
  };

  // All that wait are loaded together, so that the queries go by the depth of the graph and not by its size.
  while (queue.size > 0) {
    const waiting = [...queue];
    const tables = waiting.filter((node) => typeof node === "number");
    const ids = unique([...(await history.load(tables)), ...tables.filter((id) => !files.has(id))]);
    await Promise.all([graph.loadLinkEnds(tables, "target"), graph.loadLinkEnds(waiting, "source")]);
    await objects?.load(waiting);
    for (const [id, loaded] of await replayFiles(
      graph.reader,
      ids.map((each) => graph.history(each)),
    ))
      files.set(id, loaded);
    for (const node of waiting) {
      if (pace.isDue()) await pace.pause();
      const tableFiles = typeof node === "number" && files.get(node);
      // A source that has just been affected may call for more of its history, so it waits for the next round.
      if (tableFiles && !history.covers(node, sourcesOf(graph, objects, node))) continue;
      queue.delete(node);
      if (tableFiles && !(await replay(graph.history(node), tableFiles))) continue;
      for (const { target_table_id: id } of graph.linkEndsAt(node, "source")) {
        // A replay has followed all that the table takes from itself, but for its columns.
        if (id !== node || incident.column !== null) queue.add(id);
        if (typeof node === "string") history.needsAll(id);
      }
      for (const target of objects?.spreadFrom(node) ?? []) queue.add(target);
    }
  }
  return { tables: tainted, objects, files };
}

/** All that a table has read, itself aside, in the order that it first did. */
export function sourcesOf(graph: LineageGraph, objects: ObjectTaint | null, id: number): NodeId[] {
  const read = graph.linkEndsAt(id, "target").map(sourceOf);
  return unique([...read, ...(objects?.sourcesOf(id) ?? [])]).filter((node) => node !== id);
}

function runsOf(versions: ReadonlyMap<number, VersionTaint>): Run[] {
  const runs: Run[] = [];
  for (const [version, { level, reason, carrier }] of versions) {
    const last = runs.at(-1);
    if (last?.level === level) last.to = version;
    else runs.push({ level, reason: reason || "what an earlier write left", carrier, from: version, to: version });
  }
  return runs.filter((run) => run.level > CLEAN);
}

/** A write that does not say what it read may have read what the table's other writes do. */
function unrecordedRead(
  { tables, objects }: Omit<Spread, "files">,
  sources: readonly NodeId[],
  commit: GraphCommit | null,
  [since, until]: Range,
): TaintedRead {
  const held = (node: NodeId): boolean => {
    if (typeof node === "string") return (objects?.read(node, [since, until]).level ?? CLEAN) > CLEAN;
    const source = tables.get(node);
    const newest = source?.table.timeline.lastKnownAt(until) ?? null;
    return (
      source !== undefined &&
      newest !== null &&
      levelIn(source, [source.table.timeline.lastKnownAt(since) ?? 0, newest]) > CLEAN
    );
  };
  const source = commit?.effect === "delete" ? undefined : sources.find(held);
  if (source === undefined) return worst();
  const name = typeof source === "string" ? source : tables.get(source)?.table.name;
  return { level: POSSIBLE, reason: `a write with no recorded source, in a table that reads ${name}` };
}
