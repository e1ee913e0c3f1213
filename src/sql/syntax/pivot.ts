import type { Expr, Pivot, Query, SelectItem, Unpivot } from "./ast.js";
import type { Cursor } from "./cursor.js";
import { NO_ALIAS, readAlias, readFactor, selectAll } from "./factor.js";
import { atClause, atQuery } from "./keywords.js";
import { isLiteral, isName } from "./tokens.js";

export function readAnyPivot(cursor: Cursor): Pivot | Unpivot | null {
  if (cursor.is("PIVOT", "(")) return readPivot(cursor);
  return cursor.is("UNPIVOT") ? readUnpivot(cursor) : null;
}

function readNamed(cursor: Cursor): SelectItem {
  const expr = cursor.expression();
  const hasAlias = cursor.take("AS") || (isName(cursor.peek()) && !atClause(cursor) && !cursor.is("FOR"));
  if (!hasAlias) return { expr, aliases: [] };
  return { expr, aliases: [cursor.peek().kind === "string" ? cursor.string() : cursor.name()] };
}

function readPivot(cursor: Cursor): Pivot {
  const at = cursor.at;
  cursor.expect("PIVOT", "(");
  const aggregates = cursor.list(() => readNamed(cursor));
  cursor.expect("FOR");
  const keys = cursor.oneOrList(() => readColumn(cursor));
  cursor.expect("IN");
  let values: SelectItem[] | null = null;
  if (cursor.is("(", "ANY") || atQuery(cursor, 1)) cursor.skip();
  else values = cursor.bracketedList(() => readNamed(cursor));
  if (cursor.take("DEFAULT", "ON", "NULL")) cursor.skip();
  const groups = cursor.take("GROUP", "BY") ? cursor.list(() => cursor.name()) : null;
  cursor.expect(")");
  return { kind: "pivot", aggregates, keys, values, groups, alias: readAlias(cursor), at };
}

function readColumn(cursor: Cursor): Expr {
  const from = cursor.at;
  return { kind: "name", parts: cursor.path(), from, to: cursor.at };
}

function readUnpivot(cursor: Cursor): Unpivot {
  cursor.expect("UNPIVOT");
  if (cursor.takeOne("INCLUDE", "EXCLUDE") !== null) cursor.expect("NULLS");
  cursor.expect("(");
  const valueColumns = cursor.oneOrList(() => cursor.name());
  cursor.expect("FOR");
  const nameColumn = cursor.name();
  cursor.expect("IN");
  const groups = cursor.bracketedList(() => readGroup(cursor));
  cursor.expect(")");
  return { kind: "unpivot", valueColumns, nameColumn, groups, alias: readAlias(cursor) };
}

/** DuckDB's `PIVOT t ON a USING sum(b) GROUP BY c` and `UNPIVOT t ON a, b INTO NAME n VALUE v`. */
export function readPivotQuery(cursor: Cursor): Query {
  const at = cursor.at;
  const isPivot = cursor.next().key === "PIVOT";
  const first = readFactor(cursor);
  cursor.expect("ON");
  const step = isPivot ? readPivotClauses(cursor, at) : readUnpivotClauses(cursor);
  return { ...selectAll(first), from: { first, steps: [step] } };
}

function readPivotClauses(cursor: Cursor, at: number): Pivot {
  const keys = cursor.list(() => readColumn(cursor));
  const listed = cursor.take("IN") ? cursor.bracketedList(() => readNamed(cursor)) : null;
  const rowCount: SelectItem = { expr: { kind: "constant", from: at, to: at }, aliases: [] };
  const aggregates = cursor.take("USING") ? cursor.list(() => readNamed(cursor)) : [rowCount];
  const groups = cursor.take("GROUP", "BY") ? cursor.list(() => cursor.name()) : null;
  return { kind: "pivot", aggregates, keys, values: keys.length === 1 ? listed : null, groups, alias: NO_ALIAS, at };
}

function readUnpivotClauses(cursor: Cursor): Unpivot {
  if (cursor.is("COLUMNS", "(")) cursor.refuse("COLUMNS(…)");
  const groups = cursor.list(() => readGroup(cursor));
  const nameColumn = cursor.take("INTO", "NAME") ? cursor.name() : "name";
  const valueColumns = cursor.takeOne("VALUE", "VALUES") !== null ? cursor.list(() => cursor.name()) : ["value"];
  return { kind: "unpivot", valueColumns, nameColumn, groups, alias: NO_ALIAS };
}

function readGroup(cursor: Cursor): Expr[] {
  const group = cursor.oneOrList(() => readColumn(cursor));
  if (cursor.take("AS") || (isName(cursor.peek()) && !atClause(cursor)) || isLiteral(cursor.peek())) cursor.next();
  return group;
}
