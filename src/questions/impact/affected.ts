/** Walks from a changed table to all that the change would hit. */
import { certaintyOnPath } from "../../core/certainty.js";
import { addIfNew, getOrAdd, unique } from "../../core/collections.js";
import { traitsOf } from "../../core/evidence-kinds.js";
import { bareName, isStored } from "../../core/object-types.js";
import type { LineageGraph } from "../../graph/graph.js";
import type { Subject } from "../../graph/lookup/subject.js";
import {
  evidenceOf,
  isVague,
  jobsOf,
  type Link,
  linkTarget,
  type NodeId,
  type Point,
  pointKey,
  shownColumn,
} from "../../graph/model.js";
import { ownersOf } from "../labels/lookup.js";
import { idleMentions } from "./idle-mentions.js";
import { ownJobs } from "./own-jobs.js";
import { scriptsOfJobs } from "./same-jobs.js";
import { schemaUses } from "./schema-uses.js";
import type { SqlTests, StarUse } from "./traced-sql.js";
import { type Affected, type ChangeKind, EFFECTS } from "./types.js";

interface Reached {
  readonly point: Point;
  readonly path: readonly string[];
  /** Null at the changed table itself. */
  readonly effect: Affected["effect"] | null;
  /** A table keeps its rows when its job breaks. A view that breaks takes its readers with it. */
  readonly keepsRows: boolean;
  /** The path so far rests on a script or task, which may not be what really runs. */
  readonly isGuess?: boolean;
  /** The ambiguous names on the path. */
  readonly names: readonly string[];
}

