import { unique } from "../model/collections.js";
import { DeltaLineageError } from "../model/errors.js";
import {
  type Affected,
  CHANGE_KINDS,
  type ChangeKind,
  type Impact,
  type ImpactLevel,
  OBJECT_TYPES,
  type Risk,
} from "../model/questions.js";
import { counted } from "../model/words.js";
import type { Reader } from "../registry/read.js";
import { unknownReaders } from "./graph/blind-spots.js";
import { jobsOf, type Link, LinkFinder, linkTarget, type Point, pointKey, withLinks } from "./graph/links.js";
import { GraphStore, sameColumn, shownColumn } from "./graph/store.js";
import { findSubject, type Subject } from "./graph/subject.js";
import { ownersOf } from "./labels.js";

/** Whether a commit's SQL would take a column added to the table. Null where it has no SQL, or that does not tell. */
export type StarTest = (tableId: number, reader: { table_id: number; version: number }) => Promise<boolean | null>;

const SEVERITY: readonly Affected["effect"][] = ["breaks", "other-data", "possible"];

export function impactLevel(count: number): ImpactLevel {
  return count === 0 ? "none" : count <= 10 ? "low" : count <= 30 ? "medium" : count <= 100 ? "high" : "critical";
}

export function risksOf(rows: readonly Pick<Affected, "type">[]): Risk[] {
  const [reports = 0, apis = 0] = ["report", "api"].map((type) => rows.filter((row) => row.type === type).length);
  const risk = (kind: Risk["kind"], reason: string, recommendation: string): Risk => ({
    kind,
    level: "high",
    reason,
    recommendation,
  });
  return [
    ...(reports > 5
      ? [risk("business", `${reports} reports are affected.`, "Tell their owners first, and agree on a date.")]
      : []),
    ...(apis > 10
      ? [risk("system", `${apis} APIs are affected.`, "Keep the old shape available until their clients have moved.")]
      : []),
    ...(impactLevel(rows.length) === "critical"
      ? [
          risk(
            "overall",
            `${rows.length} objects are affected.`,
            "Make the change in stages, with senior approval and a way back.",
          ),
        ]
      : []),
  ];
}

/** Who a change to a table would hit, exact to the column where the lineage is. */
export async function impact(
  reader: Reader,
  takesStar: StarTest,
  text: string,
  change: ChangeKind,
  column: string | undefined,
): Promise<Impact> {
  if (!CHANGE_KINDS.includes(change))
    throw new DeltaLineageError("usage", `"${change}" is not a change.`, `Use ${CHANGE_KINDS.join(", ")}.`);
  const store = await GraphStore.open(reader);
  const subject = await findSubject(store, text, change === "add-column" ? undefined : column);
  const onColumn = change.endsWith("-column") && change !== "add-column";
  if (onColumn === (subject.column === null)) {
    const cause = onColumn ? `${change} needs a column.` : `${change} is not a change to an existing column.`;
    throw new DeltaLineageError("usage", cause, onColumn ? "Give --column NAME." : "Give the table alone.");
  }
  const { rows, stopped } = await affectedBy(store, subject, change, takesStar);
  rows.sort(
    (a, b) =>
      OBJECT_TYPES.indexOf(a.type) - OBJECT_TYPES.indexOf(b.type) ||
      SEVERITY.indexOf(a.effect) - SEVERITY.indexOf(b.effect) ||
      a.distance - b.distance,
  );
  return {
    table_name: subject.name,
    change,
    column: subject.column === null ? (column ?? null) : shownColumn(subject.column),
    level: impactLevel(rows.length),
    rows,
    risks: risksOf(rows),
    caveats: [
      ...subject.caveats,
      ...(stopped.length > 0
        ? [
            `Left out: ${counted(stopped.length, "table")} that used it once and no longer: ${stopped.slice(0, 5).join(", ")}.`,
          ]
        : []),
      ...(await unknownReaders(reader)),
    ],
  };
}

interface Reached {
  readonly point: Point;
  readonly path: readonly string[];
  /** Null at the changed table itself. */
  readonly effect: Affected["effect"] | null;
}

