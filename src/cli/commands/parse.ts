import { existsSync } from "node:fs";
import type { Command } from "commander";
import type { Registry } from "../../api/registry.js";
import { hasScheme } from "../../core/location.js";
import { type CommonOptions, defineCommand, EXIT, exitCodes, registryOf } from "../command.js";
import { tableLines } from "../output/layout.js";
import { print } from "../output/print.js";
import { VARIABLE } from "../values.js";

const columns = [
  "source_table",
  "source_column",
  "target_table",
  "target_column",
  "kind",
  "transformation",
  "expression",
] as const;

type EdgeRow = Record<(typeof columns)[number], string | null>;

export function addCommands(program: Command): void {
  defineCommand(
    program,
    "parse",
    "the column lineage of SQL that has not run",
    "parse load.sql --dialect trino",
    "parse pipeline --var catalog=main",
    "parse - < load.sql",
  )
    .argument("<path...>", "files, folders to search for .sql, .ddl, .hql and .ipynb files, or - for standard input")
    .option("--dialect <name>", "the SQL's dialect (default: the registry's, else databricks, which includes Spark's)")
    .option(...VARIABLE)
    .addHelpText(...exitCodes({ partial: "some statement was not understood" }))
    .action(async (paths: string[], flags: CommonOptions & { dialect?: string; var?: Record<string, string> }) => {
      const options = { dialect: flags.dialect, variables: flags.var };
      const registry = registryOf(flags);
      const lineage =
        flags.db !== undefined || existsSync(registry.file) || hasScheme(registry.file)
          ? await registry.parseFiles(paths, options)
          : await (await import("../../api/parse.js")).parseFiles(null, paths, options);
      const rows = edgeRows(lineage);
      const caveats = lineage.problems.map(({ code, message }) => `${message} (${code})`);
      if (lineage.tables.some(({ source, target }) => `${source}${target}`.includes("{")))
        caveats.push("A placeholder stands for a part of a name. Give --var NAME=VALUE.");
      print(flags.format, { rows, columns, caveats, lines: () => edgeLines(rows, caveats.length > 0) });
      if (lineage.problems.some(({ code }) => code.startsWith("sql-"))) process.exitCode = EXIT.partial;
    });
}

/** A table that is read with no known column gets a row of its own. */
function edgeRows({ columns: edges, tables }: Awaited<ReturnType<Registry["parse"]>>): EdgeRow[] {
  const rows = edges.map(
    ({ source, target, kind, transformation, expression }): EdgeRow => ({
      source_table: source.table,
      source_column: source.column,
      target_table: target.table || null,
      target_column: target.column,
      kind,
      transformation,
      expression,
    }),
  );
  const covered = new Set(edges.map(({ source, target }) => `${source.table}\0${target.table}`));
  for (const { source, target } of tables) {
    if (covered.has(`${source}\0${target}`)) continue;
    covered.add(`${source}\0${target}`);
    rows.push({
      source_table: source,
      source_column: null,
      target_table: target || null,
      target_column: null,
      kind: null,
      transformation: null,
      expression: null,
    });
  }
  return rows;
}

function edgeLines(rows: readonly EdgeRow[], hasProblems: boolean): string[] {
  if (rows.length === 0) return [hasProblems ? "No lineage could be read." : "The SQL reads no table."];
  const dotted = (table: string | null, column: string | null): string =>
    [table, column].filter((part) => part !== null).join(".");
  return tableLines(rows, [
    { title: "Source", cell: (row) => dotted(row.source_table, row.source_column) },
    {
      title: "Target",
      cell: (row) =>
        row.target_column === null
          ? `${row.target_table ?? "result"} (rows)`
          : dotted(row.target_table, row.target_column),
    },
    { title: "How", cell: (row) => row.transformation ?? "table only" },
    { title: "Expression", cell: (row) => row.expression ?? "" },
  ]);
}
