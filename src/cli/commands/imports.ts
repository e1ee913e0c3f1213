import type { Command } from "commander";
import * as batches from "./import/batches.js";
import * as databricks from "./import/databricks.js";
import * as dbt from "./import/dbt.js";
import * as definitions from "./import/definitions.js";
import * as glue from "./import/glue.js";
import * as history from "./import/history.js";
import * as openlineage from "./import/openlineage.js";
import * as sparkEvents from "./import/spark-events.js";
import * as sql from "./import/sql.js";
import * as unity from "./import/unity.js";

export function addCommands(program: Command): void {
  const imports = program
    .command("import")
    .description("add lineage from Spark, OpenLineage, Databricks, dbt and more");
  for (const source of [sparkEvents, openlineage, databricks, batches, history, dbt, sql, definitions])
    source.addImport(imports);
  const catalog = imports
    .command("catalog")
    .description("names, locations, owners and views from Glue or Unity Catalog");
  for (const source of [glue, unity]) source.addImport(catalog);
}
