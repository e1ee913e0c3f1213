/** Options that several imports have. */
import type { Command } from "commander";
import type { TimeOptions } from "../../../core/time.js";
import { defineImport, type ImportFlags, runImport } from "../../import-command.js";
import { dateOrderOption, positiveSeconds, TIME_ZONE } from "../../values.js";

export interface FileFlags extends ImportFlags {
  readonly dialect?: string;
  readonly name?: string;
  readonly var?: Record<string, string>;
}

export const DIALECT = "the SQL's dialect (default: the registry's, else databricks)";
export const NAME =
  "a name for these files; a later import with the same name replaces them (default: their git remote)";
export const CORRECT = "treat the earlier import as a mistake, and replace it for past commits too";
export const TIMEOUT = [
  "--timeout <duration>",
  "how long one request may take (default: 30s)",
  positiveSeconds,
] as const;

export function addRecordImport(
  imports: Command,
  kind: "databricks" | "batches",
  summary: string,
  ...examples: string[]
): void {
  defineImport(imports, kind, summary, ...examples)
    .argument("<path...>", "CSV, JSON or Parquet files, folders of them, or - for standard input")
    .option(...TIME_ZONE)
    .addOption(dateOrderOption())
    .action((paths: string[], flags: ImportFlags & TimeOptions) =>
      runImport(flags, { kind, paths, timeZone: flags.timeZone, dateOrder: flags.dateOrder }),
    );
}
