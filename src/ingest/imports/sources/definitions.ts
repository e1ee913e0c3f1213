import type { DefinitionsSource } from "../../../model/sources/definitions.js";
import type { Importer } from "../intake.js";

export const importDefinitions: Importer<DefinitionsSource> = async () => {};
