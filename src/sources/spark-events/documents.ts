/**
 * Turns a query that has ended into documents. Its plans are one document, with attribute ids and addresses renumbered,
 * so that every run of the same job shares it.
 */
import { hash } from "node:crypto";
import { getOrAdd, unique } from "../../core/collections.js";
import type { Json } from "../../core/json.js";
import { withoutSecrets } from "../../redaction/kept-text.js";
import { redactLocation } from "../../redaction/redacted.js";
import { normalizePlans } from "../../sql/plan/normalize.js";
import type { ImportSession } from "../import-session.js";
import type { DocumentKind } from "../types.js";
import { namesIn } from "./read-commands.js";
import type { ApplicationFacts, BatchProgress, Execution, StateScan, StoredQuery } from "./types.js";

export interface Gathered {
  readonly executions: Execution<string>[];
  readonly states: StateScan[];
  readonly progress?: BatchProgress;
  readonly isUnfinished?: true;
  user?: string;
  notebook?: string;
}

/** What an application's later queries need of its earlier events. */
export interface Memory {
  facts: ApplicationFacts;
  isDatabricks: boolean;
  readonly seen: Record<string, [number, number]>;
  /** The newest checkpoints, each with the earlier ones that it read. */
  readonly frames: Pick<Gathered, "executions" | "states">[];
}

const FRAMES_KEPT = 20;
const READS_OR_WRITES =
  /Location: |Scan (?!ExistingRDD|OneRow)|BatchScan|(?:SaveInto|InsertInto|MergeInto|Update|Delete|Overwrite)\w*Command|AsSelect|ExecV1/;
const added = new WeakMap<ImportSession, Set<string>>();

export function storeQuery(query: Gathered, memory: Memory, session: ImportSession, origin: string): void {
  const { executions, progress, isUnfinished, user, notebook } = query;
  const isTelling =
    executions.some(({ plan, bytes }) => bytes > 0 || READS_OR_WRITES.test(plan)) ||
    (executions.length > 0 && query.states.some(({ purpose }) => purpose === "statistics"));
  if (!isTelling) return;
  const addOnce = (kind: DocumentKind, body: object): string => {
    const topic = hash("md5", JSON.stringify(body));
    const topics = getOrAdd(added, session, () => new Set<string>());
    if (!topics.has(topic)) session.add({ kind, topic, body: body as Json, origin });
    topics.add(topic);
    return topic;
  };
  const keptPath = (path: string): string =>
    withoutSecrets(session.hasher ? redactLocation(path, session.hasher) : path);
  const keptStates = (states: readonly StateScan[]): StateScan[] =>
    states.map((state) => ({ ...state, path: keptPath(state.path) }));

  const frames = framesRead(executions, memory);
  const earlier = unique(frames.flatMap((frame) => frame.executions));
  const earlierStates = unique(frames.flatMap((frame) => frame.states));
  if (executions.some(({ id, root, isFrame }) => isFrame && id === root)) {
    const own = { executions: [...earlier, ...executions], states: [...earlierStates, ...query.states] };
    if (own.executions.length <= FRAMES_KEPT && memory.frames.push(own) > FRAMES_KEPT) memory.frames.shift();
  }

  const texts = unique([...executions, ...earlier].map(({ plan }) => plan));
  const indexed = (each: Execution<string>): Execution => ({ ...each, plan: texts.indexOf(each.plan) });
  const cached = texts.filter((plan) => plan.includes("InMemoryRelation"));
  const seen = Object.entries(cached.length > 0 ? memory.seen : {})
    .map(([path, versions]) => [keptPath(path), versions] as const)
    .filter(([path]) => cached.some((plan) => plan.includes(path.slice(path.lastIndexOf("/")))));
  const body: StoredQuery = {
    // On Databricks, the application's user is always root.
    application: memory.isDatabricks ? { ...memory.facts, user: null } : memory.facts,
    attachment: addOnce("spark-plans", normalizePlans(texts)),
    executions: executions.map(indexed).sort((a, b) => a.id - b.id),
    states: keptStates(query.states),
    earlier: earlier.length > 0 ? { executions: earlier.map(indexed), states: keptStates(earlierStates) } : undefined,
    seen: seen.length > 0 ? Object.fromEntries(seen) : undefined,
    progress: progress && {
      ...progress,
      sink: keptPath(progress.sink),
      sources: progress.sources.map((source) => ({ ...source, description: keptPath(source.description) })),
    },
    isUnfinished,
    user,
    notebook,
  };
  const [first] = body.executions;
  session.add({
    kind: "spark",
    topic: `${memory.facts.id}/${first?.id}/${first?.start}`,
    body: body as object as Json,
    origin,
  });
  for (const name of texts.flatMap(namesIn)) addOnce("spark-name", name);
}

/** The checkpoints whose result a plan scans: an RDD keeps the attribute ids of the plan that made it. */
function framesRead(executions: readonly Execution<string>[], { frames }: Memory): Memory["frames"] {
  if (frames.length === 0) return [];
  const ids = executions.flatMap(({ plan }) =>
    [...plan.matchAll(/Scan ExistingRDD[^\n]*\nOutput \[\d+\]: \[[^\n]*?(#\d+)/g)].map(
      ([, id = ""]) => new RegExp(`${id}\\b`),
    ),
  );
  return frames.filter((frame) =>
    frame.executions.some(({ plan, isFrame }) => isFrame && ids.some((id) => id.test(plan))),
  );
}
