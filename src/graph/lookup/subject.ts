import { DeltaLineageError, hasCode } from "../../core/errors.js";
import { bareName, isStored, type ObjectType } from "../../core/object-types.js";
import { fold, splitName } from "../../core/reference.js";
import { oneOf } from "../../core/words.js";
import type { LineageGraph } from "../graph.js";
import { type NodeId, sameColumn } from "../model.js";
import { versionArgument } from "./arguments.js";
import {
  type FoundObject,
  nearestNodes,
  objectOfDatedPath,
  objectsCalled,
  onlyObject,
  typedName,
} from "./find-object.js";
import { findTable, type FoundTable, tableCaveats, unknownTable } from "./find-table.js";
import { nearest } from "./spellings.js";
import { versionOf } from "./versions.js";

/** What a question is about: a table or any other node, perhaps at a version, perhaps one column of it. */
export interface Subject {
  readonly node: NodeId;
  readonly name: string;
  readonly type: ObjectType;
  readonly version: number | null;
  /** When a run wrote that version, where the subject is no crawled table. */
  readonly writtenAt?: number;
  /** By its name today. */
  readonly column: string | null;
  readonly caveats: readonly string[];
}

interface Reading {
  readonly table: string;
  readonly column: string | null;
}

/** Reads `TABLE`, `TABLE@v2`, `TABLE.column` and `TABLE@v2.column`. A name that is a table's is not taken for a column. */
export async function findSubject(
  store: LineageGraph,
  text: string,
  givenColumn?: string,
  time?: number,
): Promise<Subject> {
  const { reader } = store;
  const [, before = text, versionText, after] = /^(.+)@(v?\d+|latest)(?:\.(.+))?$/is.exec(text) ?? [];
  const column = givenColumn ?? after;
  const readings = column === undefined ? readingsOf(before) : [{ table: before, column }];
  for (const reading of readings) {
    let table: FoundTable;
    try {
      table = await findTable(reader, reading.table, time);
    } catch (error) {
      if (!hasCode(error, "unknown-table")) throw error;
      const object = onlyObject(reading.table, await objectsCalled(reader, reading.table, false));
      if (object) return objectSubject(store, object, reading.column, versionText);
      continue;
    }
    const found =
      versionText === undefined
        ? null
        : await versionOf(reader, table, { version: versionArgument(versionText), at: null });
    const version = found?.version ?? null;
    const named = reading.column === null ? null : await findColumn(store, table, reading.column, version);
    const caveats = [...(await tableCaveats(reader, table)), ...(named?.caveats ?? [])];
    const namesakes = store.hasImports ? await objectsCalled(reader, reading.table, false) : [];
    if (namesakes.length > 0)
      caveats.push(`This is the crawled table. For the other of that name, give ${oneOf(namesakes.map(typedName))}.`);
    return {
      node: table.table_id,
      name: table.table_name,
      type: "table",
      version,
      column: named?.name ?? null,
      caveats,
    };
  }
  for (const reading of readings) {
    const object = await objectOfDatedPath(reader, reading.table);
    if (!object) continue;
    const subject = await objectSubject(store, object, reading.column, versionText);
    const whole = `${reading.table} is a dated part of ${object.name}, so this answers for that whole source. The lineage view's source_folder says which commits read which part.`;
    return { ...subject, caveats: [whole, ...subject.caveats] };
  }
  // The end of a name counts only once no reading is anything's whole name.
  for (const reading of store.hasImports ? readings : []) {
    const object = onlyObject(reading.table, await objectsCalled(reader, reading.table, true));
    if (object) return objectSubject(store, object, reading.column, versionText);
  }
  const slashed = column === undefined ? await slashedColumn(store, text, time) : null;
  if (slashed) return slashed;
  const names = readings.map(({ table }) => table);
  throw await (store.hasImports ? unknownNode(store, readings) : unknownTable(reader, names));
}

/** `trips.km/h` could as well be a mistyped path, so it counts only where the table is known to have that column. */
async function slashedColumn(store: LineageGraph, text: string, time?: number): Promise<Subject | null> {
  for (const { table, column } of splitsOf(text, true)) {
    try {
      const subject = await findSubject(store, table, column, time);
      if (!subject.caveats.includes(uncheckedColumn(subject.name))) return subject;
    } catch (error) {
      if (!hasCode(error, "unknown-table") && !hasCode(error, "unknown-column")) throw error;
    }
  }
  return null;
}

async function unknownNode({ reader }: LineageGraph, readings: readonly Reading[]): Promise<DeltaLineageError> {
  const unknown = (text: string | undefined, hint: string): DeltaLineageError =>
    new DeltaLineageError("unknown-table", `The registry has no table or object "${text}".`, hint);
  for (const { table } of readings) {
    const near = await nearestNodes(reader, table);
    if (near.length > 0) return unknown(table, `Did you mean ${oneOf(near)}?`);
  }
  return unknown(readings[0]?.table, "`delta-lineage tables` and the objects view list those it has.");
}

const WRITTEN_BY = `
  SELECT DISTINCT coalesce(table_name, target_name) AS name FROM (
    SELECT target_table_id AS table_id, target_name FROM _derived.object_edges WHERE job_id = $job AND target_type <> 'job'
    UNION SELECT target_table_id, NULL FROM _derived.links WHERE job_id = $job
  ) LEFT JOIN _derived.tables USING (table_id) ORDER BY 1`;

