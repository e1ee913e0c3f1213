import type { DatabricksSource } from "../../../model/sources/databricks.js";
import type { Importer } from "../intake.js";

export const importDatabricks: Importer<DatabricksSource> = async () => {};
