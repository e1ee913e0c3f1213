/** The rows of a CSV file, under the header that is found among its first lines. */
import { CsvError, type Options, parse } from "csv-parse/sync";
import { foldKey, keysOf } from "./input-record.js";
import { countLines, MAX_RECORD, type Row, type RowParser } from "./rows.js";

const DELIMITERS = [",", ";", "\t", "|"];
const HEADER_WITHIN = 50;
const STANDARD = '"';
/** Spark writes a quote within quotes as \". */
const SPARK = "\\";

export class CsvRows implements RowParser {
  readonly decimalComma: boolean;
  private readonly delimiter: string;
  private readonly header: string[];
  readonly keys: Map<string, string>;
  private readonly blank: Record<string, string>;
  private readonly headerLine: number;
  private escape = STANDARD;
  private line = 1;

  /** The header is the line of `head` with the most of `columns`, else with the most names. */
  constructor(head: string, columns: readonly string[]) {
    const lines = head.slice(0, 1 << 20).split("\n", HEADER_WITHIN);
    const stated = /^"?sep=(.)/i.exec(lines[0] ?? "")?.[1];
    const known = new Set(columns.map(foldKey));
    let best = { score: -1, delimiter: ",", header: [""], line: 0 };
    for (const [index, text] of lines.entries()) {
      for (const delimiter of stated ? [stated] : DELIMITERS) {
        const header = lenientCells(text, delimiter) ?? [];
        const names = [...new Set(header.map(foldKey))].filter((name) => /\p{L}/u.test(name));
        const score = names.filter((name) => known.has(name)).length * 10_000 + names.length;
        if (score > best.score && !(stated && index === 0)) best = { score, delimiter, header, line: index + 1 };
      }
    }
    this.delimiter = best.delimiter;
    this.decimalComma = best.delimiter === ";";
    this.header = best.header.slice(0, best.header.findLastIndex(Boolean) + 1);
    this.keys = keysOf(this.header.filter(Boolean));
    this.blank = Object.fromEntries(this.header.filter(Boolean).map((name) => [name, ""]));
    this.headerLine = best.line;
  }

  take(text: string, isLast: boolean, rows: Row[]): number {
    const end = isLast ? text.length : text.lastIndexOf("\n") + 1;
    let at = 0;
    const pass = (lines: number): void => {
      for (let count = 0; count < lines; count++) at = text.indexOf("\n", at) + 1 || end;
      this.line += lines;
    };
    const add = (cells: string[]): void => {
      const line = this.line;
      pass(cells.reduce((lines, cell) => lines + countLines(cell), 1));
      const row = this.rowOf(cells, line, at === end && text[end - 1] !== "\n");
      if (row) rows.push(row);
    };
    while (at < end && this.line <= this.headerLine) pass(1);
    const start = at;
    while (at < end) {
      const rest = text.slice(at, end);
      const dialect = { delimiter: this.delimiter, escape: this.escape };
      const plain = at === start ? plainCells(rest, dialect) : null;
      const first = plain ? { records: plain, unclosed: false } : cellsOf(rest, dialect);
      const escape = this.escape === STANDARD ? SPARK : STANDARD;
      const second = first.records.length > 0 ? null : cellsOf(rest, { delimiter: this.delimiter, escape });
      if (second?.records.length) this.escape = escape;
      const { records } = second ?? first;
      for (const cells of records) add(cells);
      if (records.length > 0) continue;
      if ((first.unclosed || second?.unclosed) && !isLast && rest.length < MAX_RECORD) break;
      // A stray quote costs its own line, and never the rows after it.
      const cells = lenientCells(rest.split("\n", 1)[0] ?? "", this.delimiter);
      if (cells) add(cells);
      else {
        rows.push({ line: this.line, problem: "A quote is not closed. Close it, and double any quote within a cell." });
        pass(1);
      }
    }
    return at;
  }

  private rowOf(padded: string[], line: number, isCutOff: boolean): Row | null {
    const { header } = this;
    const cells = padded.map((cell) => cell.trim());
    const width = cells.findLastIndex(Boolean) + 1;
    if (width === 0 || this.isDecoration(cells, width)) return null;
    if (width === 1 && header.length > 2 && /\s|:$/.test(cells[0] ?? "")) return { line, isTitle: true };
    if (width > header.length) {
      const problem = `The row has ${width} cells, and the header ${header.length}. Put quotes around a cell that holds the separator.`;
      return { line, problem };
    }
    if (isCutOff && cells.length < header.length)
      return { line, problem: "The file ends in the middle of this row. Copy or export it again." };
    // A copy keeps the object in V8's fast layout, which adding its keys one by one would not.
    const values = { ...this.blank };
    header.forEach((name, index) => {
      if (name) values[name] ||= cells[index] ?? "";
    });
    return { line, values };
  }

  /** A comment, a rule, a total or the header again. */
  private isDecoration(cells: readonly string[], width: number): boolean {
    const start = cells.findIndex(Boolean);
    const first = cells[start] ?? "";
    if (width === 1 && this.header.length > 2 && first.startsWith("#")) return true;
    if (
      /^(?:(?:grand |sub)?totals?:?$|# |```)/i.test(first) &&
      cells.slice(start + 1).every((cell) => !/\p{L}|:/u.test(cell))
    )
      return true;
    if (cells.every((cell) => /^[-=+: ]*$/.test(cell))) return true;
    return width === this.header.length && this.header.every((name, index) => sameName(name, cells[index] ?? ""));
  }
}

const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

const ROWS = { record_delimiter: "\n", relax_column_count: true };

/** Much faster than `cellsOf`, for text with no fault and no padding around its quotes. */
function plainCells(text: string, dialect: { delimiter: string; escape: string }): string[][] | null {
  const lines = text.includes('"') ? null : text.replace(/\n$/, "").split("\n");
  try {
    return lines?.map((line) => line.split(dialect.delimiter)) ?? parse(text, { ...dialect, ...ROWS });
  } catch {
    return null;
  }
}

/** The records before the first fault. */
function cellsOf(text: string, options: Options): { records: string[][]; unclosed: boolean } {
  const records: string[][] = [];
  const on_record = (cells: string[]): null => {
    records.push(cells);
    return null;
  };
  try {
    parse(text, { ...options, ...ROWS, trim: true, on_record });
    return { records, unclosed: false };
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    return { records, unclosed: error.code === "CSV_QUOTE_NOT_CLOSED" };
  }
}

function lenientCells(line: string, delimiter: string): string[] | undefined {
  if (!line.includes('"')) return line.split(delimiter).map((cell) => cell.trim());
  return cellsOf(line, { delimiter, relax_quotes: true }).records[0]?.map((cell) => cell.trim());
}
