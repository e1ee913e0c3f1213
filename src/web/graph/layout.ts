/** Places a scene with dagre, upstream to the left, and leads each line from its row through its edge's label. */
import { Graph, layout } from "@dagrejs/dagre";
import { groupBy } from "../../core/collections.js";
import {
  type Scene,
  type SceneEdge,
  type SceneFlow,
  type SceneNode,
  SIDES,
  type Side,
} from "../../questions/scene/types.js";
import { edgeNotes, edgeText, filterOf } from "../../questions/scene/words.js";
import { FOLD_SIZE, labelSize, portOf, type Shape, shapeOf } from "./sizes.js";
import { edgeKey, foldKey } from "./view.js";

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Frame extends Point {
  readonly width: number;
  readonly height: number;
}

export type Item =
  | { readonly id: string; readonly node: SceneNode; readonly shape: Shape }
  | { readonly id: string; readonly node: SceneNode; readonly fold: Side };

export interface Line {
  readonly points: readonly Point[];
  /** Null for an edge as a whole. */
  readonly flow: SceneFlow | null;
}

export interface Route {
  readonly id: string;
  readonly source: string;
  readonly target: string;
  /** Null for the line to a fold. */
  readonly edge: SceneEdge | null;
  readonly label: Point;
  readonly isBackward: boolean;
  readonly lines: readonly Line[];
}

export interface Layout {
  readonly items: readonly Item[];
  readonly frames: ReadonlyMap<string, Frame>;
  readonly routes: readonly Route[];
}

export const LOOP_REACH = 30;
/** Above a table that reads itself, for the loop and its label. */
const LOOP_ROOM = 30;

type Joint = Pick<Route, "id" | "source" | "target" | "edge">;

