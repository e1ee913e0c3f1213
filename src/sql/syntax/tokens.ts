import type { Dialect } from "../dialects.js";
import {
  COMMENT_MARK,
  NAME_CHARACTER,
  NUMBER_MARK,
  quotedNamePattern,
  STRING_MARK,
  UNCLOSED_MARK,
  VARIABLE,
} from "../shape.js";

export interface Token {
  readonly kind: "word" | "quoted" | "string" | "number" | "symbol" | "unclosed" | "end";
  /** As written. Empty for a literal, whose text is in the shape's slot. */
  readonly text: string;
  /** What the grammar matches: a word in upper case, a symbol, ";" at the end, else empty. */
  readonly key: string;
  /** Where it starts in the shape's key. */
  readonly offset: number;
  /** How many slots come before it, which for a literal is its own slot. */
  readonly slot: number;
  readonly afterSpace: boolean;
  /** For an opening bracket, the index of its partner; else -1. */
  readonly close: number;
}

const SYMBOLS = String.raw`<=>|->>|#>>|>>>|!~~\*?|~~\*?|!~\*?|~\*|\?::|::|:=|=>|->|#>|@>|<@|@@|&&|\?[|&]|\|\||\|>|<>|!=|==|<=|>=|<<|>>|//|[^]`;
const MARK_KINDS = new Map<string, Token["kind"]>([
  [STRING_MARK, "string"],
  [NUMBER_MARK, "number"],
  [UNCLOSED_MARK, "unclosed"],
]);
const PARTNERS = new Map([
  [")", "("],
  ["]", "["],
  ["}", "{"],
]);
const VARIABLE_PATTERN = new RegExp(VARIABLE);
const patterns = new Map<Dialect, RegExp>();

function tokenPattern(dialect: Dialect): RegExp {
  const start = dialect.name === "tsql" ? "#{0,2}" : "";
  const word = String.raw`${start}(?:${VARIABLE}|${NAME_CHARACTER})+`;
  return new RegExp(String.raw`(\s+)|(${word})|(${quotedNamePattern(dialect)})|${SYMBOLS}`, "g");
}

/** Splits a shape's key. The last token is always of kind "end". */
export function tokenize(key: string, dialect: Dialect): Token[] {
  const pattern = patterns.get(dialect) ?? tokenPattern(dialect);
  patterns.set(dialect, pattern);
  const tokens: { -readonly [Field in keyof Token]: Token[Field] }[] = [];
  const open: typeof tokens = [];
  let slot = 0;
  let afterSpace = false;
  for (const { 0: text, 1: space, 2: word, 3: quoted, index: offset } of key.matchAll(pattern)) {
    if (space || text === COMMENT_MARK) {
      if (!space) slot++;
      afterSpace = true;
      continue;
    }
    const literal = MARK_KINDS.get(text);
    const token = {
      kind: literal ?? (word ? "word" : quoted ? "quoted" : "symbol"),
      text: literal ? "" : text,
      key: literal || quoted ? "" : text.toUpperCase(),
      offset,
      slot: literal ? slot++ : slot,
      afterSpace,
      close: -1,
    };
    if (text === "(" || text === "[" || text === "{") open.push(token);
    else if (text === ";") open.length = 0;
    else if (PARTNERS.has(text)) {
      const partner = open.pop();
      if (partner && partner.key === PARTNERS.get(text)) partner.close = tokens.length;
    }
    tokens.push(token);
    afterSpace = false;
  }
  tokens.push({ kind: "end", text: "", key: ";", offset: key.trimEnd().length, slot, afterSpace, close: -1 });
  return tokens;
}

export function isName(token: Token): boolean {
  return token.kind === "word" || token.kind === "quoted";
}

export function isLiteral(token: Token): boolean {
  return token.kind === "string" || token.kind === "number";
}

/** A word as written, or a quoted name without its quotes. */
export function nameOf(token: Token): string {
  if (token.kind !== "quoted") return token.text;
  const quote = token.text.slice(-1);
  return token.text.slice(1, -1).replaceAll(quote + quote, quote);
}

export function hasVariable(name: string): boolean {
  return VARIABLE_PATTERN.test(name);
}

/** A set from words separated by spaces, which keeps keyword lists short on the page. */
export function words(list: string): ReadonlySet<string> {
  return new Set(list.trim().split(/\s+/));
}
