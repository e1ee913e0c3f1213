/** Cuts a script into steps that can be traced alone, so that one bad statement or a thousand views cost no other its lineage. */
import { fold } from "../../core/reference.js";
import { DEFAULT_DIALECT } from "../../core/settings.js";
import type { SqlAnalyzer, SqlDataset, SqlProblem, SqlWrite } from "../../core/sql-lineage.js";
import { dialectNamed, knownDialect } from "../../sql/dialects.js";
import { COMMENT_MARK, shapeOf } from "../../sql/shape.js";

export interface Step {
  /** The statement after the earlier ones that it needs, each on its own lines of the file. */
  readonly sql: string;
  readonly writes: readonly SqlWrite[];
  /** Why it is left out. */
  readonly fault: SqlProblem | null;
}

interface Piece {
  readonly text: string;
  /** With no comments, and a mark for each literal. */
  readonly code: string;
  readonly line: number;
  readonly column: number;
}

/** A statement that later ones may need, such as a USE or a temporary view. */
interface Setup extends Piece {
  /** How many of a trace's writes are its own. */
  readonly writes: number;
}

const NO_SCHEMAS = { source: () => null, target: () => null };
const INERT = /^(?:GRANT|REVOKE|DENY|SHOW|DESC|DESCRIBE|EXPLAIN|ANALYZE|REFRESH|COMMENT|COMMIT|END)\b/i;
const DEFINED =
  /\b(?:VIEW|TABLE|FUNCTION|MACRO|INTO|OVERWRITE|UPDATE|DELETE FROM|DECLARE|SET)(?: (?:IF|NOT|EXISTS|OR|REPLACE|VAR|VARIABLE|TABLE|TEMP|TEMPORARY)(?= ))* ([^\s(=;]+)/i;
const WORD = /[^\s!-/:-@[-^`{-~\uE000-\uE003]+/g;

export function stepsOf(sql: string, dialect: string | null, analyzer: SqlAnalyzer): Step[] {
  const uses = new Map<string, Setup>();
  // By the last word of what they define.
  const setups = new Map<string, Setup[]>();
  const steps: Step[] = [];
  for (const piece of piecesOf(sql, dialect)) {
    if (piece.code === "" || INERT.test(piece.code)) continue;
    if (/^USE /i.test(piece.code)) {
      // Only the last USE of each form counts.
      const form = /^USE (CATALOG|DATABASE|SCHEMA|ROLE|WAREHOUSE) /i.exec(piece.code)?.[1]?.toUpperCase();
      uses.set(`${form} ${piece.code.split(".").length}`, { ...piece, writes: 0 });
      continue;
    }
    const before = needed(piece, [...uses.values()], setups);
    const text = laidOut([...before, piece]);
    const { writes: all, problems } = analyzer.prepare(text, dialect ?? DEFAULT_DIALECT).trace(NO_SCHEMAS);
    const writes = all.slice(before.reduce((sum, setup) => sum + setup.writes, 0));
    const own = problems.filter(
      ({ line, column }) => line === null || comparePlaces({ line, column: column ?? 1 }, piece) >= 0,
    );
    const fault = own.find((problem) => isFatal(problem, writes)) ?? null;
    if (fault || writes.length > 0) steps.push({ sql: text, writes, fault });

    // A CREATE TABLE with no query gives the columns that a later INSERT fills by position.
    if (writes.length > 0 && !(/^CREATE /i.test(piece.code) && writes.every(({ kind }) => kind === "other"))) continue;
    const defines = fold(DEFINED.exec(piece.code)?.[1] ?? "")
      .match(WORD)
      ?.at(-1);
    if (defines)
      setups.set(defines, [...(setups.get(defines) ?? []), ...uses.values(), { ...piece, writes: writes.length }]);
  }
  return steps;
}

function isFatal({ code }: SqlProblem, writes: readonly SqlWrite[]): boolean {
  if (code === "sql-syntax" || code === "sql-too-large") return true;
  if (code === "sql-unsupported") return writes.length === 0;
  return code === "variable-name" && writes.every(({ target }) => hasPlaceholder(target));
}

export function hasPlaceholder(dataset: SqlDataset | null): boolean {
  return dataset !== null && (dataset.kind === "name" ? (dataset.parts.at(-1) ?? "") : dataset.path).includes("{");
}

function needed(piece: Piece, uses: readonly Setup[], setups: ReadonlyMap<string, readonly Setup[]>): Setup[] {
  const found = new Set(uses);
  const words = new Set(fold(piece.code).match(WORD));
  for (const word of words) {
    for (const setup of setups.get(word) ?? []) {
      found.add(setup);
      if (setup.writes === 0) for (const next of fold(setup.code).match(WORD) ?? []) words.add(next);
    }
  }
  return [...found].sort(comparePlaces);
}

function comparePlaces(a: Pick<Piece, "line" | "column">, b: Pick<Piece, "line" | "column">): number {
  return a.line - b.line || a.column - b.column;
}

function laidOut(pieces: readonly Piece[]): string {
  let [text, line, column] = ["", 1, 1];
  for (const piece of pieces) {
    text += "\n".repeat(piece.line - line) + " ".repeat(piece.column - (piece.line === line ? column : 1)) + piece.text;
    ({ line, column } = after(piece, piece.text));
  }
  return text;
}

function after(start: Pick<Piece, "line" | "column">, text: string): Pick<Piece, "line" | "column"> {
  const lines = text.split("\n");
  return {
    line: start.line + lines.length - 1,
    column: (lines.length > 1 ? 1 : start.column) + (lines.at(-1)?.length ?? 0),
  };
}

function* piecesOf(sql: string, dialect: string | null): Generator<Piece> {
  const { key, slots } = shapeOf(sql, dialectNamed(knownDialect(dialect ?? "")));
  let [slot, place] = [0, { line: 1, column: 1 }];
  const filled = (part: string): string => part.replace(/[\uE000-\uE003]/g, () => slots[slot++] ?? "");
  let start = 0;
  for (const { 0: found, index } of key.matchAll(/`[^`\n]*`|"[^"\n]*"|;|$/g)) {
    if (found.length > 1) continue;
    const part = key.slice(start, index + 1);
    start = index + 1;
    const first = Math.max(0, part.search(/[^\s\uE002]/));
    place = after(place, filled(part.slice(0, first)));
    const text = filled(part.slice(first));
    yield { text, code: part.replaceAll(COMMENT_MARK, " ").replace(/;$/, "").replace(/\s+/g, " ").trim(), ...place };
    place = after(place, text);
  }
}
