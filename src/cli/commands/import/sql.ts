import { type Command, InvalidArgumentError } from "commander";
import { defineImport, runImport } from "../../import-command.js";
import { CORRECT, DIALECT, type FileFlags, NAME } from "./shared.js";

export function addImport(imports: Command): void {
  defineImport(
    imports,
    "sql",
    "view definitions and ETL scripts",
    "import sql views etl",
    "import sql load.sql --dialect trino --var schema=silver",
  )
    .argument("<path...>", "files, and folders to search for .sql, .ddl and .hql files")
    .option("--dialect <name>", DIALECT)
    .option("--var <name=value>", "the value of ${name} and {{ name }} (repeatable)", variable)
    .option("--name <name>", NAME)
    .option("--correct", CORRECT)
    .action((paths: string[], flags: FileFlags) =>
      runImport(flags, { kind: "sql", paths, dialect: flags.dialect, variables: flags.var, name: flags.name }),
    );
}

function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("Give NAME=VALUE.");
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
}
