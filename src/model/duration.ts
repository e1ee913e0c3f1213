const UNITS: readonly (readonly [RegExp, number])[] = [
  [/^(?:ms|millis(?:econds?)?)$/, 0.001],
  [/^(?:s|secs?|seconds?|)$/, 1],
  [/^(?:m|mins?|minutes?)$/, 60],
  [/^(?:h|hrs?|hours?)$/, 3600],
  [/^(?:d|days?)$/, 86_400],
];

/** The seconds in `500ms`, `2s` or `5 minutes`. A bare number is seconds. Null for anything else, and for no time. */
export function secondsIn(text: string): number | null {
  const [, count, unit = ""] = /^(\d{1,9}(?:\.\d+)?)\s*([a-z]*)$/.exec(text.trim().toLowerCase()) ?? [];
  const seconds = Number(count) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? 0);
  return seconds > 0 ? seconds : null;
}
