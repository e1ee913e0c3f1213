/** The clauses of APPLY CHANGES and AUTO CDC, as the MERGE that they run. */
import type { SqlDataset } from "../../core/sql-lineage.js";
import type { Change, Expr, Factor, Query, SelectItem, TableRules } from "./ast.js";
import { action, ownTable, sameOnBothSides } from "./change.js";
import type { Cursor } from "./cursor.js";
import { aim, type Draft } from "./draft.js";
import { readConditions } from "./expression.js";
import { NO_ALIAS, readFactor, selectAll } from "./factor.js";
import { atQuery } from "./keywords.js";
import { readQueryInBrackets } from "./recovery.js";

type Name = Expr & { kind: "name" };

/** Some columns, or all but some. */
interface Columns {
  readonly names: readonly Name[];
  readonly isExcept: boolean;
}

interface Capture {
  /** Whatever decides if a change is applied, and how. */
  readonly conditions: Expr[];
  columns: Columns;
  sequence: Expr;
  systemSequence: Expr | null;
  keepsHistory: boolean;
}

/** `rows` is what the flow brings in, for a target that is seen through. */
export function readChangeCapture(
  cursor: Cursor,
  draft: Draft,
  dataset: SqlDataset,
  at: number,
  rules: TableRules | undefined,
): { change: Change; rows: Query } {
  const writing = aim(cursor, draft, "merge", dataset, at);
  const table = ownTable(cursor, dataset, at);
  cursor.expect("FROM");
  const isSnapshot = cursor.is("SNAPSHOT", "(") && cursor.take("SNAPSHOT");
  const first = readSource(cursor, isSnapshot);
  const version = isSnapshot && cursor.take("WITH", "VERSION") ? cursor.expression() : null;
  cursor.expect("KEYS");
  const on = cursor.bracketedList(() => sameOnBothSides(cursor, table, first));
  // The keys are copied, even if the source's other columns are unknown.
  const keys = on.flatMap((key): SelectItem[] => {
    const expr = key.kind === "operation" ? key.operands[1] : undefined;
    return expr?.kind === "name" && key.to === key.from + 1 ? [{ expr, aliases: expr.parts.slice(-1) }] : [];
  });
  const unset: Expr = { kind: "constant", from: at, to: at };
  const capture: Capture = {
    conditions: version ? [version] : [],
    columns: { names: [], isExcept: true },
    sequence: version ?? unset,
    systemSequence: null,
    keepsHistory: false,
  };
  while (readClause(cursor, capture));
  if (!isSnapshot && capture.sequence === unset) cursor.fail("SEQUENCE BY");

  const { conditions, columns, sequence, systemSequence, keepsHistory } = capture;
  // With history, __START_AT and __END_AT come from SEQUENCE BY, and their __SYSTEM_ twins from SYSTEM SEQUENCE BY.
  const period = (prefix: string, expr: Expr | null): SelectItem[] =>
    expr && keepsHistory ? ["START_AT", "END_AT"].map((end) => ({ expr, aliases: [prefix + end] })) : [];
  const items = [
    ...(columns.isExcept ? [] : columns.names.map((expr) => ({ expr, aliases: expr.parts.slice(-1) }))),
    ...period("__", sequence),
    ...period("__SYSTEM_", systemSequence),
  ];
  const generated = (rules?.columns ?? []).flatMap(({ name, generated: expr }) =>
    expr ? [{ expr, aliases: [name] }] : [],
  );
  const except = columns.isExcept ? columns.names.map(({ parts }) => parts) : null;
  const actions = [
    action(at, {
      sees: "source",
      conditions: [...conditions, ...(rules?.filters ?? [])],
      allExcept: except && except.map((parts) => parts.join(".")),
    }),
    action(at, {
      sees: "source",
      assignments: [...(except ? keys : []), ...items, ...generated].map(({ expr, aliases }) => ({
        columns: [aliases],
        expr,
      })),
    }),
  ];
  const from = { first, steps: [] };
  const stars: SelectItem[] = except
    ? [{ expr: { kind: "star", qualifier: [], except, replace: [], rename: [], from: at, to: at }, aliases: [] }]
    : [];
  return {
    change: { kind: "change", ...writing, table, own: table.source, from, on, actions, evolvesSchema: true },
    // In a WHERE they would pass for tests that each row must meet.
    rows: { ...selectAll(first), items: [...stars, ...items], having: conditions },
  };
}

function readSource(cursor: Cursor, isSnapshot: boolean): Factor {
  const at = cursor.at;
  const isQuery = isSnapshot && atQuery(cursor, 1);
  const source: Factor = isQuery
    ? { kind: "derived", query: readQueryInBrackets(cursor), lateral: false, alias: NO_ALIAS, at }
    : cursor.endingAt("KEYS", readFactor);
  // The keys are on both sides, so each side needs a name.
  const hasName = source.kind === "named" || source.alias.name !== null;
  return hasName ? source : { ...source, alias: { name: "the changes", columns: [] } };
}

function readClause(cursor: Cursor, capture: Capture): boolean {
  const readKey = (): Expr => {
    const key = cursor.expression();
    capture.conditions.push(key);
    return key;
  };
  if (cursor.take("WHERE")) capture.conditions.push(...readConditions(cursor));
  else if (cursor.take("IGNORE", "NULL", "UPDATES")) {
    if (cursor.take("ON")) readColumns(cursor);
  } else if (cursor.take("APPLY", "AS")) {
    if (cursor.takeOne("DELETE", "TRUNCATE") === null) cursor.fail("DELETE or TRUNCATE");
    cursor.expect("WHEN");
    capture.conditions.push(...readConditions(cursor));
  } else if (cursor.take("SEQUENCE", "BY")) {
    const from = cursor.at;
    const [first, ...others] = cursor.list(readKey);
    capture.sequence =
      first && others.length === 0
        ? first
        : { kind: "operation", operands: first ? [first, ...others] : [], infix: true, from, to: cursor.at };
  } else if (cursor.take("SYSTEM", "SEQUENCE", "BY")) capture.systemSequence = readKey();
  else if (cursor.take("COLUMNS", "TO", "UPDATE")) readKey();
  else if (cursor.take("COLUMNS")) capture.columns = readColumns(cursor);
  else if (cursor.take("STORED", "AS")) capture.keepsHistory = readsHistory(cursor);
  else if (cursor.take("TRACK", "HISTORY", "ON")) {
    const { names, isExcept } = readColumns(cursor);
    if (!isExcept) capture.conditions.push(...names);
  } else return false;
  return true;
}

function readsHistory(cursor: Cursor): boolean {
  if (cursor.take("BITEMPORAL")) return true;
  cursor.expect("SCD", "TYPE");
  const type = cursor.peek().kind === "number" ? cursor.literals.value(cursor.peek().slot) : "";
  if (type !== "1" && type !== "2") cursor.fail("1 or 2");
  cursor.next();
  return type === "2";
}

function readColumns(cursor: Cursor): Columns {
  const isExcept = cursor.take("*");
  if (isExcept && !cursor.take("EXCEPT")) return { names: [], isExcept };
  const read = (): Name => ({ kind: "name", from: cursor.at, parts: cursor.path(), to: cursor.at });
  return { names: cursor.is("(") ? cursor.bracketedList(read) : cursor.list(read), isExcept };
}
