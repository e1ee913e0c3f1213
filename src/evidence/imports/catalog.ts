import type { DocumentReader } from "../../model/imported.js";

export const readCatalog: DocumentReader = () => [];
