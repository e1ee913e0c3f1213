import type { Command } from "commander";
import { configurationOf } from "../../command.js";
import { defineImport, type ImportFlags, runImport } from "../../import-command.js";

export function addImport(imports: Command): void {
  defineImport(
    imports,
    "spark-events",
    "Spark's event logs: sources, versions, columns and users, with no job changed",
    "import spark-events /var/log/spark/events",
    "import spark-events s3://logs/spark-events --dry-run",
  )
    .argument("<path...>", "event logs, or folders and s3:// prefixes with logs at any depth")
    .option("--full", "read every event log again, even if it has not changed")
    .action(async (paths: string[], flags: ImportFlags & { readonly full?: boolean }) => {
      const { access } = await configurationOf(flags);
      await runImport(flags, { kind: "spark-events", paths, access, full: flags.full });
    });
}
