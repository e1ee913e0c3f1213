import type { BatchesSource } from "../../../model/sources/batches.js";
import type { Importer } from "../intake.js";

export const importBatches: Importer<BatchesSource> = async () => {};
