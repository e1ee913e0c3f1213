import type { DocumentReader } from "../../model/imported.js";

export const readDbtRun: DocumentReader = () => [];

export const readDbt: DocumentReader = () => [];
