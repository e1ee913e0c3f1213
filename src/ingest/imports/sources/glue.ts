import type { GlueSource } from "../../../model/sources/glue.js";
import type { Importer } from "../intake.js";

export const importGlue: Importer<GlueSource> = async () => {};
