/** Changes to a table's jobs and to its schema. */
import { BoundedCache } from "../../core/bounded-cache.js";
import { getOrAdd, groupBy, unique } from "../../core/collections.js";
import { traitsOf } from "../../core/evidence-kinds.js";
import { describeSchemaChange } from "../../core/words.js";
import type { LineageGraph } from "../../graph/graph.js";
import { type Flow, type GraphCommit, type GraphEdge, shownColumn, sourceOf } from "../../graph/model.js";
import type { Pausable } from "../../graph/pace.js";
import { type Finding, matters, type UpstreamTable, WEEK } from "./model.js";

type Names = Pick<LineageGraph, "flows" | "nameToday">;

const RUNS_COMPARED = 8;
const DATES = /\d{4}-?\d\d-?\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?/g;
/** A redacted number is written in hexadecimal. */
const LITERALS = /'(?:[^']|'')*'|\b(?:0x[\da-f]+|\d+(?:\.\d+)?)\b/g;

/**
 * A daily job changes its dates at every run, and perhaps other literals too. Only a literal that had been steady counts,
 * or at a job's second run, one that then stays.
 */
function hasChanged(now: string, last: string, earlier?: string, later?: string): boolean {
  if (now === last) return false;
  const plain = (text: string): string =>
    text
      .replace(/\/\*.*?\*\/|--[^\n]*/gs, " ")
      .replace(/\s+/g, " ")
      .replace(DATES, "0")
      .replace(/\bAS OF \d+/gi, "")
      .toLowerCase();
  const a = plain(now);
  const b = plain(last);
  if (a === b) return false;
  if (a.replace(LITERALS, "?") !== b.replace(LITERALS, "?")) return true;
  const [literals = [], lastLiterals, otherLiterals] = [a, b, plain(earlier ?? later ?? now)].map(
    (text) => text.match(LITERALS) ?? [],
  );
  const steady = earlier === undefined ? literals : lastLiterals;
  return literals.some((literal, at) => literal !== lastLiterals?.[at] && steady?.[at] === otherLiterals?.[at]);
}

/** Each job's loads, its updates and its deletes apart. */
function loadsByJob(commits: readonly GraphCommit[]): GraphCommit[][] {
  const loads = commits.filter(
    ({ effect, job_id }) =>
      effect !== "none" && effect !== "restore" && (job_id !== null || (effect !== "update" && effect !== "delete")),
  );
  const keyOf = ({ job_id, effect }: GraphCommit): string =>
    `${job_id}/${effect === "update" || effect === "delete" ? effect : ""}`;
  return [...groupBy(loads, keyOf).values()];
}

/** The oldest version whose edges and stamp can matter, if any: a load is compared with the two before it. */
export function firstCompared(commits: readonly GraphCommit[], since: number): number[] {
  const first = commits.find(({ time }) => time >= since);
  if (!first) return [];
  const earlier = loadsByJob(commits).map((runs) => {
    const at = runs.findIndex(({ time }) => time >= since);
    return at < 0 ? first.version : (runs[Math.max(0, at - 2)]?.version ?? 0);
  });
  return [earlier.reduce((a, b) => Math.min(a, b), first.version)];
}

const wayOf = ({ operation, effect }: GraphCommit): string => `${operation}/${effect}`;

/** How one column is computed, or the rows are joined, filtered or grouped. */
interface Rule {
  readonly text: string;
  readonly shapesRows: boolean;
  /** Who worded it. A script, a plan and a stamp each spell one expression in their own way. */
  readonly wording: string;
  /** The columns that it takes, which are the same in any wording. */
  readonly inputs: readonly string[];
}

interface Logic {
  /** Those that matter, by what they shape. */
  readonly rules: ReadonlyMap<string, Rule>;
  /** Who gave the columns, if every source has them all. Only then is a rule that is missing none. */
  readonly wholeBy: string | null;
}

