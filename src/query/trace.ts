import type { Answer } from "../model/answers.js";
import { getOrAdd, unique } from "../model/collections.js";
import { DeltaLineageError } from "../model/errors.js";
import { type Hop, OBJECT_TYPES, type TraceOptions } from "../model/questions.js";
import { isoTime } from "../model/time.js";
import { counted } from "../model/words.js";
import type { Reader } from "../registry/read.js";
import { timeArgument } from "./arguments.js";
import { unknownReaders, unknownSources } from "./graph/blind-spots.js";
import { type Link, linkSource, linksInto, linksOutOf, linkTarget, type Point, pointKey } from "./graph/links.js";
import { statusOf } from "./graph/link-status.js";
import { GraphStore, shownColumn, sourceOf } from "./graph/store.js";
import { findSubject, type Subject } from "./graph/subject.js";
import { readRange, type VersionPoint, VersionWalk } from "./graph/version-walk.js";

export type Direction = Hop["direction"];

export interface Step {
  readonly link: Link;
  readonly distance: number;
  /** Where the walk stood, and where the link led it. */
  readonly from: Point;
  readonly to: Point;
}

export interface Walked {
  readonly steps: readonly Step[];
  readonly caveats: readonly string[];
}

export function depthArgument(depth: TraceOptions["depth"] = 5): number {
  if (depth === "all") return Number.POSITIVE_INFINITY;
  if (Number.isSafeInteger(depth) && depth >= 1) return depth;
  throw new DeltaLineageError("usage", `A depth of ${depth} is not possible.`, "Give a whole number from 1, or all.");
}

/** Breadth first, and each point once, so that cycles and diamonds cost no more than their size. */
export async function walk(
  store: GraphStore,
  subject: Subject,
  direction: Direction,
  options: TraceOptions,
): Promise<Walked> {
  const depth = depthArgument(options.depth);
  const versions = subject.version === null ? null : new VersionWalk(store);
  const up = direction === "upstream";
  const linksFrom = (point: VersionPoint): Promise<Link[]> =>
    versions ? (up ? versions.into(point) : versions.outOf(point)) : (up ? linksInto : linksOutOf)(store, point);
  const keyOf = (point: VersionPoint): string =>
    pointKey(point) + (versions ? `${point.writes.join()}${point.holding}` : "");

  const start: VersionPoint = { ...subject, writes: [subject.version ?? 0, subject.version ?? 0], holding: true };
  const [visited, taken] = [new Set([keyOf(start)]), new Set<string>()];
  const steps: Step[] = [];
  let beyond = 0;
  for (let [frontier, distance] = [[start], 1]; frontier.length > 0; distance++) {
    const next: VersionPoint[] = [];
    for (const from of frontier) {
      for (const link of await linksFrom(from)) {
        const { newest, flow } = link;
        const key = JSON.stringify([
          linkSource(link),
          linkTarget(link),
          flow?.transformation,
          versions && [newest.target_version, newest.source_version],
        ]);
        if (taken.has(key) || (options.directOnly && flow?.kind === "indirect")) continue;
        taken.add(key);
        if (distance > depth) {
          beyond++;
          continue;
        }
        const writes = up ? readRange(newest) : ([newest.target_version, newest.target_version] as const);
        const to = up ? linkSource(link) : linkTarget(link);
        steps.push({ link, distance, from, to });
        // Where the version that was read is unknown, it may have been any.
        const point = {
          ...to,
          writes: writes ?? [0, Number.MAX_SAFE_INTEGER],
          holding: !up || newest.changes_from_version === null,
        };
        if (!visited.has(keyOf(point))) next.push(point);
        visited.add(keyOf(point));
      }
    }
    frontier = next;
  }

  const ids = unique([subject.node, ...steps.map(({ to }) => to.node)]).filter((node) => typeof node === "number");
  await store.load(ids);
  const tables = await Promise.all(ids.map((id) => store.table(id)));
  const blind = up
    ? unknownSources(tables, (table, commit) => !versions || versions.hasCrossed(table.id, commit.version))
    : await unknownReaders(store.reader);
  const vague = steps.filter(({ from, link }) => from.column !== null && link.flow === null).length;
  return {
    steps,
    caveats: [
      ...blind,
      ...(vague > 0
        ? [
            `${counted(vague, "step")} with no column lineage may or may not carry the column, and whole tables are followed from there.`,
          ]
        : []),
      ...(beyond > 0 ? [`There is more ${direction} beyond depth ${depth}; raise the depth, or give all.`] : []),
    ],
  };
}

