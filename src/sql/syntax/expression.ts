/** Reads operators and CASEs. Lineage needs only their operands, so no tree is built by precedence. */
import { GiveUp } from "../problems.js";
import type { Expr } from "./ast.js";
import type { Cursor } from "./cursor.js";
import { readOperand } from "./operand.js";
import { words } from "./tokens.js";

const COMPARISONS = words("= == <> != < <= > >= <=>");
/** These bind tighter than a comparison. Each is accepted in every dialect. */
const ARITHMETIC = words(`
  + - * / % || & | ^ << >> DIV MOD XOR GLOB OVERLAPS ESCAPE
  -> ->> #> #>> @> <@ @@ && ?| ?& ? # // >>> ~ ~* !~ !~* ~~ ~~* !~~ !~~*`);
const PREDICATES = words("LIKE ILIKE RLIKE REGEXP BETWEEN IN SIMILAR");
const ENDS_OPERAND = words(", ) ; FROM");

/** Operators that differ in what may follow them. SIMILAR is the word without its TO. */
type Operator = "arithmetic" | "comparison" | "AND" | "OR" | "BETWEEN" | "IN" | "SIMILAR";

/** Operands with operators between them. */
interface Chain {
  readonly operands: readonly Expr[];
  readonly hasOperator: boolean;
  readonly hasOr: boolean;
  /** False for operators that do not fit together, such as BETWEEN without AND. */
  readonly isValid: boolean;
}

export function readExpression(cursor: Cursor): Expr {
  const from = cursor.at;
  return operation(cursor, readChain(cursor, "expression"), from);
}

/** A condition as the parts that AND joins, so that each edge can show the part that uses its column. */
export function readConditions(cursor: Cursor): Expr[] {
  const start = cursor.at;
  const conditions: Expr[] = [];
  let hasOr = false;
  do {
    const from = cursor.at;
    const chain = cursor.nested(() => readChain(cursor, "condition"));
    hasOr ||= chain.hasOr;
    conditions.push(operation(cursor, chain, from));
  } while (cursor.take("AND"));
  return hasOr ? [{ kind: "operation", operands: conditions, infix: true, from: start, to: cursor.at }] : conditions;
}

function readCase(cursor: Cursor): Expr {
  const from = cursor.at;
  cursor.next();
  const conditions = cursor.is("WHEN") ? [] : [readChain(cursor, "case")];
  const results: Chain[] = [];
  let order = "";
  for (let word = cursor.takeOne("WHEN"); word !== null; word = cursor.takeOne("WHEN", "THEN", "ELSE")) {
    order += `${word} `;
    (word === "WHEN" ? conditions : results).push(readChain(cursor, "case"));
  }
  cursor.expect("END");
  const isInOrder = /^(?:WHEN THEN )*(?:ELSE )?$/.test(order);
  if (!isInOrder || [...conditions, ...results].some(({ isValid }) => !isValid)) refuse(from);
  const operandsOf = (chains: readonly Chain[]) => chains.flatMap(({ operands }) => operands);
  return { kind: "case", conditions: operandsOf(conditions), results: operandsOf(results), from, to: cursor.at };
}

/** A condition ends at the first AND that is not a BETWEEN's. */
function readChain(cursor: Cursor, part: "expression" | "condition" | "case"): Chain {
  const operands: Expr[] = [];
  let hasOperator = false;
  let hasOr = false;
  let isValid = true;
  let inBetween = false;
  let previous: Operator | null = null;
  for (;;) {
    if (skipPrefixes(cursor)) hasOperator = true;
    const operand = readOperand(cursor, readCase);
    operands.push(operand);
    if (operand.kind === "star" && (part === "case" || hasOperator)) {
      cursor.at = operand.from;
      cursor.fail("an expression");
    }
    if (skipNullTests(cursor)) {
      if (inBetween) isValid = false;
      hasOperator = true;
      previous = "comparison";
    }
    const operator: Operator | null =
      part === "condition" && !inBetween && cursor.is("AND") ? null : readOperator(cursor);
    if (operator === null) return { operands, hasOperator, hasOr, isValid: isValid && !inBetween };
    const fits = operator === "arithmetic" ? previous !== "IN" : !inBetween || operator === "AND";
    if (!fits || operator === "SIMILAR") isValid = false;
    hasOperator = true;
    hasOr ||= operator === "OR";
    inBetween = operator === "BETWEEN" || (inBetween && operator !== "AND");
    previous = operator;
  }
}

function skipPrefixes(cursor: Cursor): boolean {
  const from = cursor.at;
  // There `@x` is an absolute value; elsewhere it is a parameter.
  const absolute = ["duckdb", "postgres"].includes(cursor.dialect.name) ? ["@"] : [];
  while (cursor.takeOne("NOT", "!", "-", "+", "~", ...absolute) !== null);
  return cursor.at > from;
}

function skipNullTests(cursor: Cursor): boolean {
  const from = cursor.at;
  for (;;) {
    const ahead = cursor.is("IS", "NOT") ? 2 : 1;
    if (cursor.is("IS") && ["NULL", "TRUE", "FALSE", "UNKNOWN", "JSON"].includes(cursor.peek(ahead).key)) {
      cursor.at += ahead + 1;
    } else if (!cursor.take("NOT", "NULL") && cursor.takeOne("ISNULL", "NOTNULL") === null) return cursor.at > from;
  }
}

function readOperator(cursor: Cursor): Operator | null {
  const { key, kind } = cursor.peek();
  if (key === "AND" || key === "OR") {
    cursor.next();
    return key;
  }
  // `SELECT a div, b` names a column.
  if (kind === "word" && ENDS_OPERAND.has(cursor.peek(1).key)) return null;
  // DuckDB's `LIMIT 10%`.
  if (key === "%" && [";", ")", "OFFSET"].includes(cursor.peek(1).key)) return null;
  if (cursor.take("AT", "TIME", "ZONE")) return "arithmetic";
  if (cursor.take("IS", "DISTINCT", "FROM") || cursor.take("IS", "NOT", "DISTINCT", "FROM")) {
    skipQuantifier(cursor);
    return "comparison";
  }
  if (ARITHMETIC.has(key) || COMPARISONS.has(key)) {
    cursor.next();
    if (key === "*" && !cursor.peek().afterSpace) cursor.take("*");
    if (COMPARISONS.has(key) || key === "<<" || key === ">>") skipQuantifier(cursor);
    return COMPARISONS.has(key) ? "comparison" : "arithmetic";
  }
  if (!PREDICATES.has(cursor.peek(key === "NOT" ? 1 : 0).key)) return null;
  cursor.take("NOT");
  const word = cursor.take("SIMILAR", "TO") ? "LIKE" : cursor.next().key;
  cursor.takeOne("SYMMETRIC", "ASYMMETRIC");
  if (word === "LIKE" || word === "ILIKE") skipQuantifier(cursor);
  return word === "BETWEEN" || word === "IN" || word === "SIMILAR" ? word : "comparison";
}

function skipQuantifier(cursor: Cursor): void {
  if (cursor.peek(1).key === "(") cursor.takeOne("ANY", "ALL", "SOME");
}

function operation(cursor: Cursor, { operands, hasOperator, isValid }: Chain, from: number): Expr {
  if (!isValid) refuse(from);
  return !hasOperator && operands[0] ? operands[0] : { kind: "operation", operands, infix: true, from, to: cursor.at };
}

function refuse(at: number): never {
  const detail = "this expression is not valid, so column lineage is missing for it. Check the SQL and its dialect.";
  throw new GiveUp({ code: "sql-syntax", at, detail });
}
