import type { Dialect } from "./dialects.js";

/** What stands in a shape's key for each string, number and comment. */
export const STRING_MARK = "\uE000";
export const NUMBER_MARK = "\uE001";
export const COMMENT_MARK = "\uE002";
/** A string or comment that runs to the end of the text. */
export const UNCLOSED_MARK = "\uE003";
const MARKS = /[\uE000-\uE003]/g;

/**
 * A script split into what repeats from run to run (`key`) and what does not (`slots`).
 * Parsing sees only the key, so it cannot depend on a literal without asking `Literals` for it.
 */
export interface Shape {
  readonly sql: string;
  readonly key: string;
  /** The text behind each mark of the key, in order. */
  readonly slots: readonly string[];
}

/** The slots that a result depends on, each with the text that it had. */
export type Pins = ReadonlyMap<number, string>;

/** `${db}`, `{{ params.day }}`, `{table}`: filled in before the engine sees the statement. */
export const VARIABLE = String.raw`\$\{[^{}\n]{0,200}\}|\{\{[^{}]{0,400}\}\}|\{[A-Za-z_]\w{0,100}\}`;

/** Letters of any script, as ranges that leave out spaces and punctuation. `\p{L}` takes far longer to compile. */
export const NAME_CHARACTER = String.raw`[\w$\xaa\xb5\xba\xc0-\u167f\u1681-\u1fff\u2c00-\u2dff\u3005-\u3007\u3040-\udfff\uf900-\ufdff\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uffdc]`;

export function quotedNamePattern(dialect: Dialect): string {
  const forms = ["`[^`]*(?:``[^`]*)*`"];
  if (!dialect.doubleQuotedStrings) forms.push('"[^"]*(?:""[^"]*)*"');
  if (dialect.name === "tsql") forms.push(String.raw`\[[^\][]*\]`);
  return forms.join("|");
}

function slotPattern(dialect: Dialect): RegExp {
  const word = NAME_CHARACTER;
  const plain = (quote: string) => `${quote}[^${quote}]*(?:${quote}${quote}[^${quote}]*)*${quote}`;
  const escaped = (q: string) => String.raw`${q}[^${q}\\]*(?:(?:\\[^]|${q}${q})[^${q}\\]*)*${q}`;
  const quoted = dialect.backslashEscapes ? escaped : plain;
  const strings = [
    ...(dialect.name === "bigquery" ? ["[rR]?'''[^]*?'''", '[rR]?"""[^]*?"""'] : []),
    quoted("'"),
    `(?<!${word})(?:[rR]'[^']*'|[eE]${escaped("'")}|(?:[xXbBnN]|[uU]&)${quoted("'")})`,
    String.raw`(?<!${word})\$(?<tag>(?:[A-Za-z_]\w{0,63})?)\$(?!\{)[^]*?(?:\$\k<tag>\$|$)`,
    ...(dialect.doubleQuotedStrings ? [quoted('"'), `(?<!${word})[rR]"[^"]*"`] : []),
  ];
  // Elsewhere `2024_01` is a name.
  const run = ["duckdb", "postgres"].includes(dialect.name) ? String.raw`\d[\d_]*` : String.raw`\d+`;
  const digits = String.raw`(?:0[xX][\da-fA-F]+|(?:${run}(?:\.(?:${run})?)?|(?<![)\]\x60"])\.${run})(?:[eE][+-]?${run})?(?:[bB][dD]|[lLsSyYdDfF])?)`;
  const number = String.raw`(?<!${word}|[.}])${digits}(?!${word})|(?<=[\w\x60]@[vV])\d+(?!${word})`;
  const extraComment = { snowflake: "|//", mysql: "|#", bigquery: "|#" }[dialect.name] ?? "";
  const comment = String.raw`(?:--${extraComment})[^\n\r]*|/\*`;
  const unclosed = dialect.doubleQuotedStrings ? `['"][^]*` : "'[^]*";
  const kept = `${quotedNamePattern(dialect)}|${VARIABLE}`;
  // Most characters start none of these, and one cheap test spares them all the alternatives.
  const starts = String.raw`(?=[\d.'"\x60$\[{/#-]|[A-Za-z]&?['"])`;
  return new RegExp(`${starts}(?:(${number})|(${comment})|(${strings.join("|")})|${kept}|(${unclosed}))`, "g");
}

