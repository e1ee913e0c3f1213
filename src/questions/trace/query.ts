import type { Answer } from "../../core/answers.js";
import { certaintyOf } from "../../core/certainty.js";
import { DeltaLineageError, OptionError } from "../../core/errors.js";
import { bareName, OBJECT_TYPES } from "../../core/object-types.js";
import type { OpenPart, Paging, Part } from "../../core/paging.js";
import { counted } from "../../core/words.js";
import { LineageGraph, type WalkOptions } from "../../graph/graph.js";
import { timeArgument } from "../../graph/lookup/arguments.js";
import { findSubject, type Subject } from "../../graph/lookup/subject.js";
import { evidenceOf, jobsOf, type Link, shownColumn, type Step } from "../../graph/model.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { timeText } from "../time-text.js";
import { Ranges } from "./ranges.js";
import { DEFAULT_DEPTH, type Hop, type TraceOptions } from "./types.js";

export type Direction = Hop["direction"];

export interface Walked {
  readonly steps: readonly Step[];
  readonly caveats: readonly string[];
}

export const UNDATED_DEFINITIONS =
  "Views, reports and other definitions carry no dates, so they are shown as they are today.";

const ALWAYS_COUNTED = 1000;
const UNFINISHED = "The walk stopped once this page was full. Only the last page has the total and all the caveats.";

function depthArgument(depth: TraceOptions["depth"] = DEFAULT_DEPTH): number {
  if (depth === "all") return Number.POSITIVE_INFINITY;
  if (Number.isSafeInteger(depth) && depth >= 1) return depth;
  throw new DeltaLineageError("usage", `A depth of ${depth} is not possible.`, "Give a whole number from 1, or all.");
}

export async function walk(
  graph: LineageGraph,
  subject: Subject,
  direction: Direction,
  options: TraceOptions & Pick<WalkOptions, "withCandidates">,
): Promise<Walked> {
  const steps: Step[] = [];
  return { steps, caveats: await visitSteps(graph, subject, direction, options, (step) => steps.push(step)) };
}

/** Returns the caveats, or none where `hasEnough` ended the walk. */
export async function visitSteps(
  graph: LineageGraph,
  subject: Subject,
  direction: Direction,
  options: TraceOptions & Pick<WalkOptions, "among" | "hasEnough" | "inRanges" | "withCandidates">,
  visit: (step: Step) => void,
): Promise<string[]> {
  const depth = depthArgument(options.depth);
  const end = await graph.walk(
    subject,
    { ...options, direction, depth, withJobs: options.types?.includes("job") },
    visit,
  );
  if (!end) return [];
  return [
    ...end.blindSpots,
    ...(graph.hasImports && !graph.isToday ? [UNDATED_DEFINITIONS] : []),
    ...vagueCaveats(end.vagueSteps),
    ...(end.hasMore ? [`There is more ${direction} beyond depth ${depth}; raise the depth, or give all.`] : []),
  ];
}

export function vagueCaveats(steps: number): string[] {
  const caveat = `${counted(steps, "step")} with no column lineage may or may not carry the column, and whole tables are followed from there.`;
  return steps > 0 ? [caveat] : [];
}

export function hopOf(graph: LineageGraph, { link, distance }: Step, direction: Direction): Hop {
  const { table, newest, flow } = link;
  const source_column = flow?.source ? shownColumn(flow.source) : null;
  const target_column = flow?.target ? shownColumn(flow.target) : null;
  const type = direction === "upstream" ? newest.source_type : table.type;
  const name = bareName(direction === "upstream" ? newest.source_table : table.name, type);
  const { time } = link.commit;
  const column = direction === "upstream" ? source_column : target_column;
  return {
    direction,
    distance,
    name: column === null ? name : `${name}.${column}`,
    type,
    source_table_id: newest.source_table_id,
    source_table: newest.source_table,
    source_type: newest.source_type,
    source_column,
    source_version: newest.source_version,
    earliest_possible_version: newest.earliest_possible_version,
    changes_from_version: newest.changes_from_version,
    target_table_id: newest.target_table_id,
    target_table: table.name,
    target_type: table.type,
    target_column,
    target_version: newest.target_version,
    evidence: evidenceOf(link),
    certainty: certaintyOf(newest),
    transformation: flow?.transformation ?? null,
    expression: flow?.expression || null,
    job_id: link.commit.job_id,
    commits: link.commits,
    last_seen_at: time === null ? null : timeText(time),
    status: link.status,
    reason: graph.ambiguous.reason(newest.ambiguous_names),
  };
}

export async function trace(
  reader: Reader,
  text: string,
  directions: readonly Direction[],
  options: TraceOptions,
): Promise<Answer<Hop>> {
  const { rows, caveats } = await someHops(reader, text, directions, options, { limit: Infinity, offset: 0 });
  return { rows, caveats };
}

/** Only the rows that are wanted are built. The total and the caveats need the whole walk, so a long one goes without. */
export async function someHops(
  reader: Reader,
  text: string,
  directions: readonly Direction[],
  options: TraceOptions,
  { limit, offset }: Paging,
): Promise<OpenPart<Hop>> {
  const unknown = options.types?.find((type) => !OBJECT_TYPES.includes(type));
  if (unknown !== undefined)
    throw new DeltaLineageError("usage", `"${String(unknown)}" is not a type.`, `Use ${OBJECT_TYPES.join(", ")}.`);
  const at = options.at === undefined ? undefined : timeArgument(options.at);
  const graph = await LineageGraph.open(reader, at);
  const subject = await findSubject(graph, text, options.column, at);
  if (options.ranges && subject.version === null)
    throw new OptionError((option) => [
      `${option("ranges")} is for a question about a version.`,
      "Name one, as in TABLE@v2 or TABLE@latest.",
    ]);
  const answer: Part<Hop> = { rows: [], total: 0, caveats: [...subject.caveats] };
  const isNextWanted = (): boolean => answer.total++ >= offset && answer.rows.length < limit;
  // A row of ranges is whole only once the walk has ended.
  const hasEnough = (): boolean => !options.ranges && answer.total > Math.max(offset + limit, ALWAYS_COUNTED);
  const add = (link: Link, hop: () => Hop): void => {
    if (options.types) {
      for (const each of ofTypes(hop(), link, options.types)) if (isNextWanted()) answer.rows.push(each);
    } else if (isNextWanted()) answer.rows.push(hop());
  };
  for (const direction of directions) {
    const ranges = options.ranges ? new Ranges() : null;
    const caveats = await visitSteps(
      graph,
      subject,
      direction,
      { ...options, hasEnough, inRanges: options.ranges, withCandidates: true },
      (step) => (ranges ? ranges.add(step) : add(step.link, () => hopOf(graph, step, direction))),
    );
    for (const { hop, step } of ranges?.rows((each) => hopOf(graph, each, direction)) ?? []) add(step.link, () => hop);
    if (hasEnough()) return { rows: answer.rows, total: null, caveats: [...answer.caveats, UNFINISHED] };
    answer.caveats.push(...caveats.filter((caveat) => !answer.caveats.includes(caveat)));
  }
  return answer;
}

/** A job is no node between tables: it is what made a step. */
function ofTypes(hop: Hop, link: Link, types: NonNullable<TraceOptions["types"]>): Hop[] {
  const jobs = types.includes("job") ? [...jobsOf(link).keys()].filter((job) => job !== null) : [];
  return [
    ...(types.includes(hop.type) ? [hop] : []),
    ...jobs
      .filter((job) => hop.type !== "job" || job !== hop.name)
      .map((job_id): Hop => ({ ...hop, name: job_id, type: "job", job_id })),
  ];
}
