/** What a timeline must know of the commits before its first, where it is only the end of a history. */
export interface Earlier {
  /** The latest time and the latest visibility of any of them. */
  readonly time: number;
  readonly visible: number;
  /** Called for a question that only they can answer. */
  needed(): never;
}

/** When each known commit of a table was made. */
export class Timeline {
  private readonly times: number[] = [];
  /** The earliest time on this commit or any after it. */
  private readonly claimed: number[];
  /** When readers can first have seen each commit. */
  private readonly visible: number[] = [];

  /** `versions` ascend. `newest` is the newest version known to exist, with or without its commit. */
  constructor(
    private readonly versions: readonly number[],
    times: readonly number[],
    private readonly newest: number,
    visibleAt: readonly number[] = times,
    private readonly earlier?: Earlier,
  ) {
    // Clocks differ between writers. As in Delta's time travel, no commit counts as older than the one before it.
    for (const time of times) this.times.push(Math.max(time, this.times.at(-1) ?? earlier?.time ?? time));
    for (const time of visibleAt) this.visible.push(Math.max(time, this.visible.at(-1) ?? earlier?.visible ?? time));
    this.claimed = [...times];
    for (let at = times.length - 2; at >= 0; at--)
      this.claimed[at] = Math.min(times[at] ?? 0, this.claimed[at + 1] ?? 0);
  }

  /** The table's newest version at `time`. Null before its history begins, and inside a gap. */
  versionAt(time: number): number | null {
    const index = this.indexIn(this.times, time);
    const version = this.versions[index];
    if (version === undefined) return null;
    const next = this.versions[index + 1] ?? this.newest + 1;
    return next === version + 1 || this.times[index] === time ? version : null;
  }

  /** The newest version dated `time` or earlier. It is above `versionAt` only where some writer's clock was off. */
  newestDatedBy(time: number): number | null {
    return this.versions[this.indexIn(this.claimed, time)] ?? null;
  }

  /** The newest version that a reader at `time` must have seen. */
  lastVisibleAt(time: number): number | null {
    return this.versions[this.indexIn(this.visible, time)] ?? null;
  }

  /** The newest version known to have existed at `time`. */
  lastKnownAt(time: number): number | null {
    return this.versions[this.indexIn(this.times, time)] ?? null;
  }

  /** The time of `version`, or of the newest known commit before it. */
  timeAtOrBefore(version: number): number | null {
    return this.times[this.indexIn(this.versions, version)] ?? null;
  }

  private indexIn(sorted: readonly number[], limit: number): number {
    const index = lastAtOrBelow(sorted, limit);
    if (index < 0) this.earlier?.needed();
    return index;
  }
}

/** The index of the last value that is not above `limit`, or -1. */
export function lastAtOrBelow(sorted: ArrayLike<number>, limit: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0) <= limit) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
