import type { Command } from "commander";
import { defineImport, type ImportFlags, runImport } from "../../import-command.js";

export function addImport(imports: Command): void {
  defineImport(
    imports,
    "openlineage",
    "OpenLineage events: JSON lines, an array or one event",
    "import openlineage events.jsonl",
    "import openlineage - --dry-run < event.json",
  )
    .argument("<path...>", "files of events, folders of them, or - for standard input")
    .action((paths: string[], flags: ImportFlags) => runImport(flags, { kind: "openlineage", paths }));
}
