/** Where the window looks. It moves only to show something, and no further than it must. */
import type { Viewport } from "@xyflow/react";
import { boundsOf, type Frame, type Layout } from "./layout.js";

/** Notices cover the first `top` pixels. */
export type Room = Pick<Frame, "width" | "height"> & { readonly top: number };

/** Wider at the sides, for the mark of an unknown source. */
const MARGIN = { x: 36, y: 14 };
/** Text may shrink a little further where that shows the whole graph. */
const [READABLE_ZOOM, WHOLE_ZOOM] = [0.9, 0.8];
/** A lit path is the answer to a question, so it shrinks much further to keep its ends in sight. On a phone it is listed instead. */
const PATH_ZOOM = 0.33;
const PHONE = { width: 500, pathZoom: 0.6 };
export const LEAST_ZOOM = 0.1;

/** The part of the window that a graph may take, along one axis. */
function span({ width, height, top }: Room, axis: "x" | "y"): [from: number, to: number] {
  return axis === "x" ? [MARGIN.x, width - MARGIN.x] : [top + MARGIN.y, height - MARGIN.y];
}

function zoomToFit({ width, height }: Frame, room: Room): number {
  const [[left, right], [top, bottom]] = [span(room, "x"), span(room, "y")];
  return Math.min(1, (right - left) / width, (bottom - top) / height);
}

function boundsWith(layout: Layout, ids: readonly string[], routes: Layout["routes"]): Frame {
  const labels = routes.map(({ label }) => ({ x: label.x, y: label.y - 18, width: 0, height: 36 }));
  return boundsOf([...ids.flatMap((id) => layout.frames.get(id) ?? []), ...labels]);
}

const wholeBounds = (layout: Layout): Frame => boundsWith(layout, [...layout.frames.keys()], layout.routes);

/** With the folds of lit nodes, in which the path may go on. Null where no column is lit. */
export function pathBounds(layout: Layout): Frame | null {
  const lit = layout.items.flatMap((item) => (item.node.lit.length > 0 ? item.id : []));
  const routes = layout.routes.filter(({ edge }) => edge?.flows.length);
  return lit.length === 0 ? null : boundsWith(layout, lit, routes);
}

/** All of `all` where it fits, and else as much of it as fits around `centre`. */
function around(all: Frame, centre: Frame, zoom: number, room: Room): Viewport {
  const along = (axis: "x" | "y", size: "width" | "height"): number => {
    const [from, to] = span(room, axis);
    const centred = (frame: Frame): number => (from + to) / 2 - (frame[axis] + frame[size] / 2) * zoom;
    const [atStart, atEnd] = [from - all[axis] * zoom, to - (all[axis] + all[size]) * zoom];
    return atEnd >= atStart ? centred(all) : Math.min(atStart, Math.max(atEnd, centred(centre)));
  };
  return { x: along("x", "width"), y: along("y", "height"), zoom };
}

export function wholeView(layout: Layout, room: Room): Viewport {
  const all = wholeBounds(layout);
  return around(all, all, Math.max(LEAST_ZOOM, zoomToFit(all, room)), room);
}

/** All of the graph where that is readable, else all of a lit path, and else as much as fits around the items `focus`. */
export function firstView(layout: Layout, room: Room, focus: readonly string[]): Viewport {
  const [all, path, centre] = [wholeBounds(layout), pathBounds(layout), boundsWith(layout, focus, [])];
  if (zoomToFit(all, room) >= WHOLE_ZOOM) return wholeView(layout, room);
  if (path) {
    const wanted = boundsOf([path, centre]);
    const zoom = Math.min(READABLE_ZOOM, zoomToFit(wanted, room));
    if (zoom >= (room.width < PHONE.width ? PHONE.pathZoom : PATH_ZOOM)) return around(wanted, wanted, zoom, room);
  }
  const zoom = Math.min(READABLE_ZOOM, Math.max(PATH_ZOOM, zoomToFit({ ...centre, height: 1 }, room)));
  return around(all, centre, zoom, room);
}

export function isInSight(frame: Frame, { x, y, zoom }: Viewport, { width, height, top }: Room): boolean {
  const [left, upper] = [x + frame.x * zoom, y + frame.y * zoom];
  return left >= 0 && upper >= top && left + frame.width * zoom <= width && upper + frame.height * zoom <= height;
}

/** Brings each frame into sight in turn, so that the last one wins. */
export function revealing(frames: readonly Frame[], start: Viewport, room: Room): Viewport {
  return frames.reduce((viewport, frame) => {
    const along = (axis: "x" | "y", size: "width" | "height"): number => {
      const [from, to] = span(room, axis);
      const least = from - frame[axis] * viewport.zoom;
      const most = to - (frame[axis] + frame[size]) * viewport.zoom;
      return Math.min(Math.max(least, most), Math.max(Math.min(least, most), viewport[axis]));
    };
    return { x: along("x", "width"), y: along("y", "height"), zoom: viewport.zoom };
  }, start);
}
