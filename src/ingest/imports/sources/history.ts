import type { HistorySource } from "../../../model/sources/history.js";
import type { Importer } from "../intake.js";

export const importHistory: Importer<HistorySource> = async () => {};
