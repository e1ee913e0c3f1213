import type { SqlSource } from "../../../model/sources/sql.js";
import type { Importer } from "../intake.js";

export const importSql: Importer<SqlSource> = async () => {};
