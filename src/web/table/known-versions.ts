/** Which versions of a table can be chosen. */
import { describeRanges, inRanges, type Range } from "../../core/ranges.js";
import type { KnownVersions } from "../../questions/overview/types.js";

const RANGES_NAMED = 4;

/** Null where `text` names one of `ranges`. */
export function versionFault(known: KnownVersions, text: string, ranges = known.versions): string | null {
  const last = ranges.at(-1)?.[1];
  const digits = /^latest$/i.test(text) ? (known.unread_version ?? last ?? 0) : /^v?(\d+)$/i.exec(text)?.[1];
  if (digits === undefined) return `"${text}" is not a version. Write its number.`;
  const version = Number(digits);
  if (inRanges(ranges, version)) return null;
  const why = inRanges(known.versions, version)
    ? "is known only from a checkpoint"
    : version > (last ?? -1) && version <= (known.unread_version ?? -1)
      ? "has not been read"
      : "was never seen";
  const more = ranges.length > RANGES_NAMED ? ", and older ones" : "";
  const choices = last === undefined ? "" : ` Choose from ${describeRanges(ranges.slice(-RANGES_NAMED))}${more}.`;
  return `v${digits} ${why}.${choices}`;
}

export function versionBefore(ranges: readonly Range[], version: number): number | null {
  const range = ranges.findLast(([from]) => from < version);
  return range ? Math.min(range[1], version - 1) : null;
}

/** A version and the known one before it. The oldest goes with the one after it, and an only version with none. */
export function comparedPair(ranges: readonly Range[], version: number): Range | null {
  const before = versionBefore(ranges, version);
  if (before !== null) return [before, version];
  const after = ranges.find(([, to]) => to > version);
  return after ? [version, Math.max(after[0], version + 1)] : null;
}
