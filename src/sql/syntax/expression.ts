/** Reads the operands of an expression and leaves the operators between them to the parser. */
import { GiveUp } from "../problems.js";
import type { Expr } from "./ast.js";
import type { Cursor } from "./cursor.js";
import { readOperand } from "./operand.js";
import { words } from "./tokens.js";

const STANDARD_SYMBOLS = words("+ - * / % = == <> != < <= > >= <=> || & | ^ << >>");
/** The parser knows each of these in some dialects only. For lineage, one binary operator is as good as another. */
const OTHER_OPERATORS = words(
  "-> ->> #> #>> @> <@ @@ && ?| ?& ? # // >>> ~ ~* !~ !~* ~~ ~~* !~~ !~~* MOD XOR GLOB OVERLAPS",
);
const PREDICATES = words("LIKE ILIKE RLIKE REGEXP BETWEEN IN SIMILAR");
const ENDS_OPERAND = words(", ) ; FROM");
/** The parser refuses trees deeper than 512, so longer chains are handed over in pieces. */
const LONGEST_CHAIN = 60;

/** An expression as the parser will see it. A number stands for that operand. */
interface Flat {
  readonly parts: (string | number)[];
  readonly operands: Expr[];
}

export function readExpression(cursor: Cursor): Expr {
  const from = cursor.at;
  const flat: Flat = { parts: [], operands: [] };
  readChain(cursor, flat, false);
  return build(cursor, flat, from);
}

/** A condition as the parts that AND joins, so that each edge can show the part that uses its column. */
export function readConditions(cursor: Cursor): Expr[] {
  const start = cursor.at;
  const conditions: Expr[] = [];
  let hasOr = false;
  do {
    const from = cursor.at;
    const flat: Flat = { parts: [], operands: [] };
    hasOr = cursor.nested(() => readChain(cursor, flat, true)) || hasOr;
    conditions.push(build(cursor, flat, from));
  } while (cursor.take("AND"));
  return hasOr ? [{ kind: "operation", operands: conditions, infix: true, from: start, to: cursor.at }] : conditions;
}

function readCase(cursor: Cursor): Expr {
  const from = cursor.at;
  const pieces: Expr[] = [];
  let flat: Flat = { parts: [cursor.next().key], operands: [] };
  const endPiece = () => {
    pieces.push(build(cursor, { ...flat, parts: [...flat.parts, "END"] }, from));
    flat = { parts: ["CASE"], operands: [] };
  };
  if (!cursor.is("WHEN")) readChain(cursor, flat, false);
  for (let word = cursor.takeOne("WHEN"); word !== null; word = cursor.takeOne("WHEN", "THEN", "ELSE")) {
    if (word === "WHEN" && flat.operands.length >= LONGEST_CHAIN && flat.parts.includes("THEN")) endPiece();
    flat.parts.push(word);
    readChain(cursor, flat, false);
  }
  cursor.expect("END");
  endPiece();
  return pieces.length === 1 && pieces[0]
    ? pieces[0]
    : { kind: "case", conditions: [], results: pieces, from, to: cursor.at };
}

/** Appends operands and operators to `flat` until the expression ends. Returns whether it met an OR. */
function readChain(cursor: Cursor, flat: Flat, stopAtAnd: boolean): boolean {
  const from = cursor.at;
  const firstPart = flat.parts.length;
  const firstOperand = flat.operands.length;
  const pieces: Expr[] = [];
  const cutPiece = () => {
    const parts = flat.parts.splice(firstPart).map((part) => (typeof part === "number" ? part - firstOperand : part));
    pieces.push(build(cursor, { parts, operands: flat.operands.splice(firstOperand) }, from));
  };
  let hasOr = false;
  let inBetween = false;
  let operator: string | null = "";
  while (operator !== null) {
    readPrefixes(cursor, flat, operator);
    const operand = readOperand(cursor, readCase);
    const index = flat.operands.push(operand) - 1;
    if (operand.kind === "star" && flat.parts.length > 0) {
      cursor.at = operand.from;
      cursor.fail("an expression");
    }
    if (operator.endsWith("IN")) flat.parts.push("(", index, ")");
    else flat.parts.push(index);
    readNullTests(cursor, flat);
    operator = stopAtAnd && !inBetween && cursor.is("AND") ? null : readOperator(cursor);
    if (operator === null) break;
    hasOr ||= operator === "OR";
    const canCut = !inBetween && (operator === "AND" || operator === "OR" || STANDARD_SYMBOLS.has(operator));
    inBetween = operator.endsWith("BETWEEN") || (inBetween && operator !== "AND");
    if (canCut && flat.operands.length - firstOperand >= LONGEST_CHAIN) cutPiece();
    else flat.parts.push(operator);
  }
  if (pieces.length > 0) {
    cutPiece();
    flat.parts.push(flat.operands.push({ kind: "operation", operands: pieces, infix: true, from, to: cursor.at }) - 1);
  }
  return hasOr;
}

