/** Lights a column's path among the nodes of a scene. */
import { certaintyOf, leastSure } from "../../core/certainty.js";
import { getOrAdd } from "../../core/collections.js";
import type { LineageGraph } from "../../graph/graph.js";
import type { Subject } from "../../graph/lookup/subject.js";
import { DROPPED, evidenceOf, isVague, type NodeId, shownColumn, sourceOf, type Step } from "../../graph/model.js";
import { vagueCaveats } from "../trace/query.js";
import { columnsThen, type ColumnThen } from "./details.js";
import { ofAllWrites } from "./graph-source.js";
import { type LineCertainty, lineCertainty } from "./line-certainty.js";
import { type SceneEdge, type SceneFlow, type SceneNode, SIDES } from "./types.js";
import { sameName } from "./words.js";

/** A step that reads hundreds of columns at once would bury the graph. */
const MOST_FLOWS = 400;

interface Path {
  /** The column's name at the scene's time. */
  readonly name: string;
  readonly caveats: string[];
}

/** Adds to the nodes' `lit` and `columns`, and to the edges' `flows`. */
export async function lightPath(
  graph: LineageGraph,
  start: Subject & { column: string },
  directOnly: boolean,
  nodes: ReadonlyMap<NodeId, SceneNode>,
  edges: SceneEdge[],
): Promise<Path> {
  const columns = new Map<NodeId, Promise<ColumnThen[]>>();
  const columnsOf = (id: NodeId): Promise<ColumnThen[]> =>
    getOrAdd(columns, id, () => columnsThen(graph, id, nodes.get(id)?.version ?? null));
  const own = typeof start.node === "number" && !start.column.startsWith(DROPPED) ? await columnsOf(start.node) : [];
  if (own.length > 0 && !own.some(({ today }) => sameName(today, start.column)))
    return { name: start.column, caveats: [`${start.name} had no column ${start.column} at this version.`] };

  const among = new Set(nodes.keys());
  // A walk by version meets each write, and one by table only the newest.
  const certainty: LineCertainty =
    start.version === null ? await lineCertainty(graph, [...among]) : (_source, _target, newest) => newest;
  const steps = new Map<string, { step: Step; flow: SceneFlow }>();
  const caveats: string[] = [];
  let mayGoOn = false;
  for (const side of SIDES) {
    mayGoOn ||= Boolean(nodes.get(start.node)?.[side].hidden);
    const end = await graph.walk(start, { direction: side, directOnly, among }, (step) => {
      const far = nodes.get(step.to.node);
      if (!far) return;
      mayGoOn ||= far[side].hidden > 0;
      const flow = flowOf(step, start.version === null);
      const ends = [sourceOf(step.link.newest), step.link.table.id] as const;
      // A solid line over a dashed one would hide it, so writes that carry the column alike share one.
      const key = JSON.stringify([ends, flow.source, flow.target, flow.kind, flow.is_stopped]);
      const { flow: kept } = getOrAdd(steps, key, () => ({ step, flow }));
      kept.certainty = leastSure([kept.certainty, certainty(...ends, flow.certainty)]);
    });
    caveats.push(...vagueCaveats(end?.vagueSteps ?? 0));
  }

  const nearest = [...steps.values()].sort((a, b) => a.step.distance - b.step.distance).slice(0, MOST_FLOWS);
  const light = async (id: NodeId, today: string | null): Promise<string | null> => {
    const node = nodes.get(id);
    if (!node) return null;
    const all = await columnsOf(id);
    if (node.columns.length === 0) node.columns = all.map(({ today, ...column }) => column);
    const name = all.find((column) => sameName(column.today, today))?.name ?? today;
    if (name !== null && !node.columns.some((column) => sameName(column.name, name)))
      node.columns.push({ name, type: null, tags: [] });
    if (!node.lit.some((each) => sameName(each, name))) node.lit.push(name);
    return name;
  };
  const name = (await light(start.node, shownColumn(start.column))) ?? start.column;
  for (const { step, flow } of nearest) {
    const made = ofAllWrites(step.link, certainty);
    let edge = edges.find(({ source, target }) => source === made.source && target === made.target);
    // Lineage within one table has no edge until it is lit.
    if (!edge) edges.push((edge = made));
    const source = await light(sourceOf(step.link.newest), flow.source);
    edge.flows.push({ ...flow, source, target: await light(step.link.table.id, flow.target) });
  }

  if (mayGoOn)
    caveats.push("The column's path is lit among the nodes on the graph, and may go on in those that are not.");
  if (steps.size > nearest.length) caveats.push(`Only the nearest ${MOST_FLOWS} steps of the column's path are lit.`);
  return { name, caveats };
}

function flowOf({ link, from, to }: Step, hasStatus: boolean): SceneFlow {
  const { flow, newest } = link;
  // A step with no column lineage still starts at the column that the walk stood on.
  const isDown = to.node === link.table.id && from.node === sourceOf(newest);
  const [source, target] = flow ? [flow.source, flow.target] : isDown ? [from.column, null] : [null, from.column];
  return {
    source: source && shownColumn(source),
    target: target && shownColumn(target),
    kind: flow ? (flow.kind === "indirect" ? "indirect" : "direct") : isVague(link, from.column) ? "unknown" : "whole",
    evidence: evidenceOf(link),
    certainty: certaintyOf(newest),
    is_stopped: hasStatus && link.status === "stopped",
  };
}
