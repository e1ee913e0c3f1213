/** What the parsers of each format have in common. */
import type { JsonObject } from "../core/json.js";
import { MB } from "./text-input.js";

export const MAX_RECORD = 64 * MB;

export type Row =
  | { readonly line: number | null; readonly problem: string }
  /** Text among the data that is most likely a title, and may be a damaged record. */
  | { readonly line: number; readonly isTitle: true }
  | {
      readonly line: number | null;
      readonly values: JsonObject;
      /** The line of an object within `values`. */
      readonly lineOf?: (inner: JsonObject) => number | null;
    };

export interface RowParser {
  readonly decimalComma: boolean;
  /** From `keysOf`, where a header names the columns. */
  readonly keys?: Map<string, string>;
  /** Adds the complete rows at the start of `text`, and says how much it used. The rest comes again, with more. */
  take(text: string, isLast: boolean, rows: Row[]): number;
}

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
