import { once } from "node:events";
import type { Json } from "../../core/json.js";
import { type Level, withLevel } from "../../core/notice.js";
import { valueText } from "../../core/words.js";
import { paragraph } from "./layout.js";
import { inert } from "./text.js";

export const FORMATS = ["table", "json", "csv"] as const;
export type Format = (typeof FORMATS)[number];

export interface Output {
  readonly rows: readonly object[];
  /** The CSV header, which is there even with no rows. An answer of one row may leave it to that row's keys. */
  readonly columns?: readonly string[];
  /** Flat rows for CSV, where `rows` nest. */
  readonly csvRows?: readonly object[];
  readonly caveats?: readonly string[];
  /** For people. Every line must already be inert. */
  lines(): string[];
}

/** A CSV header of the row's keys. Scripts read CSV by position, so keys that a later release `added` go last, in that order. */
export function columnsOf<Row extends object>(row: Row, added: readonly (keyof Row & string)[]): string[] {
  return [...Object.keys(row).filter((key) => !added.some((name) => name === key)), ...added];
}

/** Caveats are part of a person's answer, but would break JSON and CSV, so there they go to stderr. */
export function print(format: Format, output: Output): void {
  const caveats = output.caveats ?? [];
  if (format === "table") {
    writeLines([
      ...output.lines(),
      ...(caveats.length > 0 ? [""] : []),
      ...caveats.flatMap((c) => paragraph(`Note: ${c}`)),
    ]);
    return;
  }
  const { rows, columns = Object.keys(rows[0] ?? {}), csvRows = rows } = output;
  writeLines(format === "json" ? jsonLines(rows) : csvLines(columns, csvRows));
  for (const caveat of caveats) log(`Note: ${caveat}`);
}

/** Prints JSON or CSV as `print` does, but batch by batch. */
export class RowStream {
  private isStarted = false;

  constructor(private readonly format: Exclude<Format, "table">) {}

  async write(rows: readonly object[], columns: readonly string[]): Promise<void> {
    if (rows.length === 0) return;
    const text =
      this.format === "json"
        ? `${this.isStarted ? "," : "["}\n${rows.map(jsonLine).join(",\n")}`
        : `${csvLines(columns, rows).slice(Number(this.isStarted)).join("\n")}\n`;
    this.isStarted = true;
    await toStandardOutput(text);
  }

  end(columns: readonly string[], caveats: readonly string[]): void {
    if (!this.isStarted) writeLines(this.format === "json" ? jsonLines([]) : csvLines(columns, []));
    else if (this.format === "json") writeLines(["\n]"]);
    for (const caveat of caveats) log(`Note: ${caveat}`);
  }
}

let logFormat = process.env["DELTA_LINEAGE_LOG_FORMAT"];

export function setLogFormat(format: "text" | "json" | undefined): void {
  logFormat = format ?? logFormat;
}

export function logsJson(): boolean {
  return logFormat === "json";
}

/** `fields` show only in JSON. */
export function log(message: string, level?: Level, fields: Readonly<Record<string, Json>> = {}): void {
  const line = logsJson()
    ? JSON.stringify({ time: new Date().toISOString(), level: level ?? "info", ...fields, message })
    : withLevel(message, level);
  process.stderr.write(`${inert(line)}\n`);
}

export async function toStandardOutput(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

// In pieces, because one string for a large result would pass V8's limit.
function writeLines(lines: readonly string[]): void {
  for (let at = 0; at < lines.length; at += 1000) process.stdout.write(`${lines.slice(at, at + 1000).join("\n")}\n`);
}

function jsonLines(rows: readonly object[]): string[] {
  if (rows.length === 0) return ["[]"];
  return ["[", ...rows.map((row, at) => jsonLine(row) + (at < rows.length - 1 ? "," : "")), "]"];
}

function jsonLine(row: object): string {
  return `  ${inert(JSON.stringify(row))}`;
}

function csvLines(columns: readonly string[], rows: readonly object[]): string[] {
  const cellsOf = (row: object): Json[] => columns.map((column) => (row as Record<string, Json>)[column] ?? null);
  return [columns, ...rows.map(cellsOf)].map((cells) => cells.map(csvCell).join(","));
}

const FORMULA = /^\s*[=+\-@＝＋－＠]|^\t/;

/** NULL is an empty cell, and empty text is `""`. A leading apostrophe stops a spreadsheet from running text. */
function csvCell(value: Json): string {
  if (value === null) return "";
  const text = inert(valueText(value).replaceAll("\r\n", "\n"), "\n\t");
  if (typeof value === "number" || /^-\d+(?:\.\d+)?$/.test(text)) return text;
  const safe = FORMULA.test(text) ? `'${text}` : text;
  return safe === "" || /[",;\n\t]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}
