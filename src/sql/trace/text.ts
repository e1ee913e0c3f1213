import { LIMITS } from "../problems.js";
import type { Span } from "../syntax/ast.js";
import { isLiteral, type Token } from "../syntax/tokens.js";

/** An expression as written. A number stands for the literal in that slot of the statement. */
export type Text = readonly (string | number)[];

/** A column of a CTE, and the text that defines it. */
export interface Substitution extends Span {
  readonly text: Text;
}

/** Literals count as a fixed length, so that what is cut or spelled out is the same for a whole shape. */
const LITERAL_LENGTH = 6;
const LONGEST_LITERAL = 200;

function lengthOf(text: Text): number {
  return text.reduce<number>((sum, part) => sum + (typeof part === "number" ? LITERAL_LENGTH : part.length), 0);
}

export function append(text: Text, suffix: string): Text {
  return lengthOf(text) > LIMITS.expressionLength ? text : [...text, suffix];
}

/** The tokens of `span` on one line, without comments. A name stays if its definition would not fit. */
export function textOf(tokens: readonly Token[], span: Span, substitutions: readonly Substitution[] = []): Text {
  const byStart = new Map(substitutions.map((substitution) => [substitution.from, substitution]));
  const parts: (string | number)[] = [];
  let length = 0;
  const add = (part: string | number) => {
    const last = parts.at(-1);
    if (typeof part === "string" && typeof last === "string") parts[parts.length - 1] = last + part;
    else parts.push(part);
    length += lengthOf([part]);
  };
  const written = tokens.slice(span.from, Math.min(span.to, span.from + LIMITS.expressionLength + 1));
  let room = LIMITS.expressionLength - lengthOf(written.map((token) => (isLiteral(token) ? 0 : `${token.text} `)));
  for (let index = span.from; index < span.to; index++) {
    const token = tokens[index];
    if (token === undefined) break;
    if (length > LIMITS.expressionLength) {
      add(" …");
      break;
    }
    if (token.afterSpace && index > span.from && tokens[index - 1]?.key !== "(" && token.key !== ")") add(" ");
    const substitution = byStart.get(index);
    if (substitution && lengthOf(substitution.text) <= room) {
      room -= lengthOf(substitution.text);
      for (const part of substitution.text) add(part);
      index = Math.max(index, substitution.to - 1);
    } else add(isLiteral(token) ? token.slot : token.text);
  }
  return parts;
}

export function fillText(text: Text, literal: (slot: number) => string): string {
  let filled = "";
  for (const part of text) {
    const piece = typeof part === "number" ? literal(part) : part;
    filled +=
      typeof part === "number" && piece.length > LONGEST_LITERAL
        ? `${piece.slice(0, LONGEST_LITERAL).replace(/[\uD800-\uDBFF]$/, "")}…`
        : piece;
  }
  return filled;
}

/** Whether the text has an operator outside brackets, so that it needs brackets inside another expression. */
export function needsBrackets(text: Text): boolean {
  const plain = text.map((part) => (typeof part === "number" ? "0" : part)).join("");
  let depth = 0;
  for (const character of plain) {
    if ("([{".includes(character)) depth++;
    else if (")]}".includes(character)) depth--;
    else if (depth === 0 && /[ +\-*/%<>=|&^!~]/.test(character)) return true;
  }
  return false;
}
