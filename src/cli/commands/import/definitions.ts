import type { Command } from "commander";
import { defineImport, runImport } from "../../import-command.js";
import { CORRECT, DIALECT, type FileFlags, NAME } from "./shared.js";

export function addImport(imports: Command): void {
  defineImport(
    imports,
    "definitions",
    "tasks, reports, dashboards, metrics, APIs, owners, tags and names that you list",
    "import definitions lineage.yaml",
    "import definitions mappings.csv --dry-run",
  )
    .argument("<path...>", "YAML, JSON or CSV files, or folders of them")
    .option("--dialect <name>", DIALECT)
    .option("--name <name>", NAME)
    .option("--correct", CORRECT)
    .action((paths: string[], flags: FileFlags) =>
      runImport(flags, { kind: "definitions", paths, dialect: flags.dialect, name: flags.name }),
    );
}
