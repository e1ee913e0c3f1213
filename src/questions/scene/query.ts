import type { Answer } from "../../core/answers.js";
import { unique } from "../../core/collections.js";
import { DeltaLineageError } from "../../core/errors.js";
import { counted } from "../../core/words.js";
import { describeGaps, unknownOrigins, unknownReaders } from "../../graph/blind-spots.js";
import { LineageGraph } from "../../graph/graph.js";
import { versionArgument } from "../../graph/lookup/arguments.js";
import { typedName } from "../../graph/lookup/find-object.js";
import { findSubject, type Subject } from "../../graph/lookup/subject.js";
import type { NodeId } from "../../graph/model.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { labelsOf } from "../labels/lookup.js";
import { unreadCaveats } from "../newer-versions.js";
import { timeText } from "../time-text.js";
import { UNDATED_DEFINITIONS } from "../trace/query.js";
import { lightPath } from "./column-path.js";
import { columnsThen, tablesThen } from "./details.js";
import { type Extent, extentOf, MOST_NODES } from "./extent.js";
import { type GraphSource, keyOf, nameOf } from "./graph-source.js";
import { TableGraph } from "./table-graph.js";
import type { NeighbourRow, Reach, Scene, SceneEdge, SceneNode, SceneRequest, Side } from "./types.js";
import { VersionGraph, type Way } from "./version-graph.js";
import { commitOf } from "./version-strip.js";

const MOST_EDGES = 400;

interface SceneContext extends Extent {
  readonly graph: LineageGraph;
  readonly subject: Subject;
  readonly source: GraphSource;
}

async function contextOf(reader: Reader, request: SceneRequest): Promise<SceneContext> {
  const today = await LineageGraph.open(reader);
  const found = await findSubject(
    today,
    request.subject + (request.version ? `@${versionArgument(request.version)}` : ""),
  );
  const subject = { ...found, column: null };
  const isFollowed = Boolean(request.follow) && subject.version !== null;
  const graph =
    isFollowed || subject.version === null ? today : await LineageGraph.open(reader, await timeOf(reader, subject));
  const source = isFollowed ? new VersionGraph(graph, subject) : new TableGraph(graph);
  return { graph, subject: found, source, ...(await extentOf(source, subject, request)) };
}

async function timeOf(reader: Reader, { node, name, version, writtenAt }: Subject): Promise<number | undefined> {
  if (typeof node === "string" || version === null) return writtenAt;
  const commit = await commitOf(reader, node, version);
  if (commit) return Date.parse(commit.committed_at);
  throw new DeltaLineageError(
    "unknown-version",
    `${name} v${version} is known only from a checkpoint, so its time is unknown.`,
    "Choose another version.",
  );
}

export async function scene(reader: Reader, request: SceneRequest): Promise<Scene> {
  const context = await contextOf(reader, request);
  const { graph, subject, source, graphNodes } = context;
  const { nodes, gaps } = await nodesOf(context, request);
  const all = await source.edgesAmong(new Set(graphNodes.keys()));
  const edges = all.length > MOST_EDGES ? nearestEdges(all, [...nodes.values()]) : [...all];
  const cuts = [
    ...(context.leftOut > 0 ? [counted(context.leftOut, "node")] : []),
    ...(all.length > edges.length ? [counted(all.length - edges.length, "edge")] : []),
  ];

  const start = await columnStart(context, request, nodes);
  const path = start && (await lightPath(graph, start, Boolean(request.direct), nodes, edges));
  const isFollowed = source instanceof VersionGraph;
  const isPartial = [...nodes.values()].some((node) => node.upstream.hidden + node.downstream.hidden > 0);
  return {
    nodes: [...nodes.values()],
    edges,
    at: graph.isToday ? null : timeText(graph.at),
    is_followed: isFollowed,
    column: start && path && { node: keyOf(start.node), name: path.name },
    left_out:
      cuts.length === 0
        ? null
        : `Left out: ${cuts.join(" and ")}. The graph holds ${MOST_NODES} nodes and ${MOST_EDGES} edges; collapse a branch, or centre on another table.`,
    caveats: unique([
      ...subject.caveats,
      ...(graph.isToday
        ? await unreadCaveats(
            reader,
            [...nodes.values()].flatMap(({ id }) => id ?? []),
          )
        : []),
      ...(start?.caveats ?? []),
      ...(path?.caveats ?? []),
      ...(isFollowed && start?.version === null ? ["This column's path is that of all versions."] : []),
      ...(isFollowed && isPartial ? ["More versions may be reached through the nodes that are not on the graph."] : []),
      ...(isFollowed ? source.caveats : [...gaps, ...(await unknownReaders(reader))]),
      ...graph.ambiguous.caveats([...nodes.keys()].flatMap((node) => [node, ...graph.ambiguous.namesOf(node)])),
      ...(graph.hasImports && !graph.isToday ? [UNDATED_DEFINITIONS] : []),
    ]),
  };
}

