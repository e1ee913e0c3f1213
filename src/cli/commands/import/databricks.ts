import type { Command } from "commander";
import { addRecordImport } from "./shared.js";

export function addImport(imports: Command): void {
  addRecordImport(
    imports,
    "databricks",
    "exports of Unity Catalog's table_lineage and column_lineage, and of the query history",
    "import databricks table_lineage.csv column_lineage.csv query_history.csv",
    "import databricks exports/ --dry-run",
  );
}
