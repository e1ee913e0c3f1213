/** The nodes with the most downstream of them. */
import { getOrAdd } from "../../core/collections.js";
import type { Pace } from "../../graph/pace.js";

interface Node {
  readonly readers: Node[];
  sources: number;
  /** No node reaches more than one that reaches it. */
  atMost: number;
  seenFrom: Node | null;
}

export interface Reach<Candidate> {
  readonly candidate: Candidate;
  readonly all: number;
  readonly direct: number;
}

/** Of `candidates`, the first `count` by reach. Ties keep their order. */
export async function widestReach<Candidate extends { readonly key: string }>(
  links: readonly { readonly source: string; readonly target: string }[],
  candidates: readonly Candidate[],
  count: number,
  pace: Pace,
): Promise<Reach<Candidate>[]> {
  const nodes = new Map<string, Node>();
  const nodeOf = (key: string): Node =>
    getOrAdd(nodes, key, () => ({ readers: [], sources: 0, atMost: Infinity, seenFrom: null }));
  for (const { source, target } of links) {
    if (source === target) continue;
    nodeOf(source).readers.push(nodeOf(target));
    nodeOf(target).sources++;
  }
  const best: (Reach<Candidate> & { readonly place: number })[] = [];
  const starts = candidates.map((candidate, place) => ({ candidate, place, start: nodeOf(candidate.key) }));
  // Walks from the tables with no source come first, since they rule out most others.
  for (const { candidate, place, start } of starts.sort((a, b) => a.start.sources - b.start.sources)) {
    if (start.readers.length === 0 || start.atMost < (best[count - 1]?.all ?? 0)) continue;
    if (pace.isDue()) await pace.pause();
    const reached = downstreamOf(start);
    for (const node of reached) node.atMost = Math.min(node.atMost, reached.length - 1);
    best.push({ candidate, place, all: reached.length - 1, direct: start.readers.length });
    best.sort((a, b) => b.all - a.all || a.place - b.place).splice(count);
  }
  return best;
}

/** With `start` itself. */
function downstreamOf(start: Node): Node[] {
  const reached = [start];
  start.seenFrom = start;
  for (const { readers } of reached) {
    for (const reader of readers) {
      if (reader.seenFrom !== start) reached.push(reader);
      reader.seenFrom = start;
    }
  }
  return reached;
}