export async function affectedBy(
  graph: LineageGraph,
  subject: Subject,
  change: ChangeKind,
  tests: SqlTests,
  /** A view or script has no version, so it keeps a name that its column has lost. */
  formerName = subject.column,
): Promise<{ rows: Affected[]; stopped: string[]; names: Set<string> }> {
  const ownerOf = await ownersOf(graph.reader);
  const found = new Map<string, Affected>();
  const stopped = new Map<string, string>();
  const allNames = new Set<string>();
  /** By job, what it writes. */
  const targets = new Map<string, Set<NodeId>>();
  const note = (row: Affected): void => {
    const key = keyOf(row.type, row.table_id ?? row.name);
    const known = found.get(key);
    if (!known || EFFECTS.indexOf(row.effect) < EFFECTS.indexOf(known.effect)) found.set(key, row);
  };
  const label = (name: string, column: string | null): string =>
    column === null ? name : `${name}.${shownColumn(column)}`;

  const queue = unique([subject.column, formerName]).map(
    (column): Reached => ({
      point: { node: subject.node, column },
      path: [label(subject.name, column)],
      effect: null,
      keepsRows: true,
      names: [],
    }),
  );
  const seen = new Set<string>();
  const finder = graph.linkFinder("source", { withJobs: true, withCandidates: true });
  const first = queue[0];
  const starts = queue.map(({ point }) => point);
  const removesName = change === "drop-column" || change === "rename-column";
  const idle = removesName ? await idleMentions(finder, tests, starts, formerName) : [];
  // A change that has happened got past the table's own rules.
  const rules = graph.isToday ? await schemaUses(graph.reader, subject, change) : [];
  const [worst] = rules;
  if (worst) {
    const path = [label(subject.name, subject.column), label(subject.name, worst.generates)];
    note({
      type: "table",
      name: subject.name,
      table_id: Number(subject.node),
      effect: worst.effect,
      distance: 1,
      path,
      evidence: worst.evidence,
      certainty: worst.effect === "possible" ? "unknown" : "exact",
      owner: ownerOf(subject.node, worst.generates ?? subject.column),
      reason: rules.map(({ reason }) => reason).join("; "),
    });
  }
  for (const { generates: column, effect } of rules) {
    if (column === null) continue;
    const path = [label(subject.name, subject.column), label(subject.name, column)];
    queue.push({ point: { node: subject.node, column }, path, effect, keepsRows: true, names: [] });
  }
  let uses = new Map<Link, StarUse>();
  const testStars = async (links: Link[]): Promise<void> => {
    if (change === "add-column") uses = await tests.starUses(links);
  };
  for await (const [from, links] of finder.follow(queue, testStars)) {
    for (const link of from === first ? [...links, ...idle] : links) {
      const { table, newest } = link;
      const name = bareName(table.name, table.type);
      const effect = effectOn(link, from, change, uses.get(link));
      if (effect === null) continue;
      const jobs = [...jobsOf(link)].flatMap(([job, status]) => (status === "stopped" ? [] : [job]));
      if (jobs.length === 0) {
        if (from.effect === null && !newest.ambiguous_names)
          stopped.set(keyOf(table.type, newest.target_table_id ?? name), table.name);
        continue;
      }
      const target = linkTarget(link);
      const path = [...from.path, label(table.name, target.column)];
      const { certainty, isGuess } = certaintyOnPath(newest, from.isGuess);
      const names = [...from.names, ...(newest.ambiguous_names ?? [])];
      for (const each of names) allNames.add(each);
      const common = {
        effect,
        distance: path.length - 1,
        path,
        evidence: evidenceOf(link),
        certainty: names.length > 0 ? "unknown" : certainty,
        owner: ownerOf(table.id, target.column),
        reason: graph.ambiguous.reason(names),
      };
      if (table.id !== subject.node) note({ type: table.type, name, table_id: newest.target_table_id, ...common });
      for (const job of traitsOf(newest.evidence).sameRow ? [] : jobs) {
        if (job === null) continue;
        note({ type: "job", name: job, table_id: null, ...common, owner: ownerOf(`job:${job}`) ?? common.owner });
        getOrAdd(targets, job, () => new Set()).add(table.id);
      }
      const key = `${pointKey(target)} ${isStored(table.type) ? effect === "possible" : effect}`;
      if (addIfNew(seen, key) && !(table.id === subject.node && target.column === null))
        queue.push({ point: target, path, effect, keepsRows: isStored(table.type), isGuess, names });
    }
  }
  for (const row of await ownJobs(graph, subject, change))
    note({ ...row, owner: ownerOf(`job:${row.name}`) ?? ownerOf(subject.node, subject.column) });
  for (const [script, jobs] of await scriptsOfJobs(graph, targets)) {
    const other = found.get(keyOf("job", script));
    found.delete(keyOf("job", script));
    for (const name of jobs) {
      const row = found.get(keyOf("job", name));
      if (!row || !other) continue;
      const harder = EFFECTS.indexOf(other.effect) < EFFECTS.indexOf(row.effect) ? other : row;
      const reason = [harder.reason ?? [], `assumed to be the job that runs ${script}`].flat().join("; ");
      const owner = ownerOf(`job:${name}`) ?? ownerOf(`job:${script}`) ?? row.owner;
      found.set(keyOf("job", name), { ...harder, name, owner, reason });
    }
  }
  return {
    names: allNames,
    rows: [...found.values()],
    stopped: unique([...stopped].filter(([key]) => !found.has(key)).map(([, name]) => name)),
  };
}

function keyOf(type: Affected["type"], node: NodeId): string {
  return JSON.stringify([type, node]);
}

function effectOn(link: Link, from: Reached, change: ChangeKind, use: StarUse | undefined): Affected["effect"] | null {
  if (use === "ignores") return null;
  if (link.newest.ambiguous_names) return "possible";
  if (use === "unknown" || from.effect === "possible" || isVague(link, from.point.column)) return "possible";
  if (use !== undefined) return use === "inserts" ? "breaks" : "other-data";
  if (from.effect === null) return change === "alter-column" || change === "truncate-table" ? "other-data" : "breaks";
  return from.keepsRows ? "other-data" : from.effect;
}
