import type { Json } from "./json.js";

const YEAR_10000 = 253_402_300_800_000;
const ISO =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[T ]\s*(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)?\s*(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/i;

/** Milliseconds since 1970 for an ISO 8601 date or time. One with no zone is UTC, whatever the machine's zone. */
export function parseTime(text: string): number | null {
  const match = ISO.exec(text.trim());
  if (!match) return null;
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = match.slice(1, 7).map((n) => Number(n ?? 0));
  const millis = Number((match[7] ?? "").padEnd(3, "0").slice(0, 3));
  const time = new Date(Date.UTC(year, month - 1, day, hour, minute, second, millis));
  // Date.UTC rolls 30 February over into March.
  if (time.getUTCMonth() !== month - 1 || time.getUTCDate() !== day || minute > 59 || second > 59) return null;
  const zone = /^([+-])(\d\d):?(\d\d)?$/.exec(match[8] ?? "");
  const offset = zone ? (zone[1] === "-" ? -1 : 1) * (Number(zone[2]) * 60 + Number(zone[3] ?? 0)) : 0;
  return time.getTime() - offset * 60_000;
}

/** A time from a log field: milliseconds, as a number or digits, or ISO 8601 text. */
export function asTime(value: Json | undefined): number | null {
  if (typeof value === "string" && !/^\d+$/.test(value)) return parseTime(value);
  const millis = typeof value === "string" ? Number(value) : value;
  return typeof millis === "number" && millis >= 0 && millis < YEAR_10000 ? Math.floor(millis) : null;
}

export function isoTime(millis: number): string {
  return new Date(millis).toISOString();
}

export const DAY = 86_400_000;

export type DateOrder = "dmy" | "mdy";

export interface TimeOptions {
  /** For times that name no zone: `Europe/Berlin` or `+02:00`. The default is UTC. */
  readonly timeZone?: string;
  /** How to read 01/02/2024, where the file itself does not show it. */
  readonly dateOrder?: DateOrder;
}