/** With `byVersion`, a step is one commit's, and has the status of the whole link that it is part of. */
export function hopsOf(steps: readonly Step[], direction: Direction, byVersion: boolean): Hop[] {
  const statuses = new Map<string, Hop["status"]>();
  const wholeStatus = ({ table, newest }: Link): Hop["status"] =>
    getOrAdd(statuses, JSON.stringify([table.id, sourceOf(newest)]), () =>
      statusOf({ table, edges: table.edges.filter((edge) => sourceOf(edge) === sourceOf(newest)) }),
    );
  return steps.map((step) => hopOf(step, direction, byVersion ? wholeStatus(step.link) : statusOf(step.link)));
}

function hopOf({ link, distance }: Step, direction: Direction, status: Hop["status"]): Hop {
  const { table, edges, newest, flow } = link;
  const commit = table.commitAt.get(newest.target_version);
  const [source_column = null, target_column = null] = [flow?.source, flow?.target].map((column) =>
    column ? shownColumn(column) : null,
  );
  const [name, column] = direction === "upstream" ? [newest.source_table, source_column] : [table.name, target_column];
  return {
    direction,
    distance,
    name: column === null ? name : `${name}.${column}`,
    type: direction === "upstream" ? newest.source_type : "table",
    source_table_id: newest.source_table_id,
    source_table: newest.source_table,
    source_column,
    source_version: newest.source_version,
    earliest_possible_version: newest.earliest_possible_version,
    changes_from_version: newest.changes_from_version,
    target_table_id: table.id,
    target_table: table.name,
    target_column,
    target_version: newest.target_version,
    evidence: newest.evidence,
    certainty: newest.certainty,
    transformation: flow?.transformation ?? null,
    expression: flow?.expression ?? null,
    job_id: commit?.job_id ?? null,
    commits: unique(edges.map((edge) => edge.target_version)).length,
    last_seen_at: isoTime(commit?.time ?? 0),
    status,
  };
}

export async function trace(
  reader: Reader,
  text: string,
  directions: readonly Direction[],
  options: TraceOptions,
): Promise<Answer<Hop>> {
  const unknown = options.types?.find((type) => !OBJECT_TYPES.includes(type));
  if (unknown !== undefined)
    throw new DeltaLineageError("usage", `"${String(unknown)}" is not a type.`, `Use ${OBJECT_TYPES.join(", ")}.`);
  const at = options.at === undefined ? undefined : timeArgument(options.at);
  const store = await GraphStore.open(reader, at);
  const subject = await findSubject(store, text, options.column, at);
  const answer: Answer<Hop> = { rows: [], caveats: [...subject.caveats] };
  for (const direction of directions) {
    const { steps, caveats } = await walk(store, subject, direction, options);
    const hops = hopsOf(steps, direction, subject.version !== null);
    answer.rows = answer.rows.concat(options.types ? ofTypes(hops, steps, options.types) : hops);
    answer.caveats.push(...caveats);
  }
  return answer;
}

/** A job is no node between tables: it is what made a step. */
function ofTypes(hops: readonly Hop[], steps: readonly Step[], types: NonNullable<TraceOptions["types"]>): Hop[] {
  return hops.flatMap((hop, index): Hop[] => {
    const { table, edges } = steps[index]?.link ?? {};
    const jobs = types.includes("job")
      ? unique(edges?.flatMap((edge) => table?.commitAt.get(edge.target_version)?.job_id ?? []) ?? [])
      : [];
    return [
      ...(types.includes(hop.type) ? [hop] : []),
      ...jobs.map((job_id): Hop => ({ ...hop, name: job_id, type: "job", job_id })),
    ];
  });
}
