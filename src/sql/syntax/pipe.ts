/** The `|>` operators of Spark 4, each as the SELECT that does the same. */
import type { Expr, Query, Select } from "./ast.js";
import type { Cursor } from "./cursor.js";
import { readConditions } from "./expression.js";
import { NO_ALIAS, readAlias, selectAll, starAt } from "./factor.js";
import { readSteps } from "./from.js";
import { readItems, readOrdering, readSelect } from "./select.js";

export function readPipe(cursor: Cursor, input: Query): Query {
  const at = cursor.at;
  const wrap = (alias = NO_ALIAS) => selectAll({ kind: "derived", query: input, lateral: false, alias, at });
  if (cursor.is("AS")) return wrap(readAlias(cursor));
  // Until the columns change, the same SELECT goes on, so that table aliases stay in scope.
  const base: Select = input.kind === "select" && passesAll(input) ? input : wrap();
  const from = base.from ?? cursor.fail("a table");
  const star = (changes: Partial<Expr & { kind: "star" }>) => ({
    expr: { ...starAt(at), ...changes } as Expr,
    aliases: [],
  });
  if (cursor.take("WHERE")) return { ...base, where: [...base.where, ...readConditions(cursor)] };
  if (cursor.is("SELECT")) return { ...readSelect(cursor, from), where: base.where, orderBy: base.orderBy };
  if (cursor.take("EXTEND")) return { ...base, items: [...base.items, ...readItems(cursor)] };
  if (cursor.take("DROP")) return { ...base, items: [star({ except: cursor.list(() => cursor.path()) })] };
  if (cursor.take("SET")) {
    let query = base;
    do {
      const name = cursor.name();
      cursor.expect("=");
      cursor.deepen();
      const inner = passesAll(query)
        ? query
        : selectAll({ kind: "derived", query, lateral: false, alias: NO_ALIAS, at });
      query = { ...inner, items: [star({ replace: [{ name, expr: cursor.expression() }] })] };
    } while (cursor.take(","));
    return query;
  }
  if (cursor.take("AGGREGATE")) {
    const aggregates = cursor.is("GROUP", "BY") ? [] : readItems(cursor);
    const keys = cursor.take("GROUP", "BY") ? readItems(cursor) : [];
    if (keys.some((key) => key.expr.kind === "constant")) cursor.refuse("GROUP BY a position in a pipe", at);
    return { ...base, items: [...keys, ...aggregates], groupBy: keys.map((key) => key.expr) };
  }
  const steps = readSteps(cursor);
  if (steps.some((step) => step.kind !== "join")) {
    const wrapped = wrap();
    return { ...wrapped, from: wrapped.from && { ...wrapped.from, steps } };
  }
  const { keys } = readOrdering(cursor);
  if (cursor.at === at) cursor.fail("a pipe operator");
  return { ...base, from: { ...from, steps: [...from.steps, ...steps] }, orderBy: [...base.orderBy, ...keys] };
}

function passesAll({ items, from, distinct, groupBy }: Select): boolean {
  const only = items.length === 1 ? items[0]?.expr : undefined;
  const isPlain = only?.kind === "star" && only.qualifier.length + only.except.length + only.replace.length === 0;
  return isPlain && from !== null && distinct === null && groupBy.length === 0;
}
