import type { Finding } from "../problems.js";
import type { Readable, TableRead, View } from "../syntax/ast.js";
import { type Context, datasetKey, datasetLabel, type Schema, type Scope, spend } from "./context.js";
import { column, newRows, type Relation, renamed, type Slot, wildcard } from "./relation.js";
import { CONSTANT, type Value } from "./value.js";

/** The change feed adds these. They come from the log, not from a column. */
const CHANGE_COLUMNS = ["_change_type", "_commit_version", "_commit_timestamp"];

export function traceReadable(context: Context, source: Readable, at: number): Relation {
  return source.kind === "table" ? traceTable(context, source, at) : traceView(context, source, null);
}

export function traceTable(context: Context, table: TableRead, at: number, fallback: Schema = null): Relation {
  const read = context.answers.firstReads[table.index] ?? table.index;
  const created = (table.point === null && context.created.get(datasetKey(table.dataset))) || null;
  const known = context.tables.get(read);
  if (known?.created === created) return known;
  const schema = created ?? context.answers.sources[read] ?? fallback;
  const slots: Slot[] = schema
    ? schema.map(({ name, fields }) => column(name, { kind: "stored", read, path: [name], fields }))
    : [unknownColumns(read, datasetLabel(table.dataset), at)];
  if (table.changesFrom) slots.push(...CHANGE_COLUMNS.map((name) => column(name, CONSTANT)));
  spend(context, slots.length);
  const relation = { slots, rows: { ...newRows(), read }, created };
  context.tables.set(read, relation);
  return relation;
}

function unknownColumns(read: number, label: string, at: number): Slot {
  const detail = `the schema of ${label} is unknown, so the columns that * takes from it are missing. Crawl that table, or name the columns.`;
  // A column keeps the spelling of its first mention, so that `Amount` and `amount` are one.
  const columns = new Map<string, Value>();
  return wildcard(label, { code: "unknown-schema", at, detail }, (name) => {
    const value = columns.get(name.toLowerCase()) ?? { kind: "stored", read, path: [name], fields: null };
    columns.set(name.toLowerCase(), value);
    return value;
  });
}

/** A view is traced once, however often it is used. */
export function traceView(context: Context, view: View, outer: Scope | null): Relation {
  const known = context.views.get(view);
  if (known) return known;
  const detail = `${view.name} refers to itself in a way that cannot be followed, so its column lineage is missing.`;
  const loop = unreadable(context, { finding: { code: "sql-unsupported", at: 0, detail }, reads: [] });
  context.views.set(view, loop);
  const body = view.query ? context.query(context, view.query, outer) : loop;
  const relation = { ...body, slots: renamed(body.slots, view.columns) };
  context.views.set(view, relation);
  return relation;
}

/** Unknown columns over the tables that are known to be read. */
export function unreadable(
  context: Context,
  { finding, reads }: { finding: Finding; reads: readonly Readable[] },
): Relation {
  const rows = newRows();
  for (const source of reads) rows.parents.push(traceReadable(context, source, finding.at).rows);
  return { slots: [wildcard("a part that could not be read", finding)], rows };
}
