import type { Command } from "commander";
import { addOpenLineageCommands } from "./openlineage.js";
import { addRecordCommands } from "./records.js";
import { addRepositoryCommands } from "./repository.js";
import { addCatalogCommands } from "./catalogs.js";
import { addExportCommands } from "./exports.js";

export function addExchangeCommands(program: Command): void {
  const imports = program
    .command("import")
    .description("take lineage in from OpenLineage, Databricks, dbt, SQL files, catalogs and more");
  const exports = program
    .command("export")
    .description("write lineage out as OpenLineage events, a Delta table, Parquet or Cypher");
  addOpenLineageCommands(imports, exports);
  addRecordCommands(imports, program);
  addRepositoryCommands(imports);
  addCatalogCommands(imports);
  addExportCommands(exports, program);
}
