/** Places the boxes with dagre, and leads each arrow from its row along dagre's route. */
import stringWidth from "string-width";
import { groupBy } from "../../core/collections.js";
import { Graph, layout, type Point, type Size } from "./dagre.js";
import type { Arrow, Box, Picture, Port } from "./picture.js";

export const ROW_HEIGHT = 22;
export const NOTE_HEIGHT = 15;
export const PADDING = 14;
/** Names are set in a fixed-width font, so that their size is known with no font at hand. */
const NAME_CHAR = 7.9;
const ROW_CHAR = 7.3;
const NOTE_CHAR = 6.2;
const LOOP_REACH = 34;

export interface Frame extends Size {
  readonly left: number;
  readonly top: number;
}

/** `points` are joined by curves that leave and arrive level. A loop comes back to the side that it left. */
export interface Route {
  readonly arrow: Arrow;
  readonly points: readonly Point[];
  readonly loopReach: number;
}

export interface Layout {
  readonly width: number;
  readonly height: number;
  readonly frames: ReadonlyMap<Box, Frame>;
  readonly routes: readonly Route[];
}

export const headHeight = (box: Box): number => 44 + box.warnings.length * NOTE_HEIGHT;
export const noteWidth = (text: string): number => Math.ceil(stringWidth(text) * NOTE_CHAR);

function sizeOf(box: Box): Size {
  const rows = box.rows.map(({ label }) => stringWidth(label) * ROW_CHAR);
  const text = Math.max(stringWidth(box.label) * NAME_CHAR, ...[box.kind, ...box.warnings].map(noteWidth), ...rows);
  const height = headHeight(box) + box.rows.length * ROW_HEIGHT + (box.rows.length > 0 ? 6 : 0);
  return { width: 2 * Math.ceil(text / 2 + PADDING), height };
}

/** Arrows from one row to one box share a lane. */
const laneOf = ({ from, to }: Arrow): [string, string, string] => [from.box.id, to.box.id, from.row?.id ?? ""];
const isLoop = ({ from, to }: Arrow): boolean => from.box === to.box;

export function layOut({ boxes, arrows }: Picture): Layout {
  const graph = new Graph({ multigraph: true });
  const isRoomy = arrows.some((arrow) => arrow.label !== null || arrow.from.row !== null);
  const labelRoom = Math.max(130, ...arrows.map(({ label }) => noteWidth(label ?? "") + 24));
  graph.setGraph({ rankdir: "LR", nodesep: 22, edgesep: 10, ranksep: isRoomy ? labelRoom : 70 });
  for (const box of boxes) graph.setNode(box.id, sizeOf(box));
  for (const [from, to, lane] of arrows.filter((arrow) => !isLoop(arrow)).map(laneOf))
    graph.setEdge(from, to, {}, lane);
  layout(graph);

  // The boxes of a rank get one width, so that no curve between two ranks can cross a box.
  const placed = boxes.map((box) => ({ box, ...graph.node(box.id) }));
  const rankWidths = new Map(
    [...groupBy(placed, ({ x }) => Math.round(x))].map(([x, rank]) => [x, Math.max(...rank.map(({ width }) => width))]),
  );
  const frames = new Map(
    placed.map(({ box, x, y, height }): [Box, Frame] => {
      const width = rankWidths.get(Math.round(x)) ?? 0;
      return [box, { left: x - width / 2, top: y - height / 2, width, height }];
    }),
  );
  const at = ({ box, row }: Port, side: number, shift = 0): Point => {
    const { left = 0, top = 0, width = 0, height = 0 } = frames.get(box) ?? {};
    const y = row ? headHeight(box) + 3 + (box.rows.indexOf(row) + 0.5) * ROW_HEIGHT : height / 2;
    return { x: side > 0 ? left + width : left, y: top + y + shift };
  };

  const routes = arrows.map((arrow) => {
    const { from, to } = arrow;
    if (isLoop(arrow)) return { arrow, points: [at(from, 1), at(to, 1, 4)], loopReach: LOOP_REACH };
    const way = Math.sign(at(to, 1).x - at(from, 1).x);
    const { points } = graph.edge(...laneOf(arrow));
    const crossings = points.slice(1, -1).flatMap(({ x, y }) => {
      const width = rankWidths.get(Math.round(x));
      return width === undefined ? [] : [-way, way].map((side) => ({ x: x + (side * width) / 2, y }));
    });
    return { arrow, points: [at(from, way), ...crossings, at(to, -way)], loopReach: 0 };
  });
  spreadEnds(routes);

  const points = routes.flatMap((route) => route.points.map(({ x, y }) => ({ x: x + route.loopReach, y })));
  const corners = [...frames.values()].map(({ left, top, width, height }) => ({ x: left + width, y: top + height }));
  const all = [...points, ...corners];
  return { width: Math.max(...all.map(({ x }) => x)), height: Math.max(...all.map(({ y }) => y)), frames, routes };
}

/** Ends that meet at one spot would hide each other's heads and dashes. */
function spreadEnds(routes: readonly Route[]): void {
  const ends = routes.flatMap(({ arrow, points }) =>
    [
      [0, 1],
      [-1, -2],
    ].flatMap(([own = 0, next = 0]) => {
      const point = points.at(own);
      const toward = points.at(next);
      return point && toward ? [{ point, toward: toward.y, room: arrow.from.row ? (own === 0 ? 0 : 8) : 26 }] : [];
    }),
  );
  for (const group of groupBy(ends, ({ point }) => `${point.x}/${point.y}`).values()) {
    for (const [index, { point, room }] of group.sort((a, b) => a.toward - b.toward).entries()) {
      point.y += (index - (group.length - 1) / 2) * Math.min(11, room / Math.max(1, group.length - 1));
    }
  }
}
