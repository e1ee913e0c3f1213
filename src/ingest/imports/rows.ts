/** What the parsers of each format have in common. */
import type { JsonObject } from "../../model/json.js";
import { MB } from "../../model/text-input.js";

export const MAX_RECORD = 64 * MB;

export type Row =
  | { readonly line: number | null; readonly problem: string }
  | {
      readonly line: number | null;
      readonly values: JsonObject;
      /** From `keysOf`, where rows share their keys. */
      readonly keys?: Map<string, string>;
      /** The line of an object within `values`. */
      readonly lineOf?: (inner: JsonObject) => number | null;
    };

export interface RowParser {
  readonly decimalComma: boolean;
  /** Adds the complete rows at the start of `text`, and says how much it used. The rest comes again, with more. */
  take(text: string, isLast: boolean, rows: Row[]): number;
}

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
