import { type Command, Option } from "commander";
import type { TimeOptions } from "../../model/loose-time.js";
import { type CommonOptions, defineCommand, registryOf } from "../command.js";
import { defineImport, type ImportFlags, runImport } from "../import-command.js";
import { print } from "../output/print.js";

export function addRecordCommands(imports: Command, program: Command): void {
  const addImport = (kind: "databricks" | "batches", summary: string, ...examples: string[]): void => {
    defineImport(imports, kind, summary, ...examples)
      .argument("<path...>", "CSV, JSON or Parquet files, folders of them, or - for standard input")
      .option("--time-zone <zone>", "of times that name none, such as Europe/Berlin (default: UTC)")
      .addOption(
        new Option("--date-order <order>", "how to read 01/02/2024, where the file does not show it").choices([
          "dmy",
          "mdy",
        ]),
      )
      .action((paths: string[], flags: ImportFlags & TimeOptions) =>
        runImport(flags, { kind, paths, timeZone: flags.timeZone, dateOrder: flags.dateOrder }),
      );
  };
  addImport(
    "databricks",
    "exports of Unity Catalog's table_lineage and column_lineage, and of the query history",
    "import databricks table_lineage.csv column_lineage.csv query_history.csv",
    "import databricks exports/ --dry-run",
  );
  addImport(
    "batches",
    "a platform's own records of loads, events and API calls",
    "import batches loads.csv events.csv api_calls.csv",
    "import batches batches.json --time-zone Europe/Berlin",
  );

  defineCommand(
    program,
    "batch",
    "one run's loads, events and API calls, and the versions that it wrote",
    "batch batch-20240101",
  )
    .argument("<id>", "a batch id, or the run id of commits")
    .action(async (id: string, flags: CommonOptions) => {
      const batch = await registryOf(flags).batch(id);
      const { BATCH_KEYS, batchLines, batchRows } = await import("../output/batch-card.js");
      print(flags.format, {
        rows: [batch],
        columns: BATCH_KEYS,
        csvRows: batchRows(batch),
        caveats: batch.caveats,
        lines: () => batchLines(batch),
      });
    });
}