async function affectedBy(
  store: GraphStore,
  subject: Subject,
  change: ChangeKind,
  takesStar: StarTest,
): Promise<{ rows: Affected[]; stopped: string[] }> {
  const ownerOf = await ownersOf(store.reader);
  const found = new Map<string, Affected>();
  const stopped = new Map<number, string>();
  const note = (row: Affected): void => {
    const key = `${row.type} ${row.table_id ?? row.name}`;
    const known = found.get(key);
    if (!known || SEVERITY.indexOf(row.effect) < SEVERITY.indexOf(known.effect)) found.set(key, row);
  };
  const label = (name: string, column: string | null): string =>
    column === null ? name : `${name}.${shownColumn(column)}`;

  const queue: Reached[] = [{ point: subject, path: [label(subject.name, subject.column)], effect: null }];
  const seen = new Set<string>();
  for await (const [from, links] of withLinks(new LinkFinder(store, "source", true), queue)) {
    for (const link of links) {
      const { table, newest } = link;
      const effect = await effectOn(link, from, change, takesStar);
      if (effect === null) continue;
      const jobs = [...jobsOf(link)].flatMap(([job, status]) => (status === "stopped" ? [] : [job]));
      if (jobs.length === 0) {
        if (from.effect === null) stopped.set(table.id, table.name);
        continue;
      }
      const target = linkTarget(link);
      const path = [...from.path, label(table.name, target.column)];
      const common = {
        effect,
        distance: path.length - 1,
        path,
        evidence: newest.evidence,
        certainty: newest.certainty,
        owner: ownerOf(table.id, target.column),
      };
      if (table.id !== subject.node) note({ type: "table", name: table.name, table_id: table.id, ...common });
      for (const job of newest.evidence === "generated" ? [] : jobs) {
        if (job !== null) note({ type: "job", name: job, table_id: null, ...common });
      }
      const key = `${pointKey(target)} ${effect === "possible"}`;
      if (!seen.has(key) && !(table.id === subject.node && target.column === null))
        queue.push({ point: target, path, effect });
      seen.add(key);
    }
  }
  for (const row of await ownJobs(store, subject, change))
    note({ ...row, owner: ownerOf(subject.node as number, subject.column) });
  return {
    rows: [...found.values()],
    stopped: unique([...stopped].filter(([id]) => !found.has(`table ${id}`)).map(([, name]) => name)),
  };
}

async function effectOn(
  { table, newest, commit, flow }: Link,
  from: Reached,
  change: ChangeKind,
  takesStar: StarTest,
): Promise<Affected["effect"] | null> {
  const unsure = from.effect === "possible" || (from.point.column !== null && flow === null);
  if (change === "add-column") {
    const star =
      typeof from.point.node === "number"
        ? await takesStar(from.point.node, { table_id: table.id, version: newest.target_version })
        : null;
    if (star === false) return null;
    // One more column does not fit an INSERT's target, while a table that is created anew just gets it.
    const creates = /^(?:CREATE|REPLACE|CLONE)/.test(commit.operation ?? "");
    return star === null || unsure ? "possible" : creates ? "other-data" : "breaks";
  }
  if (unsure) return "possible";
  return from.effect === null && change !== "alter-column" && change !== "truncate-table" ? "breaks" : "other-data";
}

/** The jobs whose MERGE, UPDATE or DELETE on the table itself tests the column. */
async function ownJobs(
  store: GraphStore,
  { node, name, column }: Subject,
  change: ChangeKind,
): Promise<Omit<Affected, "owner">[]> {
  if (typeof node !== "number" || column === null) return [];
  const table = await store.table(node);
  const lastWrites = new Map(
    table.commits.flatMap((commit) =>
      commit.job_id !== null && commit.effect !== "none" ? [[commit.job_id, commit.version]] : [],
    ),
  );
  return [...lastWrites].flatMap(([job, version]): Omit<Affected, "owner">[] => {
    const edge = table.edgesAt
      .get(version)
      ?.find(
        (e) =>
          e.within_table &&
          e.evidence !== "generated" &&
          store.flows(e)?.some((flow) => sameColumn(flow.source, column)),
      );
    if (!edge) return [];
    const effect = change === "alter-column" ? "other-data" : "breaks";
    const path = [`${name}.${shownColumn(column)}`, name];
    return [
      {
        type: "job",
        name: job,
        table_id: null,
        effect,
        distance: 1,
        path,
        evidence: edge.evidence,
        certainty: edge.certainty,
      },
    ];
  });
}
