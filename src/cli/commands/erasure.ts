import { isUtf8 } from "node:buffer";
import { buffer } from "node:stream/consumers";
import type { Command } from "commander";
import { DeltaLineageError } from "../../core/errors.js";
import type { ErasureRow } from "../../data/erasure/types.js";
import { defineCommand, EXIT, exitCodes, formatOption, registryOf } from "../command.js";
import { type DataFlags, maxBytesOption, withDataOptions } from "../data-command.js";
import { erasureLines, erasureScript } from "../output/erasure.js";
import { type Format, FORMATS, print } from "../output/print.js";

interface ErasureFlags extends Omit<DataFlags, "format"> {
  readonly format?: Format | "sql";
  readonly lineageOnly?: boolean;
}

const columns: readonly (keyof ErasureRow)[] = [
  "table_id",
  "table_name",
  "column_name",
  "file",
  "state",
  "row_count",
  "version",
  "detail",
];

const MISREAD = "the input is not UTF-8, so a value may have been misread.";
const AS_UTF8 = "Give the values as UTF-8, and ask again.";
const ONE_A_LINE = "Each line was taken as one value, with its commas, semicolons and tabs.";

const EXITS = { found: EXIT.condition, unknown: EXIT.partial, erased: 0 };

export function addCommands(program: Command): void {
  const command = defineCommand(
    program,
    "erasure",
    "every place that still holds a value, and the statements that remove it",
    "erasure customers.email ann@example.com",
    "erasure customers.customer_id - < ids.txt",
    "erasure customers.email ann@example.com --format sql",
  );
  formatOption(
    command,
    [...FORMATS, "sql"],
    "how to print the result, where sql gives the statements as a script (default: table)",
  )
    .argument("<column>", "the column that holds the value, as TABLE.column")
    .argument("<value>", "the value to search for, or - to read one per line from standard input")
    .option("--lineage-only", "search only the columns that lineage shows to be copies")
    .addOption(maxBytesOption())
    .addHelpText(
      ...exitCodes({
        partial: "the value was not found, but some place could not be checked",
        condition: "the value was found",
      }),
    )
    .action(async (subject: string, value: string, flags: ErasureFlags) => {
      const { format = "table", lineageOnly } = flags;
      const { values, isGuessed } = value === "-" ? await readValues() : { values: [value], isGuessed: false };
      const mayBeMisread = isGuessed || values.some((each) => each.includes("\ufffd"));
      await withDataOptions({ ...flags, format: "table" }, async (options) => {
        const erasure = await registryOf(flags).erasure(subject, values, { ...options, lineageOnly });
        const { rows, caveats } = erasure;
        if (mayBeMisread && erasure.verdict === "erased")
          throw new DeltaLineageError("bad-input", `Nothing was found, but ${MISREAD}`, AS_UTF8);
        if (mayBeMisread) caveats.push(`Some places may be missing: ${MISREAD} ${AS_UTF8}`);
        if (value === "-" && values.some((each) => /[^,;\t][,;\t]+[^,;\s]/.test(each))) caveats.push(ONE_A_LINE);
        process.exitCode = EXITS[erasure.verdict];
        if (format === "sql") print("table", { rows, lines: () => erasureScript(erasure) });
        else if (format === "table") print(format, { rows, lines: () => erasureLines(erasure) });
        else print(format, { rows, columns, caveats, lines: () => [] });
      });
    });

  // Commander would quote the word, which may be a value.
  const complain = command.error.bind(command);
  command.error = (message, options) => {
    if (options?.code !== "commander.unknownOption") return complain(message, options);
    const fix = "See `delta-lineage erasure --help`. Put `--` before a value that starts with a dash.";
    throw new DeltaLineageError("usage", "Unknown option.", fix);
  };
}

async function readValues(): Promise<{ values: string[]; isGuessed: boolean }> {
  const { readBytes } = await import("../../io/text-input.js");
  const { decodeText } = await import("../../io/encoding.js");
  const bytes = await buffer(readBytes("-"));
  const lines = decodeText(bytes).split(/\r\n?|\n/);
  // A misread value would pass for an erased one, and nothing tells one legacy code page from another.
  return { values: lines.filter((line) => line.trim() !== ""), isGuessed: !isUtf8(bytes) && !bytes.includes(0) };
}