async function nodesOf(
  { graph, subject, source, graphNodes, expanded }: SceneContext,
  request: SceneRequest,
): Promise<{ nodes: Map<NodeId, SceneNode>; gaps: string[] }> {
  const ids = [...graphNodes.keys()].filter((node) => typeof node === "number");
  const [tables, labels] = await Promise.all([tablesThen(graph, ids), labelsOf(graph.reader)]);
  // Whether anything at all feeds a node does not depend on the version that is followed.
  const standing = source instanceof TableGraph ? source : new TableGraph(graph);
  await standing.load([...graphNodes.keys()]);
  const nodes = new Map<NodeId, SceneNode>();
  for (const [node, graphNode] of graphNodes) {
    const reach = (side: Side): Reach => {
      const all = source.neighbours(node, side);
      const hidden = all.filter((neighbour) => !graphNodes.has(neighbour.node)).length;
      return { total: all.length, hidden, is_expanded: expanded[side].has(node) };
    };
    const name = nameOf(graphNode);
    const table = tables.get(node);
    const runs = source instanceof VersionGraph ? source.runsAt(node) : null;
    const version = (node === subject.node ? subject.version : runs?.last) ?? table?.version ?? null;
    const hasSources = standing.neighbours(node, "upstream").length > 0;
    const hasGaps = table ? table.has_unsourced || table.has_unseen : !hasSources;
    const isOpen = request.open.includes(name.key);
    const columns = isOpen ? await columnsThen(graph, node, version) : [];
    nodes.set(node, {
      ...name,
      status: table?.status ?? "active",
      version,
      runs,
      ...labels(node),
      unknown_sources: hasGaps ? (hasSources ? "some" : "all") : null,
      upstream: reach("upstream"),
      downstream: reach("downstream"),
      is_open: isOpen,
      is_pinned: request.pin.includes(name.key),
      columns: columns.map(({ today, ...column }) => column),
      lit: [],
    });
  }
  const origins = [...nodes.values()].filter((node) => node.id === null && node.unknown_sources);
  return { nodes, gaps: [...describeGaps([...tables.values()]), ...unknownOrigins(origins.map(({ name }) => name))] };
}

/** Each node keeps the edge to its nearest neighbour, so that none floats. */
function nearestEdges(edges: readonly SceneEdge[], nodes: readonly SceneNode[]): SceneEdge[] {
  const order = new Map(nodes.map(({ key }, at) => [key, at]));
  const ends = ({ source, target }: SceneEdge): number[] => [order.get(source) ?? 0, order.get(target) ?? 0];
  const sorted = edges.toSorted((a, b) => Math.min(...ends(a)) - Math.min(...ends(b)));
  const needed = new Map(sorted.toReversed().map((edge) => [Math.max(...ends(edge)), edge]));
  return unique([...needed.values(), ...sorted]).slice(0, MOST_EDGES);
}

/** Null where no column is chosen, or its node has left the scene. */
async function columnStart(
  { graph, subject, source }: SceneContext,
  { column, of = keyOf(subject.node) }: SceneRequest,
  nodes: ReadonlyMap<NodeId, SceneNode>,
): Promise<(Subject & { column: string }) | null> {
  const node = [...nodes.values()].find(({ key }) => key === of);
  const wanted = column ?? subject.column;
  if (!node || wanted === null) return null;
  const version = node.version === null ? "" : `@v${node.version}`;
  const found = await findSubject(graph, `${node.id ?? typedName(node)}${version}`, wanted);
  // Only the subject has one version to follow.
  const isFollowed = source instanceof VersionGraph && found.node === subject.node;
  return { ...found, column: found.column ?? wanted, version: isFollowed ? subject.version : null };
}

/** The writes that one edge of a scene stands for. Null where the scene follows no version, so that all count. */
export async function wayOf(reader: Reader, request: SceneRequest, from: NodeId, to: NodeId): Promise<Way | null> {
  const context = await contextOf(reader, request);
  const { source, subject } = context;
  if (!(source instanceof VersionGraph)) return null;
  const commit =
    typeof subject.node === "number" && subject.version !== null
      ? await commitOf(reader, subject.node, subject.version)
      : null;
  const time = commit && Date.parse(commit.committed_at);
  const way = await source.way(from, to, time);
  if (way.writes.length > 0) return way;
  // Lineage within one table is met only on a column's path.
  const start = await columnStart(context, request, (await nodesOf(context, request)).nodes);
  return start && start.version !== null ? source.way(from, to, time, start) : way;
}

/** All of a node's neighbours on one side, which a fold stands for. */
export async function neighbours(
  reader: Reader,
  request: SceneRequest,
  { node, side, filter = "" }: { node: string; side: Side; filter?: string },
): Promise<Answer<NeighbourRow>> {
  const { source, graphNodes } = await contextOf(reader, request);
  const labels = await labelsOf(reader);
  const hub = [...graphNodes.keys()].find((each) => keyOf(each) === node);
  const rows = (hub === undefined ? [] : source.neighbours(hub, side)).map((graphNode) => ({
    ...nameOf(graphNode),
    owner: labels(graphNode.node).owner,
    is_shown: graphNodes.has(graphNode.node),
  }));
  const wanted = filter.trim().toLowerCase();
  const matches = ({ name, owner }: NeighbourRow): boolean => `${name}\n${owner ?? ""}`.toLowerCase().includes(wanted);
  return { rows: rows.filter(matches), caveats: [] };
}
