import type { Expr } from "./ast.js";

/** The column names that expressions hold, leaving out those in subqueries and lambdas. */
export function namesIn(exprs: readonly Expr[]): (Expr & { kind: "name" })[] {
  return exprs.flatMap((expr) => (expr.kind === "name" ? [expr] : namesIn(partsOf(expr))));
}

function partsOf(expr: Expr): readonly Expr[] {
  switch (expr.kind) {
    case "field":
      return [expr.base];
    case "element":
      return [expr.base, ...expr.indexes];
    case "operation":
      return expr.operands;
    case "brackets":
      return expr.items;
    case "case":
      return [...expr.conditions, ...expr.results];
    case "call":
      return [...expr.args.map((argument) => argument.expr), ...expr.order, ...(expr.filter ? [expr.filter] : [])];
    default:
      return [];
  }
}
