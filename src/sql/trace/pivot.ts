import type { Expr, Pivot, SelectItem, Unpivot } from "../syntax/ast.js";
import { namesIn } from "../syntax/names-in.js";
import { isLiteral } from "../syntax/tokens.js";
import type { Context, Scope } from "./context.js";
import { siteIn, textAt, traceExpression } from "./expression.js";
import { findIn, unknownColumn } from "./names.js";
import { column, type Slot, valueOf, wildcard, without } from "./relation.js";
import { anyOf, computed, CONSTANT, gap, through } from "./value.js";

export function tracePivot(context: Context, scope: Scope, pivot: Pivot): Slot[] {
  const keys = pivot.keys.map((key) => traceExpression(siteIn(context, scope), key));
  const aggregates = pivot.aggregates.map((item) => {
    const site = siteIn(context, scope);
    const value = traceExpression(site, item.expr);
    return {
      item,
      value: computed(
        [...through("aggregation", [value]), ...through("conditional", keys)],
        false,
        textAt(site, item.expr),
      ),
    };
  });
  const used = [...pivot.keys, ...pivot.aggregates.map((item) => item.expr)].flatMap((expr) =>
    columnNames(scope, expr),
  );
  const listed = (name: string) =>
    column(name, findIn(context, scope.slots, [name], pivot.at) ?? gap(unknownColumn(name, pivot.at)));
  const groups = pivot.groups?.map(listed) ?? without(scope.slots, used);
  for (const slot of groups)
    if (slot.kind === "column") scope.rows.uses.push({ value: valueOf(slot), transformation: "group_by", text: null });
  if (pivot.values === null) {
    const detail = "the data decides which columns this PIVOT has, so they cannot be listed. List its values.";
    const finding = { code: "unknown-schema", at: pivot.at, detail } as const;
    const [only] = aggregates;
    return [...groups, wildcard("the PIVOT", finding, only && aggregates.length === 1 ? () => only.value : undefined)];
  }
  const cells = pivot.values.flatMap((value) =>
    aggregates.map(({ item, value: cell }) => column(cellName(context, value, item, aggregates.length), cell)),
  );
  return [...groups, ...cells];
}

function cellName(context: Context, value: SelectItem, aggregate: SelectItem, aggregates: number): string {
  const { dialect, literals, tokens } = context;
  const written = ({ from, to }: Expr, keepQuotes: boolean) =>
    tokens.slice(from, to).map((token) => {
      if (!isLiteral(token)) return token.text.replace(/^["`[]|["`\]]$/g, "");
      return keepQuotes ? literals.asWritten(token.slot) : literals.value(token.slot);
    });
  const prefix = value.aliases[0] ?? written(value.expr, dialect.name === "snowflake").join("");
  const alwaysSuffixed = !["spark", "databricks"].includes(dialect.name) && aggregate.aliases.length > 0;
  if (aggregates === 1 && !alwaysSuffixed) return prefix;
  const suffix = aggregate.aliases[0] ?? written(aggregate.expr, true).join("");
  return dialect.name === "bigquery" ? `${suffix}_${prefix}` : `${prefix}_${suffix}`;
}

/** The columns that an expression names, which a pivot consumes. */
function columnNames(scope: Scope, expr: Expr): string[] {
  return namesIn([expr]).flatMap(({ parts }) => {
    const table = parts.findLastIndex(
      (part, index) => index < parts.length - 1 && scope.sources.some(({ name }) => name.at(-1) === part.toLowerCase()),
    );
    return parts.slice(table + 1, table + 2);
  });
}

export function traceUnpivot(context: Context, scope: Scope, unpivot: Unpivot): Slot[] {
  const groups = unpivot.groups.map((group) => group.map((expr) => traceExpression(siteIn(context, scope), expr)));
  const values = unpivot.valueColumns.map((name, index) =>
    column(name, anyOf(groups.map((group) => group[index] ?? CONSTANT))),
  );
  // A null gives no row, so these columns count even where nothing selects their values.
  for (const { value } of values) scope.rows.uses.push({ value, transformation: "filter", text: null, weak: true });
  const kept = without(
    scope.slots,
    unpivot.groups.flat().flatMap((expr) => columnNames(scope, expr)),
  );
  // The name column holds the names of columns, not their data.
  const names = column(unpivot.nameColumn, CONSTANT);
  return ["bigquery", "tsql"].includes(context.dialect.name)
    ? [...kept, ...values, names]
    : [...kept, names, ...values];
}
