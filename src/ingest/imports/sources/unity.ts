import type { UnitySource } from "../../../model/sources/unity.js";
import type { Importer } from "../intake.js";

export const importUnity: Importer<UnitySource> = async () => {};
