import type { Command } from "commander";
import { defineImport, runImport } from "../../import-command.js";
import { CORRECT, type FileFlags } from "./shared.js";

export function addImport(imports: Command): void {
  defineImport(
    imports,
    "dbt",
    "a dbt project's models, sources, exposures, owners and runs",
    "import dbt target",
    "import dbt target --name shop-staging --dry-run",
  )
    .argument("<folder>", "dbt's target folder, with manifest.json, and with run_results.json and catalog.json if any")
    .option("--name <name>", "a name for this deployment of the project (default: the project's name)")
    .option("--correct", CORRECT)
    .action((path: string, flags: FileFlags) => runImport(flags, { kind: "dbt", path, name: flags.name }));
}
