import { contentId } from "../../core/content-id.js";
import { DeltaLineageError } from "../../core/errors.js";
import type { Shard } from "./types.js";

/** What an unsharded crawl is. */
export const WHOLE: Shard = { index: 0, count: 1 };

export function checkedShard(shard: Shard = WHOLE): Shard {
  const { index, count } = shard;
  if (Number.isSafeInteger(index) && Number.isSafeInteger(count) && index >= 0 && index < count) return shard;
  const hint =
    Number.isSafeInteger(count) && count > 0
      ? `Shards are numbered from 0: give 0/${count} to ${count - 1}/${count}.`
      : "Give I/N, where N is at least 1 and I is from 0 to N - 1.";
  throw new DeltaLineageError("usage", `There is no shard ${index}/${count}.`, hint);
}

/** Shards of different releases must agree, so this hash never changes. */
export function owns({ index, count }: Shard, location: string): boolean {
  return count === 1 || contentId("shard", location) % count === index;
}

/** The location that decides a stream checkpoint's shard. One inside a table goes with it: no other shard looks there. */
export function streamHome(location: string, isTable: (location: string) => boolean): string {
  for (let end = location.lastIndexOf("/"); end > 0; end = location.lastIndexOf("/", end - 1)) {
    if (isTable(location.slice(0, end))) return location.slice(0, end);
  }
  return location;
}
