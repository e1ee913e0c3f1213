import { DeltaLineageError, hasCode } from "../../model/errors.js";
import { normalizeLocation } from "../../model/location.js";
import { fold, splitName } from "../../model/reference.js";
import { oneOf } from "../../model/words.js";
import type { Reader } from "../../registry/read.js";
import { versionArgument } from "../arguments.js";
import { type FoundTable, findTable, nearest, tableCaveats } from "../find-table.js";
import { versionOf } from "../versions.js";
import type { GraphStore, NodeId } from "./store.js";

/** What a question is about: a table or an external source, perhaps at a version, perhaps one column of it. */
export interface Subject {
  readonly node: NodeId;
  readonly name: string;
  readonly version: number | null;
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
  store: GraphStore,
  text: string,
  givenColumn?: string,
  time?: number,
): Promise<Subject> {
  const { reader } = store;
  const [, before = text, versionText, after] = /^(.+)@(v?\d+|latest)(?:\.(.+))?$/is.exec(text) ?? [];
  const column = givenColumn ?? after;
  let failure: unknown;
  for (const reading of column === undefined ? readingsOf(before) : [{ table: before, column }]) {
    let table: FoundTable;
    try {
      table = await findTable(reader, reading.table, time);
    } catch (error) {
      if (!hasCode(error, "unknown-table")) throw error;
      const external = await findExternal(reader, reading.table);
      const caveats =
        versionText === undefined ? [] : [`${external} is not a crawled table, so this covers all its versions.`];
      if (external !== null) return { node: external, name: external, version: null, column: reading.column, caveats };
      // The likeliest misspelling is the one with a suggestion.
      if (
        failure === undefined ||
        (error.hint.startsWith("Did") && !(failure as DeltaLineageError).hint.startsWith("Did"))
      )
        failure = error;
      continue;
    }
    const found =
      versionText === undefined
        ? null
        : await versionOf(reader, table, { version: versionArgument(versionText), at: null });
    const version = found?.version ?? null;
    const named = reading.column === null ? null : await findColumn(store, table, reading.column, version);
    const caveats = [...(await tableCaveats(reader, table)), ...(named?.caveats ?? [])];
    return { node: table.table_id, name: table.table_name, version, column: named?.name ?? null, caveats };
  }
  throw failure;
}

function readingsOf(text: string): Reading[] {
  const dots = [...text.matchAll(/`[^`]*`|"[^"]*"|\./g)].filter(([match]) => match === ".").map(({ index }) => index);
  const splits = dots
    .filter((dot) => dot > 0 && dot < text.length - 1 && !text.includes("/", dot))
    .slice(-8)
    .reverse();
  return [
    { table: text, column: null },
    ...splits.map((dot) => ({ table: text.slice(0, dot), column: text.slice(dot + 1) })),
  ];
}

async function findExternal(reader: Reader, text: string): Promise<string | null> {
  const [row] = await reader.rows<{ source_name: string }>(
    "SELECT source_name FROM _derived.links WHERE source_name IN ($text, $folded, $location) ORDER BY 1 LIMIT 1",
    { text, folded: fold(text), location: normalizeLocation(text) },
  );
  return row?.source_name ?? null;
}

/** Looks in the schema of `version` first, then from the newest schema back, so that a former name still finds its column. */
async function findColumn(
  store: GraphStore,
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
  if (columns.length === 0)
    return {
      name: text,
      caveats: [`The schema of ${table.table_name} is unknown, so the column's name was not checked.`],
    };
  const current = columns
    .filter(({ to_version }) => to_version === columns[0]?.to_version)
    .map(({ column_name }) => column_name);
  const near = nearest(text, current);
  const hint = near.length > 0 ? `Did you mean ${oneOf(near)}?` : `Use ${oneOf(current, 20)}.`;
  throw new DeltaLineageError("unknown-column", `${table.table_name} has no column "${text}".`, hint);
}

export function requireTable(subject: Subject): number {
  if (typeof subject.node === "number") return subject.node;
  throw new DeltaLineageError(
    "unknown-table",
    `${subject.name} is not a crawled table, so its versions and schema are unknown.`,
    "Crawl it, or ask `downstream` of it.",
  );
}
