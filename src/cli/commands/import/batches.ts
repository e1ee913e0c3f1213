import type { Command } from "commander";
import { addRecordImport } from "./shared.js";

export function addImport(imports: Command): void {
  addRecordImport(
    imports,
    "batches",
    "a platform's own records of loads, events and API calls",
    "import batches loads.csv events.csv api_calls.csv",
    "import batches batches.json --time-zone Europe/Berlin",
  );
}
