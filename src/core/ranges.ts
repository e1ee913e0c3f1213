/** Both ends count. Lists of ranges are sorted, and no two touch. */
export type Range = readonly [from: number, to: number];

export function mergeRanges(ranges: Iterable<Range>): Range[] {
  const merged: [number, number][] = [];
  for (const [from, to] of [...ranges].sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && from <= last[1] + 1) last[1] = Math.max(last[1], to);
    else merged.push([from, to]);
  }
  return merged;
}

export function rangesOf(versions: readonly number[]): Range[] {
  return mergeRanges(versions.map((version): Range => [version, version]));
}

export function inRanges(ranges: readonly Range[], version: number): boolean {
  return ranges.some(([from, to]) => from <= version && version <= to);
}

export function withoutRanges(ranges: readonly Range[], holes: readonly Range[]): Range[] {
  let rest = [...ranges];
  for (const [start, end] of holes.filter(([from, to]) => from <= to)) {
    rest = rest
      .flatMap(([from, to]): Range[] => [
        [from, Math.min(to, start - 1)],
        [Math.max(from, end + 1), to],
      ])
      .filter(([from, to]) => from <= to);
  }
  return rest;
}

export function gapsBetween(ranges: readonly Range[]): Range[] {
  return ranges.flatMap(([, to], index): Range[] => {
    const next = ranges[index + 1];
    return next ? [[to + 1, next[0] - 1]] : [];
  });
}

/** The versions whose whole state can be replayed: from version 0 or from a checkpoint, with no commit missing. */
export function replayableRanges(commits: readonly Range[], checkpoints: readonly number[]): Range[] {
  const starts = inRanges(commits, 0) ? [0, ...checkpoints] : checkpoints;
  return mergeRanges(
    starts.map((start): Range => {
      const run = commits.find(([from, to]) => from <= start + 1 && start <= to);
      return [start, run ? run[1] : start];
    }),
  );
}

export function describeRanges(ranges: readonly Range[]): string {
  return ranges.map(([from, to]) => (from === to ? `v${from}` : `v${from} to v${to}`)).join(", ");
}