function wordingOf(evidences: readonly string[]): string {
  const kinds = unique(evidences).map((evidence) => (traitsOf(evidence).origin === "stamp" ? "stamp" : evidence));
  // What the log adds of a table's own columns goes with any account.
  return unique(kinds.filter((kind) => !traitsOf(kind).columnsOnly))
    .sort()
    .join();
}

/** A commit's edges, each with its flows. */
interface Code {
  readonly hasGaps: boolean;
  readonly reads: readonly { readonly edge: GraphEdge; readonly flows: readonly Flow[] }[];
}

function codeOf(graph: Names, table: UpstreamTable, commit: GraphCommit | undefined): Code {
  const edges = (table.edgesAt.get(commit?.version ?? -1) ?? []).filter((edge) => !traitsOf(edge.evidence).restores);
  return { hasGaps: commit?.has_gaps ?? false, reads: edges.map((edge) => ({ edge, flows: graph.flows(edge) ?? [] })) };
}

function shapedBy({ target, transformation }: Flow): string {
  return target === null ? `the ${transformation.replace("_by", "ing")}` : shownColumn(target);
}

/** The rules that two runs of one statement spell differently. Null where they are not of one statement. */
function respelled(now: Code, then: Code): Set<string> | null {
  if (now.reads.length !== then.reads.length) return null;
  const rules = new Set<string>();
  for (const [index, { edge, flows }] of now.reads.entries()) {
    const last = then.reads[index];
    if (last?.edge.mapping_id !== edge.mapping_id || last.edge.evidence !== edge.evidence) return null;
    if (sourceOf(last.edge) !== sourceOf(edge)) return null;
    for (const [at, flow] of last.flows === flows ? [] : flows.entries()) {
      const other = last.flows[at];
      if (other?.source !== flow.source || other.target !== flow.target) return null;
      if (other.expression !== flow.expression) rules.add(shapedBy(flow));
    }
  }
  return rules;
}

/** With `only`, it has just those rules. */
function logicOf(table: UpstreamTable, { reads, hasGaps }: Code, only: ReadonlySet<string> | null): Logic {
  if (reads.some(({ flows }) => flows.some((flow) => flow.transformation === "unknown")))
    return { rules: new Map(), wholeBy: null };
  const chosen = reads.flatMap(({ edge, flows }) =>
    flows
      .filter((flow) => (only?.has(shapedBy(flow)) ?? true) && matters(table, flow.target))
      .map((flow) => ({
        ...flow,
        evidence: flow.evidence ?? edge.evidence,
        input: `${sourceOf(edge)}/${flow.source}`,
      })),
  );
  const groups = groupBy(chosen, shapedBy);
  const rules = [...groups].map(([what, group]): [string, Rule] => [
    what,
    {
      text: unique(group.map((flow) => flow.expression))
        .sort()
        .join("; "),
      shapesRows: group[0]?.target === null,
      wording: wordingOf(group.map(({ evidence }) => evidence)),
      inputs: unique(group.map(({ input }) => input)).sort(),
    },
  ]);
  const isWhole = !hasGaps && reads.every(({ edge }) => edge.within_table || edge.mapping_id !== null);
  const evidences = reads.flatMap(({ edge, flows }) => unique(flows.map((flow) => flow.evidence ?? edge.evidence)));
  return { rules: new Map(rules), wholeBy: isWhole ? wordingOf(evidences) : null };
}

/** Better or other evidence of the same code is no change to it. */
function ruleChanged(what: string, now: Logic, then: Logic, before: Logic, after: Logic): boolean {
  const [rule, last, earlier, later] = [now, then, before, after].map(({ rules }) => rules.get(what));
  const areWhole = now.wholeBy !== null && then.wholeBy !== null;
  if (!rule || !last) {
    const [lacking, other] = rule ? [then, now] : [now, then];
    // A definition lists no joins or filters, so only its like can show that one came or went.
    const isComparable = !(rule ?? last)?.shapesRows || lacking.wholeBy === (other.wholeBy ?? lacking.wholeBy);
    if (lacking.wholeBy === null || !isComparable) return false;
  } else if (rule.wording !== last.wording) return areWhole && rule.inputs.join() !== last.inputs.join();
  return hasChanged(rule?.text ?? "", last?.text ?? "", earlier?.text, later?.text);
}

