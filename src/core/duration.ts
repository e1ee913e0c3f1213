/** Seconds, or text such as `"90s"`, `"12h"` or `"2 weeks"`. */
export type Duration = number | string;

export const WRITE_A_DURATION = "Write a length of time such as 30s, 10m, 12h, 7d or 2w.";

const UNITS: readonly (readonly [RegExp, number])[] = [
  [/^(?:ms|millis(?:econds?)?)$/, 0.001],
  [/^(?:s|secs?|seconds?|)$/, 1],
  [/^(?:m|mins?|minutes?)$/, 60],
  [/^(?:h|hrs?|hours?)$/, 3600],
  [/^(?:d|days?)$/, 86_400],
  [/^(?:w|weeks?)$/, 604_800],
];

/** The seconds in `500ms`, `2s` or `5 minutes`. A bare number is seconds. Null for anything else. */
export function secondsIn(duration: Duration): number | null {
  const [, count, unit = ""] = /^(\d{1,9}(?:\.\d+)?)\s*([a-z]*)$/.exec(String(duration).trim().toLowerCase()) ?? [];
  const size = UNITS.find(([name]) => name.test(unit))?.[1];
  return count === undefined || size === undefined ? null : Number(count) * size;
}

/** Spark's spelling, in table properties: `interval 1 week 2 days`. */
export function intervalMillis(text: string): number | null {
  const parts = text.match(/\d{1,9}(?:\.\d+)?\s*(?:week|day|hour|minute|second|millisecond)/gi);
  return parts?.reduce((sum, part) => sum + (secondsIn(part) ?? 0) * 1000, 0) ?? null;
}

/** Whether a request may be given this long. */
export function isTimeout(seconds: number): boolean {
  return seconds > 0 && seconds <= 86_400;
}
