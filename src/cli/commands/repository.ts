import { type Command, InvalidArgumentError } from "commander";
import { defineImport, type ImportFlags, runImport } from "../import-command.js";

interface FileFlags extends ImportFlags {
  readonly dialect?: string;
  readonly name?: string;
  readonly var?: Record<string, string>;
}

const DIALECT = "the SQL's dialect (default: the registry's, else databricks)";
const NAME = "a name for these files, so that a copy elsewhere replaces them (default: their git remote)";
const CORRECT = "what these files said before was wrong: replace it for past commits too";

export function addRepositoryCommands(imports: Command): void {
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

function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("Give NAME=VALUE.");
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
}
