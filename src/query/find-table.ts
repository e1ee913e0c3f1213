import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { distance } from "fastest-levenshtein";
import { Catalog, type CatalogName, type CatalogTable, keysOf, nameKey } from "../lineage/catalog.js";
import type { Reference } from "../model/claim.js";
import { compareText, unique } from "../model/collections.js";
import { DeltaLineageError } from "../model/errors.js";
import { isS3, looksLikeLocation } from "../model/location.js";
import { fold, nameReference, parseReference, pathReference } from "../model/reference.js";
import { isoTime } from "../model/time.js";
import { oneOf } from "../model/words.js";
import type { Reader } from "../registry/read.js";

export interface FoundTable extends CatalogTable {
  readonly first_version: number | null;
  readonly latest_version: number | null;
  /** Other tables that have had this location. */
  readonly others: readonly CatalogTable[];
}

type StoredTable = Omit<FoundTable, "others">;

const KEYS = "SELECT unnest($keys::JSON::VARCHAR[])";
const TABLES = `
  SELECT table_id, table_name, location, status, first_version, latest_version,
    epoch_ms(first_commit_at) AS first_commit_at, epoch_ms(gone_at) AS gone_at
  FROM _derived.tables
  WHERE location IN (
    SELECT location FROM _derived.tables
    WHERE table_id::VARCHAR = $text OR table_name = $text
      OR table_id IN (SELECT table_id FROM _derived.names WHERE key IN (${KEYS})))`;

/** The table that a person means by a name, location or table id, at `time`. */
export async function findTable(reader: Reader, text: string, time = Number.POSITIVE_INFINITY): Promise<FoundTable> {
  const references = readingsOf(text);
  const keys = references.flatMap(keysOf);
  const tables = await reader.rows<StoredTable>(TABLES, { text, keys });
  const names = await reader.rows<CatalogName>(`SELECT * FROM _derived.names WHERE key IN (${KEYS})`, { keys });
  const withOthers = (id: number): FoundTable | undefined => {
    const table = tables.find((candidate) => candidate.table_id === id);
    return (
      table && { ...table, others: tables.filter((other) => other !== table && other.location === table.location) }
    );
  };

  // The name that `tables` shows always finds its table, even where it is also the end of another's.
  const shown = tables.filter((table) => table.table_name === text);
  const [only] = shown;
  if (only && shown.length === 1) return withOthers(only.table_id) ?? { ...only, others: [] };
  const catalog = new Catalog(tables, names);
  for (const reference of references) {
    const found = catalog.resolve(reference, time);
    if (found.kind === "ambiguous") throw ambiguous(text, found.candidates);
    const table = found.kind === "table" ? withOthers(found.table.table_id) : undefined;
    if (table) return table;
  }
  const table =
    withOthers(Number(text)) ?? withOthers(shown.find((t) => t.status === "active")?.table_id ?? only?.table_id ?? -1);
  if (table) return table;
  throw await unknown(reader, text);
}

function readingsOf(text: string): Reference[] {
  if (isS3(pathReference(text).path ?? "") || !/[/\\]|^\.\.?$/.test(text)) return [parseReference(text)];
  const path = resolve(pathReference(text).path ?? text);
  const local = unique([existsSync(path) ? realpathSync(path) : path, path]).map(pathReference);
  return [
    ...local,
    looksLikeLocation(text) || text.includes("`")
      ? parseReference(text)
      : nameReference(text.split("/").filter(Boolean)),
  ];
}

function ambiguous(text: string, candidates: readonly CatalogTable[]): DeltaLineageError {
  const choices = candidates.map((table) => `${table.table_name} (${table.location})`).sort(compareText);
  return new DeltaLineageError(
    "ambiguous-table",
    `"${text}" could be ${oneOf(choices)}.`,
    "Use one of these names or locations.",
  );
}

async function unknown(reader: Reader, text: string): Promise<DeltaLineageError> {
  const rows = await reader.all<{ table_name: string }>("SELECT DISTINCT table_name FROM _derived.tables");
  const near = nearest(
    text,
    rows.map((row) => row.table_name),
  );
  const hint = near.length > 0 ? `Did you mean ${oneOf(near)}?` : "`delta-lineage tables` lists those it has.";
  return new DeltaLineageError("unknown-table", `The registry has no table "${text}".`, hint);
}

/** Up to three names that `text` may be a misspelling or a part of. */
export function nearest(text: string, names: readonly string[]): string[] {
  const wanted = fold(text.slice(0, 200));
  const last = nameKey(wanted.replace(/\/+$/, "").replaceAll("/", "."));
  const allowed = Math.max(2, Math.floor(last.length / 3));
  const scored = names.map((name) => {
    const edits = Math.min(distance(wanted, fold(name)), distance(last, nameKey(name)) + 0.5);
    return { name, score: last.length >= 3 && fold(name).includes(last) ? Math.min(edits, allowed) : edits };
  });
  const near = scored.filter(({ score }) => score <= allowed + 0.5 && score < last.length);
  near.sort((a, b) => a.score - b.score || compareText(a.name, b.name));
  return near
    .filter(({ score }) => score <= (near[0]?.score ?? 0) + 1)
    .slice(0, 3)
    .map(({ name }) => name);
}

/** What a reader should know about the table that an answer is for. */
export function tableCaveats(table: FoundTable): string[] {
  const since = table.gone_at === null ? "" : isoTime(table.gone_at);
  const caveats =
    table.status === "active"
      ? []
      : [`This table is no longer at ${table.location}: a crawl found it ${table.status} at ${since}.`];
  if (table.others.length === 0) return caveats;
  const ids = table.others.map((other) => `${other.table_id} (${other.status})`);
  return [...caveats, `Another table has had this location. To ask about it, give its id as the name: ${oneOf(ids)}.`];
}
