import { createRequire } from "node:module";

// Control characters, line separators, and the marks that reorder text on screen.
const UNSAFE = /[\p{Cc}\u2028\u2029\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;
const SHORT: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Shows what a terminal would obey as an escape, in JSON's spelling. Characters in `keep` stay. */
export function inert(text: string, keep = ""): string {
  return text.replace(UNSAFE, (char) =>
    keep.includes(char) ? char : (SHORT[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}

// ASCII, and the rules and arrows of our own output.
const PLAIN = /^[ -~─│├└←→…]*$/;

let stringWidth: ((text: string) => number) | undefined;

export function widthOf(text: string): number {
  if (PLAIN.test(text)) return text.length;
  // It takes as long to load as Node takes to start, and most output does without it.
  stringWidth ??= (createRequire(import.meta.url)("string-width") as typeof import("string-width")).default;
  return stringWidth(text);
}

export function pad(text: string, width: number, side: "left" | "right" = "left"): string {
  const space = " ".repeat(Math.max(0, width - widthOf(text)));
  return side === "left" ? text + space : space + text;
}

/** Breaks one line at spaces and slashes, and inside a word only where it is longer than a line. */
export function wrap(text: string, width: number): string[] {
  if (widthOf(text) <= width) return [text];
  const lines: string[] = [];
  let [line, used] = ["", 0];
  const put = (piece: string): void => {
    if (used > 0 && used + widthOf(piece.trimEnd()) > width) {
      lines.push(line.trimEnd());
      [line, used] = ["", 0];
    }
    line += piece;
    used += widthOf(piece);
  };
  for (const word of text.split(/(?<=[ /])/)) {
    for (const piece of widthOf(word.trimEnd()) <= width ? [word] : graphemes(word)) put(piece);
  }
  return [...lines, line.trimEnd()];
}

function graphemes(text: string): string[] {
  return text.match(/\P{M}\p{M}*(?:\u200d\P{M}\p{M}*)*|\p{M}+/gsu) ?? [];
}

/** Output that goes to a file or a pipe is not wrapped, unless COLUMNS asks for it. */
export function screenWidth(): number {
  const columns = (process.stdout.isTTY && process.stdout.columns) || Number(process.env["COLUMNS"]);
  return columns > 0 ? Math.max(columns, 20) : Number.POSITIVE_INFINITY;
}

export function shortTime(iso: string): string {
  return iso.slice(0, 19).replace("T", " ");
}
