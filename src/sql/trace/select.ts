import type { Transformation } from "../../core/sql-lineage.js";
import { isSpark } from "../dialects.js";
import type { Expr, Select, SelectItem } from "../syntax/ast.js";
import { namesIn } from "../syntax/names-in.js";
import { hasVariable } from "../syntax/tokens.js";
import { type Context, newScope, type Scope } from "./context.js";
import { type Site, siteIn, traceDefinition, traceStar } from "./expression.js";
import { traceFrom, useForRows } from "./from.js";
import { GENERATORS, TIME_WINDOWS } from "./functions.js";
import { traceGenerator } from "./generator.js";
import type { Aliases } from "./names.js";
import { column, isColumn, lookUp, newRows, type Relation, renamed, type Slot, valueOf, wildcard } from "./relation.js";
import { gap, type Value } from "./value.js";

export function traceSelect(context: Context, select: Select, outer: Scope | null): Relation {
  const scope = newScope(outer, newRows());
  const { aliasReuse } = context.dialect;
  if (select.from) traceFrom(context, scope, select.from);
  scope.windows = select.windows;
  if (select.groupBy !== "all") addTimeWindows(context, scope, select.groupBy);
  if (aliasReuse !== "select-and-where") useForRows(context, scope, "filter", select.where);
  const slots: Slot[] = [];
  const named: Slot[] = [];
  const lateral: Aliases = { columns: named, use: "lateral" };
  const aggregated = new Set<Value>();
  if (outer) scope.selecting = { onlyName: onlyName(select) };
  for (const item of select.items) {
    const site = siteIn(context, scope, aliasReuse === "none" ? null : lateral);
    for (const slot of traceItem(site, item, slots.length)) {
      slots.push(slot);
      if (item.aliases.length > 0) named.push(slot);
      if (site.aggregates.length > 0 || site.named.some((value) => aggregated.has(value)))
        aggregated.add(valueOf(slot));
    }
  }
  scope.selecting = undefined;
  if (aliasReuse === "select-and-where") useForRows(context, scope, "filter", select.where, lateral);
  const output: Output = { context, scope, slots, named, aliases: { columns: slots, use: "after" } };
  if (select.groupBy !== "all") useKeys(output, "group_by", select.groupBy);
  else for (const value of slots.map(valueOf)) if (!aggregated.has(value)) use(scope, "group_by", value);
  useForRows(context, scope, "filter", select.having, { ...output.aliases, hides: hiddenInHaving(output, select) });
  if (select.distinct?.length === 0) useForDistinct({ slots, rows: scope.rows });
  useKeys(output, "group_by", select.distinct ?? []);
  // Other engines look in the select list only for a key that is a bare name.
  const hides = (name: string) => isSpark(context.dialect) && lookUp(named, name).columns.length > 0;
  useKeys({ ...output, aliases: { ...output.aliases, hides } }, "sort", select.orderBy);
  return { slots, rows: scope.rows };
}

function onlyName({ items }: Select): number | null {
  const names = namesIn(items.map((item) => item.expr));
  return names.length === 1 ? (names[0]?.from ?? null) : null;
}

/** After grouping, a table's column that is no key is out of reach, so its name can only be the alias. */
function hiddenInHaving({ named }: Output, { groupBy, items, having }: Select): Aliases["hides"] {
  if (groupBy.length === 0 || having.length === 0) return undefined;
  const bare = items.map((item) => item.expr).filter((expr) => expr.kind === "name");
  const keys = new Set(
    [...bare, ...(groupBy === "all" ? [] : groupBy)].map((key) =>
      key.kind === "name" ? key.parts.at(-1)?.toLowerCase() : undefined,
    ),
  );
  return (name) => !keys.has(name.toLowerCase()) && lookUp(named, name).columns.length > 0;
}

/** Grouping by Spark's `window(ts, …)` makes a struct called `window`, which the select list can use. */
function addTimeWindows(context: Context, scope: Scope, keys: readonly Expr[]): void {
  for (const key of keys) {
    if (key.kind !== "call" || !TIME_WINDOWS.has(key.name)) continue;
    const hidden = [column(key.name.toLowerCase(), traceDefinition(siteIn(context, scope), key))];
    scope.sources.push({ name: [], slots: [], hidden });
  }
}

export function useForDistinct({ slots, rows }: Relation): void {
  for (const slot of slots.filter(isColumn))
    rows.uses.push({ value: slot.value, transformation: "group_by", text: null, weak: true });
}

function use(scope: Scope, transformation: Transformation, value: Value): void {
  scope.rows.uses.push({ value, transformation, text: null });
}