async function objectSubject(
  { reader }: LineageGraph,
  { name, type, columns }: FoundObject,
  columnText: string | null,
  versionText: string | undefined,
): Promise<Subject> {
  const wanted = versionText === undefined ? null : versionArgument(versionText);
  const [written] =
    wanted === null
      ? []
      : await reader.rows<{ version: number; time: number | null }>(
          `SELECT target_version AS version, epoch_ms(min(seen_at)) AS time FROM _derived.object_edges
           WHERE target_name = $name AND target_version = coalesce($version, target_version) GROUP BY 1 ORDER BY 1 DESC LIMIT 1`,
          { name, version: wanted === "latest" ? null : wanted },
        );
  const caveats =
    wanted === null || written ? [] : [`${name} is not a crawled table, so this covers all its versions.`];
  const writes = type === "job" ? await reader.rows<{ name: string }>(WRITTEN_BY, { job: bareName(name, type) }) : [];
  if (writes.length > 0)
    caveats.push(`A job's lineage is shown on what it writes, so ask about ${oneOf(writes.map((row) => row.name))}.`);
  const subject = { node: name, name, type, version: written?.version ?? null, writtenAt: written?.time ?? undefined };
  if (columnText === null) return { ...subject, column: null, caveats };

  const mapped = await reader.rows<{ name: string }>(
    `SELECT DISTINCT CASE WHEN target_name = $name THEN target_column ELSE source_column END AS name
     FROM (SELECT mapping_id, target_name FROM _derived.object_edges WHERE $name IN (source_name, target_name)
       UNION SELECT mapping_id, NULL FROM _derived.links WHERE source_name = $name) JOIN _derived.mappings USING (mapping_id)
     WHERE CASE WHEN target_name = $name THEN target_column ELSE source_column END IS NOT NULL ORDER BY 1`,
    { name },
  );
  const known = [...(columns ?? []), ...mapped.map((row) => row.name)];
  const spellings = [columnText, splitName(columnText).join(".")];
  const column =
    known.find((each) => spellings.some((text) => fold(text) === fold(each))) ??
    spellings.findLast((text) => known.some((each) => sameColumn(each, text)));
  if (column !== undefined) return { ...subject, column, caveats };
  if (columns?.length) throw unknownColumn(name, columnText, columns);
  return { ...subject, column: columnText, caveats: [...caveats, uncheckedColumn(name)] };
}

function uncheckedColumn(table: string): string {
  return `The schema of ${table} is unknown, so the column's name was not checked.`;
}

function unknownColumn(table: string, text: string, columns: readonly string[]): DeltaLineageError {
  const near = nearest(text, columns);
  const hint = near.length > 0 ? `Did you mean ${oneOf(near)}?` : `Use ${oneOf(columns, 20)}.`;
  return new DeltaLineageError("unknown-column", `${table} has no column "${text}".`, hint);
}

function readingsOf(text: string): Reading[] {
  return [{ table: text, column: null }, ...splitsOf(text, false)];
}

/** The ways to cut it at a dot, the longest table first. `hasSlash` says whether the column has one. */
function splitsOf(text: string, hasSlash: boolean): { table: string; column: string }[] {
  const dots = [...text.matchAll(/`[^`]*`|"[^"]*"|\./g)].filter(([match]) => match === ".").map(({ index }) => index);
  return dots
    .filter((dot) => dot > 0 && dot < text.length - 1 && text.includes("/", dot) === hasSlash)
    .slice(-8)
    .reverse()
    .map((dot) => ({ table: text.slice(0, dot), column: text.slice(dot + 1) }));
}

/** Looks in the schema of `version` first, then from the newest schema back, so that a former name still finds its column. */
async function findColumn(
  store: LineageGraph,
  table: FoundTable,
  text: string,
  version: number | null,
): Promise<{ name: string; caveats: string[] }> {
  const columns = await store.reader.rows<{ column_name: string; to_version: number }>(
    `SELECT column_name, to_version FROM _derived.states JOIN _derived.schema_columns USING (schema_id) WHERE table_id = $id
     ORDER BY coalesce($version BETWEEN from_version AND to_version, false) DESC, to_version DESC, position`,
    { id: table.table_id, version },
  );
  const wanted = [fold(text), fold(splitName(text).join("."))];
  const match = columns.find(({ column_name }) => wanted.includes(fold(column_name)));
  if (match) {
    const name = store.nameToday(table.table_id, match.to_version, match.column_name);
    const renamed = name !== match.column_name && !name.endsWith(`\0${match.column_name}`);
    return { name, caveats: renamed ? [`${match.column_name} is now called ${name}.`] : [] };
  }
  if (columns.length === 0) return { name: text, caveats: [uncheckedColumn(table.table_name)] };
  const current = columns
    .filter(({ to_version }) => to_version === columns[0]?.to_version)
    .map(({ column_name }) => column_name);
  throw unknownColumn(table.table_name, text, current);
}

export function requireTable(subject: Subject): number {
  if (typeof subject.node === "number") return subject.node;
  throw new DeltaLineageError(
    "unknown-table",
    `${subject.name} is not a crawled table, so it has no commits on record.`,
    isStored(subject.type) ? "Crawl it, or ask `downstream` of it." : "Name one of its tables, which `upstream` lists.",
  );
}
