import type { DbtSource } from "../../../model/sources/dbt.js";
import type { Importer } from "../intake.js";

export const importDbt: Importer<DbtSource> = async () => {};
