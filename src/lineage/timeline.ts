/** When each known commit of a table was made. */
export class Timeline {
  private readonly times: number[] = [];

  /** `versions` ascend. `newest` is the newest version known to exist, with or without its commit. */
  constructor(
    private readonly versions: readonly number[],
    times: readonly number[],
    private readonly newest: number,
  ) {
    // Clocks differ between writers. As in Delta's time travel, no commit counts as older than the one before it.
    for (const time of times) this.times.push(Math.max(time, this.times.at(-1) ?? time));
  }

  /** The table's newest version at `time`. Null before its history begins, and inside a gap. */
  versionAt(time: number): number | null {
    const index = lastAtOrBelow(this.times, time);
    const version = this.versions[index];
    if (version === undefined) return null;
    const next = this.versions[index + 1] ?? this.newest + 1;
    return next === version + 1 || this.times[index] === time ? version : null;
  }

  /** The newest version known to have existed at `time`. */
  lastKnownAt(time: number): number | null {
    return this.versions[lastAtOrBelow(this.times, time)] ?? null;
  }

  /** The time of `version`, or of the newest known commit before it. */
  timeAtOrBefore(version: number): number | null {
    return this.times[lastAtOrBelow(this.versions, version)] ?? null;
  }
}

/** The index of the last value that is not above `limit`, or -1. */
export function lastAtOrBelow(sorted: readonly number[], limit: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0) <= limit) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
