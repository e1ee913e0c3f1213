/** The text that Spark's `show()` prints, as a box or vertically. */
import stringWidth from "string-width";
import { DeltaLineageError } from "../../core/errors.js";
import { tryParseJson } from "../../core/json.js";

export interface ShownRow {
  readonly line: number;
  /** Null where the row does not fit the box. */
  readonly values: Record<string, string> | null;
}

const RULE = /^\s*\+(?:-+\+){2,}\s*$/;
const RECORD = /^-RECORD \d+-*\s*$/;
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };

export function isShown(head: string): boolean {
  return head.split(/\r\n?|\n/, 50).some((line) => RULE.test(line) || RECORD.test(line));
}

export function shownRows(text: string, name: string): ShownRow[] {
  const lines = text.split(/\r\n?|\n/);
  const rows = lines.some((line) => RECORD.test(line)) ? verticalRows(lines) : boxRows(lines);
  // show() cuts every long cell to one length, and no timestamp or map ends so by itself.
  if (
    rows.some(({ values }) =>
      ["timestamp", "operationParameters", "operationMetrics"].some((key) => values?.[key]?.endsWith("...")),
    )
  )
    throw new DeltaLineageError(
      "bad-input",
      `The cells of ${name} are cut short.`,
      "Save it with show(100000, truncate=False).",
    );
  return rows;
}

function boxRows(lines: readonly string[]): ShownRow[] {
  const rows: ShownRow[] = [];
  let [widths, header] = [[] as number[], undefined as string[] | undefined];
  for (const [at, line] of lines.map((each) => each.trim()).entries()) {
    if (RULE.test(line))
      widths = line
        .slice(1, -1)
        .split("+")
        .map((rule) => rule.length);
    if (!line.startsWith("|") || widths.length === 0) continue;
    const cells = cellsOf(line, widths);
    if (
      cells?.some((cell) => cell.toLowerCase() === "version") &&
      cells.some((cell) => cell.toLowerCase() === "timestamp")
    )
      header = cells;
    else
      rows.push({
        line: at + 1,
        values: header && cells ? Object.fromEntries(header.map((key, n) => [key, cells[n] ?? ""])) : null,
      });
  }
  return rows;
}

/** A bar within a cell is not escaped, so the rule's widths tell it from a border. */
function cellsOf(line: string, widths: readonly number[]): string[] | null {
  const pieces = line.split("|").slice(1, -1);
  if (pieces.length === widths.length && line.endsWith("|")) return pieces.map(cellText);
  const cells: string[] = [];
  let next = 0;
  for (const width of widths) {
    const start = next;
    // Spark counts some rare characters as wider or narrower than a terminal does.
    for (let used = -1; next < pieces.length && (next === start || used < width); next++) {
      const size = 1 + stringWidth(pieces[next] ?? "");
      if (next > start && used + size - width > width - used) break;
      used += size;
    }
    if (next === start) return null;
    cells.push(cellText(pieces.slice(start, next).join("|")));
  }
  return next === pieces.length ? cells : null;
}

function verticalRows(lines: readonly string[]): ShownRow[] {
  const rows: { line: number; values: Record<string, string> }[] = [];
  for (const [at, line] of lines.entries()) {
    if (RECORD.test(line)) rows.push({ line: at + 1, values: {} });
    const [, key, cell = ""] = /^ ?(\w+) *\|(.*)$/s.exec(line) ?? [];
    const row = rows.at(-1);
    if (key && row) row.values[key] = cellText(cell);
  }
  return rows;
}

/** show() writes a line break as \n, and leaves a backslash as it is. In JSON, then, the \n was there before. */
function cellText(padded: string): string {
  const cell = padded.trim();
  if (!/^[[{]/.test(cell)) return cell.replace(/\\([nrt])/g, (_, letter: string) => ESCAPES[letter] ?? "");
  if (tryParseJson(cell) !== undefined) return cell;
  const unwrapped = cell.replace(
    /"(?:[^"\\]|\\.)*"?|\\([nrt])/g,
    (all, letter?: string) => ESCAPES[letter ?? ""] ?? all,
  );
  return tryParseJson(unwrapped) === undefined ? cell : unwrapped;
}
