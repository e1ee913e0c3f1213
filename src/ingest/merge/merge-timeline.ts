/** Where a table was and when, pieced together from what several registries saw. */
import type { Status } from "../crawl/known-tables.js";

/** A table was at a location (`active`), or was not. */
export interface TableEvent {
  readonly location: string;
  readonly status: Status;
  readonly seen_at: number;
}

/** An unbroken time at one location. It has no `ends` while the table is still there. */
export interface Stay {
  readonly location: string;
  readonly from: number;
  lastSeen: number;
  readonly ends: TableEvent[];
}

/** One registry's events, with what they imply: a table that moved had left, and one that was read was there. */
export function sightingsOf(events: readonly TableEvent[], readAt: number): TableEvent[] {
  const left = events.flatMap(({ location, seen_at }, at): TableEvent[] => {
    const before = events[at - 1];
    return before?.status === "active" && before.location !== location
      ? [{ location: before.location, status: "missing", seen_at }]
      : [];
  });
  const last = events.at(-1);
  const read = last?.status === "active" && readAt > last.seen_at ? [{ ...last, seen_at: readAt }] : [];
  return [...events, ...left, ...read];
}

export const isOpen = (stay: Stay): boolean => stay.ends.length === 0;

/** In order of arrival, except that a stay which has not ended comes last. */
export function staysOf(sightings: readonly TableEvent[]): Stay[] {
  const stays: Stay[] = [];
  for (const sighting of sightings.toSorted((a, b) => a.seen_at - b.seen_at)) {
    const { location, status, seen_at } = sighting;
    const stay = stays.findLast((earlier) => earlier.location === location);
    if (status !== "active") {
      if (stay && (isOpen(stay) || (status === "replaced" && stay.ends.at(-1)?.status === "missing")))
        stay.ends.push(sighting);
    } else if (stay && isOpen(stay)) stay.lastSeen = seen_at;
    else stays.push({ location, from: seen_at, lastSeen: seen_at, ends: [] });
  }
  return stays.sort((a, b) => Number(isOpen(a)) - Number(isOpen(b)));
}

/** An end that was noticed only after the table had turned up elsewhere is part of that move. */
export function eventsOf(stays: readonly Stay[]): TableEvent[] {
  return stays.flatMap(({ location, from, ends }, at): TableEvent[] => [
    { location, status: "active", seen_at: from },
    ...ends.filter((end) => end.seen_at < (stays[at + 1]?.from ?? Number.POSITIVE_INFINITY)),
  ]);
}
