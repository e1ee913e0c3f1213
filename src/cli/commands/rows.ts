import type { Command } from "commander";
import { defineCommand, exitCodes, registryOf } from "../command.js";
import { maxBytesOption } from "../data-command.js";
import { LIMIT, printRows, type RowFlags, rowHistoryLines } from "../output/rows.js";
import { TABLE } from "../values.js";

interface RowsFlags extends RowFlags {
  readonly where: string;
  readonly from?: string;
  readonly to?: string;
}

export function addCommands(program: Command): void {
  defineCommand(
    program,
    "rows",
    "who inserted, changed or deleted the rows that match a condition",
    'rows clean_orders --where "order_id = 7"',
    `rows customers --where "email LIKE '%@example.com'" --from v2`,
  )
    .argument("<table>", TABLE)
    .requiredOption("--where <condition>", "the rows to look for, as a condition in DuckDB SQL")
    .option("--from <version>", "the first version to look at (default: v0)")
    .option("--to <version>", "the last version to look at (default: latest)")
    .option(...LIMIT)
    .addOption(maxBytesOption())
    .addHelpText(...exitCodes({ partial: "some changes are unknown, as when a data file is gone" }))
    .action((table: string, flags: RowsFlags) => {
      const { where, from, to } = flags;
      return printRows(
        flags,
        (options) => registryOf(flags).rows(table, { ...options, where, from, to }),
        rowHistoryLines,
      );
    });
}