/** `codes` are of a run, the one before it, and the two that tell whether a literal had been steady. */
function changedRules(
  table: UpstreamTable,
  codes: Record<"now" | "last" | "before" | "after", Code>,
  isSecondWay: boolean,
): string[] {
  const only = respelled(codes.now, codes.last);
  if (only?.size === 0) return [];
  const now = logicOf(table, codes.now, only);
  const then = logicOf(table, codes.last, only);
  if (now.rules.size === 0 || then.rules.size === 0) return [];
  const before = logicOf(table, codes.before, only);
  const after = logicOf(table, codes.after, only);
  return [...new Map([...now.rules, ...then.rules])]
    .filter(([what, { shapesRows }]) => !(isSecondWay && shapesRows) && ruleChanged(what, now, then, before, after))
    .map(([what]) => `${what}: ${then.rules.get(what)?.text ?? "none"} → ${now.rules.get(what)?.text ?? "none"}`);
}

/** Compares each load with the one before it by the same job. */
export function* codeChanges(graph: Names, table: UpstreamTable): Pausable<Finding[]> {
  const findings: Finding[] = [];
  const stampAt = new Map(table.stamps.map((stamp) => [stamp.version, stamp]));
  const firstLoad = table.commits[0]?.version === 0 && table.commits.find(({ effect }) => effect !== "none");
  const recent = new BoundedCache<GraphCommit | undefined, Code>(RUNS_COMPARED);
  const code = (commit?: GraphCommit): Code => getOrAdd(recent, commit, () => codeOf(graph, table, commit));
  for (const runs of loadsByJob(table.commits)) {
    for (const [at, commit] of runs.entries()) {
      const last = runs[at - 1];
      const earlier = runs[at - 2];
      if (!last || commit.time < table.since - WEEK) continue;
      yield;
      const { version } = commit;
      const later = earlier ? undefined : runs[at + 1];
      // A job often fills its table in one way, and then keeps it up in another, with a MERGE or a filter for new rows.
      const isSecondWay = last === firstLoad && wayOf(last) !== wayOf(commit);
      const codes = { before: code(earlier), last: code(last), now: code(commit), after: code(later) };
      const changed = changedRules(table, codes, isSecondWay);
      for (const detail of changed) findings.push({ version, finding: "expression", detail, score: 1 });
      if (changed.length > 0) continue;
      const [stamp, lastStamp, ...others] = [commit, last, earlier, later].map((run) =>
        stampAt.get(run?.version ?? -1),
      );
      const sqlChanged =
        stamp?.sql_text &&
        lastStamp?.sql_text &&
        last.version > 0 &&
        !isSecondWay &&
        hasChanged(stamp.sql_text, lastStamp.sql_text, ...others.map((other) => other?.sql_text ?? undefined));
      const codeChanged = stamp?.job_version && lastStamp?.job_version && stamp.job_version !== lastStamp.job_version;
      const details = [
        sqlChanged && `the SQL differs from that of v${last.version}`,
        codeChanged && `the job's code went from ${lastStamp.job_version} to ${stamp.job_version}`,
      ].filter(Boolean);
      if (details.length > 0) findings.push({ version, finding: "sql", detail: details.join("; "), score: 0.4 });
    }
  }
  return findings;
}

export function schemaChanges(graph: Names, table: UpstreamTable): Finding[] {
  return table.changes.map((change) => {
    const column =
      change.column_name &&
      graph.nameToday(table.id, change.change === "drop" ? change.version - 1 : change.version, change.column_name);
    return {
      version: change.version,
      finding: "schema",
      detail: describeSchemaChange(change),
      score: matters(table, column) && change.change !== "add" ? 0.9 : 0.2,
    };
  });
}
