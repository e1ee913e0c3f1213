/** Folds the steps of a walk by version that differ only in their versions. */
import { compareText, getOrAdd } from "../../core/collections.js";
import { mergeRanges, type Range } from "../../core/ranges.js";
import { flowKey, type NodeId, sourceOf, type Step } from "../../graph/model.js";
import type { Hop } from "./types.js";

interface Fold {
  newest: Step;
  readonly read: Range[];
  readonly written: Range[];
  /** Of imported runs that state no version. */
  unnumbered: number;
}

export class Ranges {
  private readonly folds: Fold[] = [];
  /** By target, source, and all else that their rows would show. */
  private readonly known = new Map<NodeId, Map<NodeId, Map<string, Fold>>>();

  add(step: Step): void {
    const { link, distance } = step;
    const { newest, oldest = newest, flow, commit } = link;
    const bySource = getOrAdd(this.known, link.table.id, () => new Map<NodeId, Map<string, Fold>>());
    const byWay = getOrAdd(bySource, sourceOf(newest), () => new Map<string, Fold>());
    const way = `${distance} ${newest.evidence} ${newest.certainty} ${link.status} ${newest.changes_from_version === null}`;
    const more =
      flow || newest.ambiguous_names
        ? JSON.stringify([flowKey(flow), flow?.evidence, flow?.expression, newest.ambiguous_names])
        : "";
    const key = `${way}${more}${commit.job_id === null ? "" : `\0${commit.job_id}`}`;
    let fold = byWay.get(key);
    if (!fold) {
      fold = { newest: step, read: [], written: [], unnumbered: 0 };
      byWay.set(key, fold);
      this.folds.push(fold);
    } else if (isNewer(step, fold.newest)) fold.newest = step;
    const { source_version: read, target_version: written } = newest;
    if (read !== null)
      fold.read.push([Math.min(read, oldest.changes_from_version ?? oldest.source_version ?? read), read]);
    if (written !== null) fold.written.push([oldest.target_version ?? written, written]);
    else fold.unnumbered += link.commits;
  }

  /** Nearest first, and then by name, since the order in which a walk meets them depends on how they are stored. */
  rows(hopOf: (step: Step) => Hop): { hop: Hop; step: Step }[] {
    const rows = this.folds.map(({ newest, read, written, unnumbered }) => {
      const hop = hopOf(newest);
      hop.source_versions = read.length > 1 ? mergeRanges(read) : read;
      hop.target_versions = written.length > 1 ? mergeRanges(written) : written;
      hop.commits = hop.target_versions.reduce((sum, [from, to]) => sum + to - from + 1, unnumbered);
      return { hop, step: newest };
    });
    return rows.sort(({ hop: a }, { hop: b }) => a.distance - b.distance || byName(a, b));
  }
}

function isNewer({ link: a }: Step, { link: b }: Step): boolean {
  const order =
    (a.newest.target_version ?? -1) - (b.newest.target_version ?? -1) ||
    (a.commit.time ?? 0) - (b.commit.time ?? 0) ||
    (a.newest.source_version ?? -1) - (b.newest.source_version ?? -1);
  return order > 0;
}

function byName(a: Hop, b: Hop): number {
  return (
    compareText(a.name, b.name) ||
    compareText(a.source_table, b.source_table) ||
    compareText(a.target_table, b.target_table) ||
    (a.target_version ?? -1) - (b.target_version ?? -1) ||
    compareText(JSON.stringify(a), JSON.stringify(b))
  );
}