/** Any run of prefix operators is one to the parser: a sign, which is valid wherever an operand is. */
function readPrefixes(cursor: Cursor, flat: Flat, operator: string): void {
  const from = cursor.at;
  // There `@x` is an absolute value; elsewhere it is a parameter.
  const absolute = ["duckdb", "postgres"].includes(cursor.dialect.name) ? ["@"] : [];
  while (cursor.takeOne("NOT", "!", "-", "+", "~", ...absolute) !== null);
  if (cursor.at > from && !operator.endsWith("IN")) flat.parts.push("-");
}

function readNullTests(cursor: Cursor, flat: Flat): void {
  const from = cursor.at;
  for (;;) {
    const ahead = cursor.is("IS", "NOT") ? 2 : 1;
    if (cursor.is("IS") && ["NULL", "TRUE", "FALSE", "UNKNOWN", "JSON"].includes(cursor.peek(ahead).key)) {
      cursor.at += ahead + 1;
    } else if (!cursor.take("NOT", "NULL") && cursor.takeOne("ISNULL", "NOTNULL") === null) break;
  }
  // As a comparison, it can be followed by any operator: `a IS NULL = b`.
  if (cursor.at > from) flat.parts.push("<> 0");
}

function readOperator(cursor: Cursor): string | null {
  const { key, kind } = cursor.peek();
  // `SELECT a div, b` names a column.
  if (kind === "word" && key !== "AND" && key !== "OR" && ENDS_OPERAND.has(cursor.peek(1).key)) return null;
  // DuckDB's `LIMIT 10%`.
  if (key === "%" && [";", ")", "OFFSET"].includes(cursor.peek(1).key)) return null;
  let operator: string;
  if (STANDARD_SYMBOLS.has(key) || key === "AND" || key === "OR" || key === "DIV") {
    operator = cursor.next().key;
    if (key === "*" && !cursor.peek().afterSpace) cursor.take("*");
  } else if (OTHER_OPERATORS.has(key) || key === "ESCAPE") {
    cursor.next();
    operator = "||";
  } else if (cursor.take("IS", "DISTINCT", "FROM") || cursor.take("IS", "NOT", "DISTINCT", "FROM")) {
    operator = "<=>";
  } else if (cursor.take("AT", "TIME", "ZONE")) {
    operator = "||";
  } else if (PREDICATES.has(cursor.peek(key === "NOT" ? 1 : 0).key)) {
    cursor.take("NOT");
    operator = cursor.take("SIMILAR", "TO") ? "LIKE" : cursor.next().key;
    cursor.takeOne("SYMMETRIC", "ASYMMETRIC");
  } else return null;
  if (cursor.peek(1).key === "(" && /^([=<>!]+|I?LIKE)$/.test(operator)) cursor.takeOne("ANY", "ALL", "SOME");
  return operator;
}

function build(cursor: Cursor, { parts, operands }: Flat, from: number): Expr {
  if (parts.length === 1 && operands[0] !== undefined) return operands[0];
  const text = parts.map((part) => (typeof part === "number" ? `c${part}` : part)).join(" ");
  const roles = cursor.grammar.operators(text, operands.length);
  if (roles === null) {
    const detail = "this expression is not valid, so column lineage is missing for it. Check the SQL and its dialect.";
    throw new GiveUp({ code: "sql-syntax", at: from, detail });
  }
  const pick = (indexes: readonly number[]) => indexes.flatMap((index) => operands[index] ?? []);
  const to = cursor.at;
  if (parts[0] === "CASE") {
    return { kind: "case", conditions: pick(roles.conditions), results: pick(roles.values), from, to };
  }
  return { kind: "operation", operands: pick(roles.values), infix: true, from, to };
}
