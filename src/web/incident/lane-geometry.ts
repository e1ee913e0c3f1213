/** Where things go in the lanes, in pixels from the top left of the tracks. */
import type { Lane, Stop } from "../../questions/taint/types.js";

export const LANE_HEIGHT = 58;
/** From a lane's top to its line. */
export const BASELINE = 38;

const [LEFT, RIGHT] = [30, 44];
const CORNER = 8;

type Scale = (x: number) => number;

export function scaleOf(width: number): Scale {
  return (x) => Math.round(LEFT + x * (width - LEFT - RIGHT));
}

interface Connector {
  readonly source: number;
  readonly target: number;
  readonly certainty: string;
  readonly path: string;
}

/** Each leaves its version straight down or up, and turns only beside the lane that it is for. */
export function connectorsOf(lanes: readonly Lane[], scale: Scale): Connector[] {
  return lanes.flatMap(({ table_id: target, bands }, row) =>
    bands.flatMap(({ carrier, from, certainty }) => {
      const sourceRow = lanes.findIndex((lane) => lane.table_id === carrier?.table_id);
      if (!carrier || sourceRow < 0 || sourceRow === row) return [];
      const [x1, x2, down] = [scale(carrier.x), scale(from.x), Math.sign(row - sourceRow)];
      const [y1, y2] = [sourceRow * LANE_HEIGHT + BASELINE + 6 * down, row * LANE_HEIGHT + BASELINE - 9 * down];
      const turn = y2 - 17 * down;
      const radius = Math.min(CORNER, Math.abs(x2 - x1) / 2);
      const [dx, dy] = [radius * Math.sign(x2 - x1), radius * down];
      const path = `M${x1} ${y1}V${turn - dy}q0 ${dy} ${dx} ${dy}H${x2 - dx}q${dx} 0 ${dx} ${dy}V${y2}`;
      return [{ source: carrier.table_id, target, certainty, path }];
    }),
  );
}

interface Tick {
  readonly left: number;
  /** Null where it is that of the tick before. */
  readonly date: string | null;
  readonly clock: string;
  /** The time since the tick before, and the middle of the way there. */
  readonly wait: { readonly text: string; readonly left: number } | null;
}

const TICK_ROOM = 76;

/** As many of the stops as have room for a label. The one at `first`, where the bad data begins, always has. */
export function ticksOf(stops: readonly Stop[], scale: Scale, first: number | undefined): Tick[] {
  const shown = stops.filter(({ x }) => x === first).slice(0, 1);
  for (const stop of stops)
    if (shown.every(({ x }) => Math.abs(scale(stop.x) - scale(x)) >= TICK_ROOM)) shown.push(stop);
  shown.sort((a, b) => a.x - b.x);
  const date = (stop: Stop): string => new Date(stop.time).toISOString().slice(0, -14);
  return shown.map((stop, at) => {
    const [last, left] = [shown[at - 1], scale(stop.x)];
    return {
      left,
      date: last && date(last) === date(stop) ? null : date(stop),
      clock: new Date(stop.time).toISOString().slice(-13, -5),
      wait: last ? { text: waitText(stop.time - last.time), left: (scale(last.x) + left) / 2 } : null,
    };
  });
}

const UNITS = [
  [86_400_000, "d"],
  [3_600_000, "h"],
  [60_000, "min"],
  [1000, "s"],
] as const;

function waitText(milliseconds: number): string {
  const [size, unit] = UNITS.find(([each]) => milliseconds >= each) ?? [1, "ms"];
  const count = milliseconds / size;
  return `${count < 10 ? Math.round(count * 10) / 10 : Math.round(count)} ${unit}`;
}