/** The item `anchor.id` is put at `anchor`, so that what was clicked stays under the pointer. */
export function layOut(scene: Scene, filters: readonly string[], anchor?: Point & { id: string }): Layout {
  const items: Item[] = scene.nodes.map((node) => ({
    id: node.key,
    node,
    shape: shapeOf(node, filterOf(filters, node.key)),
  }));
  const joints: Joint[] = scene.edges.map((edge) => ({
    id: edgeKey(edge),
    source: edge.source,
    target: edge.target,
    edge,
  }));
  for (const node of scene.nodes) {
    for (const fold of SIDES.filter((side) => node[side].is_expanded && node[side].hidden > 0)) {
      const id = foldKey(node, fold);
      const [source, target] = fold === "upstream" ? [id, node.key] : [node.key, id];
      items.push({ id, node, fold });
      joints.push({ id, source, target, edge: null });
    }
  }
  const loops = new Set(joints.flatMap(({ source, target }) => (source === target ? source : [])));
  const shapes = new Map(items.flatMap((item) => ("shape" in item ? [[item.id, item.shape] as const] : [])));
  const roomOf = (id: string): number => (loops.has(id) ? LOOP_ROOM : 0);

  // Keys that look like whole numbers would lose their order in dagre's objects.
  const named = (id: string): string => `n${id}`;
  const graph = new Graph();
  graph.setGraph({ rankdir: "LR", nodesep: 12, edgesep: 6, ranksep: 60 });
  for (const { id } of items) {
    const { width, height } = shapes.get(id) ?? FOLD_SIZE;
    graph.setNode(named(id), { width, height: height + roomOf(id) });
  }
  for (const { source, target, edge } of joints.filter(({ source, target }) => source !== target)) {
    const size = edge ? labelSize([edgeText(edge), ...edgeNotes(edge)]) : labelSize(["v0 → v0"]);
    graph.setEdge(named(source), named(target), { ...size, labelpos: "c" });
  }
  layout(graph);
  // dagre stacks equals from the bottom up.
  const upright = <Spot extends Point>(spot: Spot): Spot => ({ ...spot, y: -spot.y });

  // The nodes of a rank get one width, so that no curve between two ranks can cross one.
  const centres = items.map(({ id }) => ({ ...upright(graph.node(named(id)) as Frame), id }));
  const ranks = groupBy(centres, ({ x }) => Math.round(x));
  const widths = new Map([...ranks].map(([x, rank]) => [x, Math.max(...rank.map(({ width }) => width))]));
  const placed = centres.map(({ id, x, y, height }) => {
    const width = widths.get(Math.round(x)) ?? 0;
    return { id, x: x - width / 2, y: y - height / 2 + roomOf(id), width, height: height - roomOf(id) };
  });
  const held = placed.find(({ id }) => id === anchor?.id);
  const [dx, dy] = anchor && held ? [anchor.x - held.x, anchor.y - held.y] : [0, 0];
  const moved = <Spot extends Point>(spot: Spot): Spot => ({ ...spot, x: spot.x + dx, y: spot.y + dy });
  const frames = new Map(placed.map((frame) => [frame.id, moved(frame)]));

  const port = (id: string, side: number, column: string | null = null): Point => {
    const [{ x = 0, y = 0, width = 0 } = {}, shape] = [frames.get(id), shapes.get(id)];
    return { x: side > 0 ? x + width : x, y: y + (shape ? portOf(shape, column) : FOLD_SIZE.height / 2) };
  };
  const centreOf = ({ source, target }: Joint): Frame & { points: Point[] } =>
    graph.edge(named(source), named(target)) as Frame & { points: Point[] };
  // Each label, and each place where a longer line passes among the labels.
  const taken = joints
    .filter(({ source, target }) => source !== target)
    .flatMap((joint) => {
      const { points, x, height } = centreOf(joint);
      return points
        .slice(1, -1)
        .map((point) => ({ ...moved(upright(point)), id: joint.id, height: Math.abs(point.x - x) < 1 ? height : 4 }));
    });
  /** dagre aims at the middle of a node, and a line meets its head or a row. So a label moves level with its line, if there is room. */
  const levelled = (id: string, label: Point, ends: readonly Point[]): Point => {
    const heights = ends.map(({ y }) => y);
    const y = Math.min(Math.max(...heights), Math.max(Math.min(...heights), label.y));
    const column = taken.filter(({ x }) => Math.abs(x - label.x) < 1);
    const own = column.find((spot) => spot.id === id);
    if (!own || column.some((spot) => spot !== own && Math.abs(spot.y - y) < (spot.height + own.height) / 2))
      return label;
    own.y = y;
    return { x: label.x, y };
  };
  const routes = joints.map((joint): Route => {
    const { source, target, edge } = joint;
    const flows = edge?.flows.length ? edge.flows : [null];
    if (source === target) {
      const { x = 0, y = 0, width = 0 } = frames.get(source) ?? {};
      const over = [x + width - 22, x + 22].map((x) => ({ x, y }));
      const lines = flows.map((flow) => ({
        flow,
        points: flow?.source && flow.target ? [port(source, 1, flow.source), port(source, 1, flow.target)] : over,
      }));
      return { ...joint, label: { x: x + width / 2, y: y - 18 }, isBackward: true, lines };
    }
    const way = Math.sign(port(target, 1).x - port(source, 1).x);
    const { points, x, y, width } = centreOf(joint);
    const between = points.slice(1, -1).flatMap((point) => {
      const level = widths.get(Math.round(point.x)) ?? (Math.abs(point.x - x) < 1 ? width - 16 : 0);
      return level > 0
        ? [-way, way].map((side) => moved(upright({ x: point.x + (side * level) / 2, y: point.y })))
        : [];
    });
    // A line that runs against the others must not share their ends.
    const end = (...place: Parameters<typeof port>): Point => {
      const { x, y } = port(...place);
      return { x, y: way < 0 ? y + (place[2] ? 5 : 13) : y };
    };
    const ends = flows.map((flow) => [end(source, way, flow?.source), end(target, -way, flow?.target)] as const);
    const isShort = between.length <= 2;
    const label = isShort ? levelled(joint.id, moved(upright({ x, y })), ends.flat()) : moved(upright({ x, y }));
    // Several lines through one label could not be told apart, so between neighbouring ranks they go straight.
    const via = !isShort ? between : flows.length > 1 ? [] : between.map(({ x }) => ({ x, y: label.y }));
    const lines = ends.map(([from, to], at) => ({ flow: flows[at] ?? null, points: [from, ...via, to] }));
    return { ...joint, label, isBackward: way < 0, lines };
  });
  return { items, frames, routes };
}

export function boundsOf(frames: readonly Frame[]): Frame {
  const [x, y] = [Math.min(...frames.map(({ x }) => x)), Math.min(...frames.map(({ y }) => y))];
  const right = Math.max(...frames.map(({ x, width }) => x + width));
  return { x, y, width: right - x, height: Math.max(...frames.map(({ y, height }) => y + height)) - y };
}
