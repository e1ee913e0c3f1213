/** Takes the data values out of SQL and leaves its shape as it is, so that it parses and traces as before. */
import { type Dialect, dialectNamed, knownDialect, withQuotedNames } from "../sql/dialects.js";
import { LIMITS } from "../sql/problems.js";
import {
  COMMENT_MARK,
  literalValue,
  NUMBER_MARK,
  quotesNames,
  type Shape,
  shapeOf,
  STRING_MARK,
  UNCLOSED_MARK,
} from "../sql/shape.js";
import { type Token, tokenize } from "../sql/syntax/tokens.js";
import { neededSlots } from "./needed-literals.js";
import { type Hasher, redactedText, redactLocation } from "./redacted.js";

const MARK = new RegExp(`[${STRING_MARK}${NUMBER_MARK}${COMMENT_MARK}${UNCLOSED_MARK}]`, "g");

/** A string becomes `'redacted_…'`. A number becomes `0x…`, which is still a number to the parser. */
export function redactSql(sql: string, dialectName: string, hash: Hasher): string {
  if (sql.length > LIMITS.characters) return redactedText(sql, hash);
  let dialect = dialectNamed(knownDialect(dialectName));
  let shape = shapeOf(sql, dialect);
  if (dialect.doubleQuotedStrings && quotesNames(shape)) {
    dialect = withQuotedNames(dialect);
    shape = shapeOf(sql, dialect);
  }
  return rewrite(shape, dialect, hash);
}

function rewrite({ key, slots }: Shape, dialect: Dialect, hash: Hasher): string {
  const tokens = tokenize(key, dialect);
  const needed = neededSlots(tokens, (token) => literalValue(slots[token.slot] ?? ""));
  // Where a quote is never closed, any earlier one may have been misread, and values may look like names.
  const isBroken = key.includes(UNCLOSED_MARK) && !slots.at(-1)?.startsWith("/*");
  const end = isBroken ? key.search(new RegExp(`[${STRING_MARK}${UNCLOSED_MARK}]`)) : key.length;
  let slot = 0;
  const fill = (stretch: string): string =>
    stretch.replace(MARK, (mark) => {
      const text = slots[slot] ?? "";
      return needed.has(slot++) ? keptLiteral(text, hash) : hiddenLiteral(mark, text, hash);
    });

  let result = "";
  let copied = 0;
  for (const { from, to, text } of valuesAmongWords(tokens, key, hash)) {
    if (to > end) break;
    result += fill(key.slice(copied, from)) + text;
    slot += key.slice(from, to).match(MARK)?.length ?? 0;
    copied = to;
  }
  result += fill(key.slice(copied, end));
  return isBroken ? `${result}'${redactedText(key.slice(end) + slots.slice(slot).join(), hash)}` : result;
}

function keptLiteral(text: string, hash: Hasher): string {
  return text.replace(/(?<=^\w?(['"`]))[^]*(?=\1$)/, (body) =>
    body.includes("/") ? redactLocation(body, hash) : body,
  );
}

function hiddenLiteral(mark: string, text: string, hash: Hasher): string {
  if (mark === NUMBER_MARK) return `0x${hash(text)}`;
  if (mark === UNCLOSED_MARK) return "/* redacted";
  if (mark === COMMENT_MARK) return text.startsWith("/*") ? "/* redacted */" : "-- redacted";
  const value = literalValue(text);
  return value === "" ? text : `'${redactedText(value, hash)}'`;
}

interface Replacement {
  readonly from: number;
  readonly to: number;
  readonly text: string;
}

/** Values with no quotes, in `SET key = value` and `PARTITION (country = US)`, and partitions in a quoted path. */
function* valuesAmongWords(tokens: readonly Token[], key: string, hash: Hasher): Generator<Replacement> {
  let start = 0;
  let partitionEnd = -1;
  let stop = 0;
  for (let at = 0; at < tokens.length; at++) {
    const [token, next] = [tokens[at], tokens[at + 1]];
    if (!token || !next) return;
    if (token.key === ";") start = at + 1;
    else if (token.key === "PARTITION" && next.key === "(") partitionEnd = next.close;
    else if (token.kind === "quoted" && token.text.includes("/")) {
      yield { from: token.offset, to: token.offset + token.text.length, text: keptLiteral(token.text, hash) };
    } else if (token.key === "=" && at >= stop && (at < partitionEnd || isSetting(tokens, start, at))) {
      stop = at + 1;
      const ends = (index: number): boolean =>
        at < partitionEnd ? index >= partitionEnd || tokens[index]?.key === "," : tokens[index]?.key === ";";
      while (!ends(stop)) stop++;
      const value = tokens.slice(at + 1, stop);
      const to = tokens[stop]?.offset ?? key.length;
      if (
        value.some(({ kind }) => kind === "word") &&
        !value.some((part) => part.key === "(" || part.kind === "string")
      )
        yield { from: next.offset, to, text: `'${redactedText(key.slice(next.offset, to).trim(), hash)}'` };
      else continue;
      at = stop - 1;
    }
  }
}

/** Whether the `=` at `at` is that of a SET statement for a setting, whose value is the rest of the statement. */
function isSetting(tokens: readonly Token[], start: number, at: number): boolean {
  if (tokens[start]?.key !== "SET" || at - start > 40) return false;
  return !tokens
    .slice(start + 1, at)
    .some(({ key }) => key === "=" || key === "VAR" || key === "VARIABLE" || key === "@");
}
