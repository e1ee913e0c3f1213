/** The marks that keep a picture which is cut off from looking whole. */
import { groupBy, unique } from "../../core/collections.js";
import { grouped } from "../../core/words.js";
import type { Side } from "../../questions/scene/types.js";
import type { Hop } from "../../questions/trace/types.js";
import { nearAndFar, nodeOf } from "./ends.js";

export const NEIGHBOUR: Readonly<Record<Side, string>> = { upstream: "source", downstream: "reader" };

export function undrawnText(count: number, noun: string): string {
  return `+${grouped(count)} ${noun}${count === 1 ? "" : "s"} not drawn`;
}

/** For the box where `hops` start, each of which would be an arrow. One that leads to a drawn box counts as an edge. */
export function undrawnSteps(hops: readonly Hop[], isDrawn: (node: number | string) => boolean): string[] {
  const far = (hop: Hop): number | string => nodeOf(nearAndFar(hop)[1]);
  const byNoun = groupBy(hops, (hop) => (isDrawn(far(hop)) ? "edge" : NEIGHBOUR[hop.direction]));
  return [...byNoun].map(([noun, own]) =>
    undrawnText(noun === "edge" ? own.length : unique(own.map(far)).length, noun),
  );
}
