import { OptionError } from "../../core/errors.js";
import { OBJECT_TYPES } from "../../core/object-types.js";
import { counted, grouped, oneOf } from "../../core/words.js";
import { unseenReaders } from "../../graph/blind-spots.js";
import { LineageGraph } from "../../graph/graph.js";
import { findSubject, type Subject } from "../../graph/lookup/subject.js";
import { shownColumn } from "../../graph/model.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { possibleOwners } from "../labels/lookup.js";
import { affectedBy } from "./affected.js";
import { type SqlTests, sqlTests } from "./traced-sql.js";
import { type Affected, type ChangeKind, EFFECTS, type Impact, type ImpactLevel, type Risk } from "./types.js";
import { possibleReaders } from "./unexplained-writes.js";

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
      ? [risk("business", `${grouped(reports)} reports are affected.`, "Tell their owners first, and agree on a date.")]
      : []),
    ...(apis > 10
      ? [
          risk(
            "system",
            `${grouped(apis)} APIs are affected.`,
            "Keep the old shape available until their clients have moved.",
          ),
        ]
      : []),
    ...(impactLevel(rows.length) === "critical"
      ? [
          risk(
            "overall",
            `${grouped(rows.length)} objects are affected.`,
            "Make the change in stages, with senior approval and a way back.",
          ),
        ]
      : []),
  ];
}

/** Who a change to a table would hit, exact to the column where the lineage is. */
export async function impact(
  reader: Reader,
  text: string,
  change: ChangeKind,
  column: string | undefined,
): Promise<Impact> {
  const graph = await LineageGraph.open(reader);
  const subject = await findSubject(graph, text, change === "add-column" ? undefined : column);
  const onColumn = change.endsWith("-column") && change !== "add-column";
  if (onColumn === (subject.column === null)) {
    const cause = onColumn ? `${change} needs a column.` : `${change} is not a change to an existing column.`;
    throw new OptionError((option) => [
      cause,
      onColumn ? `Give ${option("column", "NAME")}.` : "Give the table alone.",
    ]);
  }
  const { rows, stopped, names } = await affectedBy(graph, subject, change, sqlTests(reader));
  rows.sort(
    (a, b) =>
      OBJECT_TYPES.indexOf(a.type) - OBJECT_TYPES.indexOf(b.type) ||
      EFFECTS.indexOf(a.effect) - EFFECTS.indexOf(b.effect) ||
      a.distance - b.distance,
  );
  const unknown = await possibleReaders(reader, subject.node, rows);
  return {
    table_name: subject.name,
    change,
    column: subject.column === null ? (column ?? null) : shownColumn(subject.column),
    level: impactLevel(rows.length),
    unknown_readers: unknown.length,
    rows,
    risks: risksOf(rows),
    caveats: [
      ...subject.caveats,
      ...graph.ambiguous.caveats(names),
      ...(await ownerCaveats(graph, subject, rows)),
      ...(stopped.length > 0
        ? [
            `Left out: ${counted(stopped.length, "table")} that used it once and no longer: ${stopped.slice(0, 5).join(", ")}.`,
          ]
        : []),
      ...(rows.some(({ type, effect }) => type === "view" && effect === "breaks") && onColumn
        ? ["Until a broken view is fixed, it may also fail for readers of its other columns."]
        : []),
      ...(unknown.length > 0
        ? [
            `Writes that could have read it, and whose sources are not all recorded: ${oneOf(unknown, 5, "and")}. \`delta-lineage doctor\` says how to record their sources.`,
          ]
        : []),
      await unseenReaders(reader),
    ],
  };
}

/** Who a change that has happened hit, by the lineage as it stood just before. */
export async function impactBefore(
  reader: Reader,
  tests: SqlTests,
  past: { table_id: number; table_name: string; version: number | null; time: number; column: string | null },
  change: ChangeKind,
): Promise<Pick<Impact, "level" | "rows">> {
  const { table_id: node, table_name: name, version, time } = past;
  const graph = await LineageGraph.open(reader, time - 1);
  const column = past.column && graph.nameToday(node, version === null ? null : version - 1, past.column);
  const subject = { node, name, type: "table", version: null, column, caveats: [] } as const;
  const { rows } = await affectedBy(graph, subject, change, tests, past.column);
  return { level: impactLevel(rows.length), rows };
}

/** An owner that an import gave to an ambiguous name is in no row, since it may be another table's. */
async function ownerCaveats(graph: LineageGraph, subject: Subject, rows: readonly Affected[]): Promise<string[]> {
  const ownersFor = await possibleOwners(graph.reader);
  const unowned = rows.flatMap(({ table_id, name, owner }) =>
    owner === null && table_id !== null && table_id !== subject.node ? [{ node: table_id, name, column: null }] : [],
  );
  return [subject, ...unowned].flatMap(({ node, name, column }) =>
    ownersFor(node, column).map(({ owner, reason }) => `The owner of ${name} is possibly ${owner}: ${reason}.`),
  );
}
