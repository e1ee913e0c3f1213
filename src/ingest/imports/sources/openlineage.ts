import type { OpenLineageSource } from "../../../model/sources/openlineage.js";
import type { Importer } from "../intake.js";

export const importOpenLineage: Importer<OpenLineageSource> = async () => {};
