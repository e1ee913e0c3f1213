import type { DocumentReader } from "../../model/imported.js";

export const readScript: DocumentReader = () => [];