function traceItem(site: Site, { expr, aliases }: SelectItem, position: number): readonly Slot[] {
  if (expr.kind === "star") return renamed(traceStar(site, expr), aliases);
  if (expr.kind === "call" && (GENERATORS.has(expr.name) || aliases.length > 1)) {
    // Here UNNEST takes one array; any other argument is an option.
    return traceGenerator(site, expr.name === "UNNEST" ? { ...expr, args: expr.args.slice(0, 1) } : expr, aliases)
      .slots;
  }
  const written = site.context.tokens[expr.from]?.text ?? "";
  if (expr.kind === "constant" && aliases.length === 0 && hasVariable(written)) {
    const detail = `${written} may stand for any columns, so their lineage is missing. Stamp the final SQL.`;
    return [wildcard(written, { code: "variable-name", at: expr.from, detail })];
  }
  const value = traceDefinition(site, expr);
  const name = aliases[0] ?? impliedName(site.context, expr, value);
  if (expr.kind === "unreadable" && name === null) return [wildcard("a part that could not be read", expr.finding)];
  return [
    {
      kind: "column",
      name,
      value,
      span: expr,
      engineName: name === null ? ownName(site.context, expr, position) : null,
    },
  ];
}

/** What the engine calls an expression that has no alias, where that is plain: `sum(amount)`, or `_c1` in Hive. */
function ownName(context: Context, expr: Expr, position: number): string | null {
  if (context.dialect.name === "hive") return `_c${position}`;
  if (expr.kind !== "call" || expr.over || expr.filter || expr.args.length !== 1) return null;
  const argument = expr.args[0]?.expr;
  if (argument?.kind === "name" && argument.from === expr.from + 2) return `${expr.name}(${argument.parts.at(-1)})`;
  const countsRows = expr.name === "COUNT" && (argument?.kind === "star" || argument?.kind === "constant");
  return countsRows ? (isSpark(context.dialect) ? "count(1)" : "count_star()") : null;
}

/** The name that engines give a column with no alias. */
function impliedName(context: Context, expr: Expr, value: Value): string | null {
  if (expr.kind === "name") {
    const written = expr.parts.at(-1) ?? "";
    const stored = value.kind === "stored" ? value.path.at(-1) : undefined;
    return stored?.toLowerCase() === written.toLowerCase() ? stored : written;
  }
  if (expr.kind === "field") return expr.name;
  const inner = expr.kind === "brackets" && expr.items.length === 1 ? expr.items[0] : castOperand(context, expr);
  if (inner) return impliedName(context, inner, value);
  const last = context.tokens[expr.to - 1];
  const isJsonPath =
    expr.kind === "operation" && !expr.infix && context.tokens[expr.operands[0]?.to ?? -1]?.key === ":";
  if (isJsonPath && last?.kind === "word" && context.dialect.name !== "snowflake") return last.text;
  if (expr.kind !== "call") return null;
  const isNamed = TIME_WINDOWS.has(expr.name) || ["postgres", "redshift"].includes(context.dialect.name);
  return isNamed ? expr.name.toLowerCase() : null;
}

function castOperand(context: Context, expr: Expr): Expr | undefined {
  if (expr.kind === "call") return expr.name === "CAST" || expr.name === "TRY_CAST" ? expr.args[0]?.expr : undefined;
  const operand = expr.kind === "operation" && !expr.infix ? expr.operands[0] : undefined;
  return operand && context.tokens[operand.to]?.key === "::" ? operand : undefined;
}

interface Output {
  readonly context: Context;
  readonly scope: Scope;
  readonly slots: readonly Slot[];
  /** The slots that have an alias. */
  readonly named: readonly Slot[];
  readonly aliases: Aliases;
}

/** GROUP BY and ORDER BY, where a key may be a position or a name in the select list. */
function useKeys(output: Output, transformation: "group_by" | "sort", keys: readonly Expr[]): void {
  const { context, scope, slots, named, aliases } = output;
  for (const key of keys) {
    const token = key.to - key.from === 1 ? context.tokens[key.from] : undefined;
    const name = key.kind === "name" && key.parts.length === 1 ? key.parts[0] : undefined;
    const [listed] = name === undefined ? [] : lookUp(slots, name).columns;
    // ORDER BY looks in the select list first. GROUP BY does so only to settle a name that two tables have.
    const prefersList = listed && (transformation === "sort" || lookUp(named, name ?? "").columns.length === 0);
    if (token?.kind === "number")
      use(scope, transformation, atPosition(output, context.literals.value(token.slot), key.from));
    else if (prefersList) use(scope, transformation, listed.value);
    else if (token?.key === "ALL") for (const slot of slots) use(scope, transformation, valueOf(slot));
    else useForRows(context, scope, transformation, [key], aliases);
  }
}

function atPosition({ slots }: Output, literal: string, at: number): Value {
  const upTo = slots.slice(0, Number.parseInt(literal, 10));
  const slot = upTo.find((earlier) => earlier.kind === "wildcard") ?? slots[Number(literal) - 1];
  const detail = `the select list has no column ${literal}, so this key is missing. Check the SQL.`;
  return slot ? valueOf(slot) : gap({ code: "unknown-column", at, detail });
}
