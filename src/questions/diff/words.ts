import { counted } from "../../core/words.js";
import type { FileRow } from "../files/types.js";

/** What a file's deletion vector hides. */
export function hiddenRows({ num_records, live_rows }: FileRow): string {
  return num_records === null || live_rows === null
    ? "some rows"
    : counted(Number(num_records) - Number(live_rows), "row");
}