const patterns = new Map<Dialect, RegExp>();

export function shapeOf(text: string, dialect: Dialect): Shape {
  const sql = text.replace(MARKS, "\uFFFD");
  const pattern = patterns.get(dialect) ?? slotPattern(dialect);
  patterns.set(dialect, pattern);
  pattern.lastIndex = 0;
  const slots: string[] = [];
  let key = "";
  let copied = 0;
  for (let match = pattern.exec(sql); match !== null; match = pattern.exec(sql)) {
    let mark = match[1] ? NUMBER_MARK : match[2] ? COMMENT_MARK : match[3] ? STRING_MARK : match[5] && UNCLOSED_MARK;
    if (!mark) continue;
    if (match[0] === "/*") {
      const end = commentEnd(sql, pattern.lastIndex, dialect.nestedComments);
      if (end < 0) mark = UNCLOSED_MARK;
      pattern.lastIndex = end < 0 ? sql.length : end;
    }
    key += sql.slice(copied, match.index) + mark;
    copied = pattern.lastIndex;
    slots.push(sql.slice(match.index, copied));
  }
  return { sql, key: key + sql.slice(copied), slots };
}

function commentEnd(sql: string, from: number, nested: boolean): number {
  let depth = 1;
  for (let at = from; at < sql.length; at++) {
    if (sql.startsWith("*/", at)) {
      if (--depth === 0) return at + 2;
      at++;
    } else if (nested && sql.startsWith("/*", at)) {
      depth++;
      at++;
    }
  }
  return -1;
}

/** Whether double quotes stand where only a name can, as in `FROM "orders"` and `o."id"`. */
export function quotesNames({ key, slots }: Shape): boolean {
  const isName = (text = "") => /^"[A-Za-z_][\w $-]*"$/.test(text);
  if (!slots.some((slot) => isName(slot))) return false;
  return [...key.matchAll(MARKS)].some(({ index }, slot) => {
    const before = key.slice(Math.max(0, index - 20), index);
    return isName(slots[slot]) && (key[index + 1] === "." || /(\.|\b(from|join|into|table|update)\s+)$/i.test(before));
  });
}

export function matchesPins(pins: Pins, shape: Shape): boolean {
  for (const [slot, text] of pins) if (shape.slots[slot] !== text) return false;
  return true;
}

/** Hands out literals and remembers which, since a result is reusable only where those are the same. */
export class Literals {
  readonly pins = new Map<number, string>();
  readonly #shape: Shape;

  constructor(shape: Shape) {
    this.#shape = shape;
  }

  asWritten(slot: number): string {
    const text = this.#shape.slots[slot] ?? "";
    this.pins.set(slot, text);
    return text;
  }

  value(slot: number): string {
    return literalValue(this.asWritten(slot));
  }
}

/** A literal without its quotes. Only escapes that occur in names and paths are undone. */
export function literalValue(text: string): string {
  const match = /^([A-Za-z]?)(['"])([^]*)\2$/.exec(text);
  if (match === null) return text.replace(/^\$\w*\$|\$\w*\$$/g, "");
  const [, prefix = "", quote = "'", body = ""] = match;
  return prefix.toLowerCase() === "r" ? body : body.replaceAll(quote + quote, quote).replace(/\\(['"\\])/g, "$1");
}

/** The line and column, from 1 and in characters, of the key's `offset`, which has `slot` marks before it. */
export function positionIn(shape: Shape, offset: number, slot: number): { line: number; column: number } {
  let index = offset;
  for (let before = 0; before < slot; before++) index += (shape.slots[before]?.length ?? 1) - 1;
  let line = 1;
  let column = 1;
  for (let at = shape.sql.startsWith("\uFEFF") ? 1 : 0; at < index; at++) {
    const code = shape.sql.charCodeAt(at);
    if (code === 10) {
      line++;
      column = 1;
    } else if (code < 0xdc00 || code > 0xdfff) column++;
  }
  return { line, column };
}
