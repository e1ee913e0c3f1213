import { getOrAdd, groupBy, unique } from "../../core/collections.js";
import { isoTime } from "../../core/time.js";
import { LineageGraph } from "../../graph/graph.js";
import { timeArgument } from "../../graph/lookup/arguments.js";
import { findSubject, requireTable, type Subject } from "../../graph/lookup/subject.js";
import type { GraphCommit, NodeId, Step } from "../../graph/model.js";
import { Pace, type Pausable } from "../../graph/pace.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { unreadCaveats } from "../newer-versions.js";
import { walk } from "../trace/query.js";
import { codeChanges, schemaChanges } from "./code-changes.js";
import { type Finding, type UpstreamTable, WEEK } from "./model.js";
import { type RankedTable, ranked } from "./ranking.js";
import { readTables, readUpstream } from "./read-upstream.js";
import { symptomsIn } from "./symptoms.js";
import { BLAME_DEPTH, type BlameOptions, type Suspect, type Suspects } from "./types.js";
import { tablesWithUncheckedValues, type Unchecked, uncheckedCaveats, uncheckedIn } from "./unchecked.js";
import { restores, strangers } from "./writers.js";

type Table = UpstreamTable & RankedTable;
type Found = Finding & { readonly table: Table; readonly commit: GraphCommit };

const TIME_OF = `
  SELECT epoch_ms(arg_max(committed_at, version)) AS time FROM _derived.commits WHERE table_id = $id AND version <= $version`;

/** What changed upstream of a table or column. Likely causes come first, each followed by its echoes. */
export async function blame(reader: Reader, text: string, options: BlameOptions): Promise<Suspects> {
  const graph = await LineageGraph.open(reader);
  const subject = await findSubject(graph, text, options.column);
  const until = await endOfPeriod(reader, subject);
  const given = options.since === undefined ? null : timeArgument(options.since);
  const { steps, caveats } = await walk(graph, { ...subject, version: null }, "upstream", {
    depth: options.depth ?? BLAME_DEPTH,
  });
  const reached = reachedTables(subject, steps);
  if (reached.size === 0) requireTable(subject);
  const known = await readTables(graph, [...reached.keys()]);
  // A view or report is as new as the newest of its tables.
  const newest = known
    .filter(({ id }) => typeof subject.node !== "number" || id === subject.node)
    .reduce((most, table) => Math.max(most, table.newest ?? 0), 0);
  const since = given ?? Math.min(until, newest) - WEEK;
  const wanted = known.flatMap((row) => {
    const place = reached.get(row.id);
    return place ? [{ ...row, ...place }] : [];
  });
  const tables = (await readUpstream(graph, wanted, { since, until }))
    .map((table) => ({ ...table, writes: table.commits.filter(({ effect }) => effect !== "none") }))
    .sort((a, b) => a.distance - b.distance || a.id - b.id);

  const { sourcesOf, feedersOf } = linksAmong(tables, steps);
  const found: Found[][] = [];
  const pace = new Pace(reader, 1);
  const unchecked: Unchecked[] = [];
  for (const table of tables) {
    found.push(await pace.run(findingsIn(graph, table, sourcesOf(table))));
    if (pace.isDue()) await pace.pause();
    unchecked.push(...uncheckedIn(table));
  }
  const period = options.since === undefined ? [`This covers the time since ${isoTime(since)}.`] : [];
  const unread = subject.version === null ? await unreadCaveats(reader, [...reached.keys()]) : [];
  const unwatched = steps.some(({ link }) => link.newest.target_table_id === null)
    ? ["Only the commits of crawled tables are compared, and not views, reports or other systems' tables."]
    : [];
  return {
    rows: ranked(found.flat(), feedersOf, since).map(({ finding, cause }) => suspectOf(finding, cause)),
    caveats: [...subject.caveats, ...period, ...unread, ...uncheckedCaveats(unchecked), ...unwatched, ...caveats],
    unchecked: tablesWithUncheckedValues(unchecked),
  };
}

async function endOfPeriod(reader: Reader, { node, version, writtenAt }: Subject): Promise<number> {
  if (version === null) return Infinity;
  if (typeof node !== "number") return writtenAt ?? Infinity;
  const [row] = await reader.all<{ time: number | null }>(TIME_OF, { id: node, version });
  return row?.time ?? 0;
}

function reachedTables(
  subject: Subject,
  steps: readonly Step[],
): Map<number, { distance: number; columns: Set<string | null> }> {
  const reached = new Map<number, { distance: number; columns: Set<string | null> }>();
  for (const { to, distance } of [{ to: subject, distance: 0 }, ...steps]) {
    if (typeof to.node === "number")
      getOrAdd(reached, to.node, () => ({ distance, columns: new Set<string | null>() })).columns.add(to.column);
  }
  return reached;
}

/** With those of the week before the period, one of which may be the cause of a later one. */
function* findingsIn(graph: LineageGraph, table: Table, sources: readonly Table[]): Pausable<Found[]> {
  const commitAt = new Map(table.commits.map((commit) => [commit.version, commit]));
  return [
    ...(yield* codeChanges(graph, table)),
    ...schemaChanges(graph, table),
    ...restores(table),
    ...strangers(table),
    ...(yield* symptomsIn(table, sources)),
  ].flatMap((finding) => {
    const commit = commitAt.get(finding.version);
    return commit && (finding.to ?? commit.time) >= table.since - WEEK ? [{ ...finding, table, commit }] : [];
  });
}

/** A table's sources are read directly. Its feeders are at any distance, through views too. */
function linksAmong(
  tables: readonly Table[],
  steps: readonly Step[],
): Record<"sourcesOf" | "feedersOf", (table: Table) => readonly Table[]> {
  const stepsFrom = groupBy(steps, ({ from }) => from.node);
  const byId = new Map<NodeId, Table>(tables.map((table) => [table.id, table]));
  const nodesBefore = (node: NodeId): NodeId[] => (stepsFrom.get(node) ?? []).map(({ to }) => to.node);
  const others = (table: Table, nodes: Iterable<NodeId>): Table[] =>
    unique(nodes).flatMap((node) => (node === table.id ? [] : (byId.get(node) ?? [])));
  const feeders = new Map<Table, Table[]>();
  return {
    sourcesOf: (table) => others(table, nodesBefore(table.id)),
    feedersOf: (table) =>
      getOrAdd(feeders, table, () => {
        const nodes = new Set<NodeId>([table.id]);
        for (const node of nodes) for (const before of nodesBefore(node)) nodes.add(before);
        return others(table, nodes);
      }),
  };
}

function suspectOf({ table, commit, finding, detail, score }: Found, cause: Found | null): Suspect {
  return {
    distance: table.distance,
    table_id: table.id,
    table_name: table.name,
    version: commit.version,
    committed_at: isoTime(commit.time),
    user_name: commit.user_name,
    user_source: commit.user_source,
    job_id: commit.job_id,
    finding,
    detail,
    score,
    echo_of: cause && `${cause.table.name}@v${cause.version}`,
  };
}
