import type { Command } from "commander";
import type { TimeOptions } from "../../core/time.js";
import { defineImport, type ImportFlags, runImport } from "../import-command.js";
import { dateOrderOption, TABLE, TIME_ZONE } from "../values.js";
import { addCatalogCommands } from "./catalogs.js";
import { addRepositoryCommands } from "./repository.js";

export function addCommands(program: Command): void {
  const imports = program
    .command("import")
    .description("take lineage in from OpenLineage, Databricks, dbt, SQL and more");
  addRecordCommands(imports);
  addRepositoryCommands(imports);
  addCatalogCommands(imports);
}

/** Other tools' records of what ran. */
function addRecordCommands(imports: Command): void {
  defineImport(
    imports,
    "openlineage",
    "OpenLineage events: JSON lines, an array or one event",
    "import openlineage events.jsonl",
    "import openlineage - --dry-run < event.json",
  )
    .argument("<path...>", "files of events, folders of them, or - for standard input")
    .action((paths: string[], flags: ImportFlags) => runImport(flags, { kind: "openlineage", paths }));

  const addImport = (kind: "databricks" | "batches", summary: string, ...examples: string[]): void => {
    defineImport(imports, kind, summary, ...examples)
      .argument("<path...>", "CSV, JSON or Parquet files, folders of them, or - for standard input")
      .option(...TIME_ZONE)
      .addOption(dateOrderOption())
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

  defineImport(
    imports,
    "history",
    "saved DESCRIBE HISTORY output, for versions that expired before the first crawl",
    "import history clean_orders history.json",
    "import history clean_orders history.csv --time-zone America/New_York",
  )
    .argument("<table>", TABLE)
    .argument("<file>", "CSV, JSON, Parquet or the text of show(), or - for standard input")
    .option(...TIME_ZONE)
    .addOption(dateOrderOption())
    .action((table: string, path: string, flags: ImportFlags & TimeOptions) =>
      runImport(flags, { kind: "history", table, path, timeZone: flags.timeZone, dateOrder: flags.dateOrder }),
    );
}
