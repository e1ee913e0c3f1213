/**
 * Rows as delimited text, which DuckDB loads several times faster than its appender takes cells.
 * This file does not load the client, so that worker threads can fill buffers.
 */
import { randomUUID } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { collectAfter } from "./garbage.js";

export const SEPARATOR = "\x1f";
/** Starts a cell that holds a JSON string: text that is empty, or has a control character. */
export const ESCAPED = "\x1b";

// oxlint-disable-next-line no-control-regex
const CONTROL = /[\x00-\x1f]/;
const SPILL_AT = 2 << 20;

/** A time is milliseconds since 1970. */
export type Cell = string | number | boolean | null | undefined;

export function cell(value: Cell): string {
  if (value === null || value === undefined) return "";
  if (typeof value !== "string") return typeof value === "number" ? `${value}` : value ? "1" : "0";
  return value === "" || CONTROL.test(value) ? ESCAPED + JSON.stringify(value.toWellFormed()) : value;
}

export function lineOf(cells: readonly Cell[]): string {
  return `${cells.map(cell).join(SEPARATOR)}\n`;
}

/** Plain data, so that it can cross threads. */
export interface Rows {
  readonly text: string;
  readonly files: readonly string[];
}

/** Holds a little in memory, and the rest in files in `folder`. */
export class RowBuffer implements Rows {
  text = "";
  files: string[] = [];

  constructor(private readonly folder: string) {}

  add(lines: string): void {
    this.text += lines;
    if (this.text.length > SPILL_AT) this.spill();
  }

  absorb({ text, files }: Rows): void {
    for (const file of files) this.files.push(file);
    this.add(text);
  }

  /** The files that hold every row. */
  spill(): readonly string[] {
    if (this.text === "") return this.files;
    const { length } = this.text;
    writeFileSync(this.newFile(), this.text);
    this.text = "";
    collectAfter(length);
    return this.files;
  }

  addFile(lines: readonly Uint8Array[]): void {
    writeFileSync(this.newFile(), lines.length === 1 && lines[0] ? lines[0] : Buffer.concat(lines));
  }

  private newFile(): string {
    const file = join(this.folder, `${randomUUID()}.rows`);
    this.files.push(file);
    return file;
  }

  discard(): void {
    for (const file of this.files) rmSync(file, { force: true });
    [this.text, this.files] = ["", []];
  }
}
