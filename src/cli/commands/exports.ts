import type { Command } from "commander";
import { hasScheme, normalizeLocation } from "../../core/location.js";
import { counted, grouped, shortBytes } from "../../core/words.js";
import type { CypherExport, DeltaExport } from "../../export/types.js";
import { type CommonOptions, configurationOf, defineCommand, registryOf } from "../command.js";
import { paragraph, tableLines } from "../output/layout.js";
import { log, print, toStandardOutput } from "../output/print.js";
import { commaList } from "../values.js";
import { addOpenLineageExport } from "./openlineage.js";

export function addCommands(program: Command): void {
  const exports = program.command("export").description("write lineage out as OpenLineage, Delta, Parquet or Cypher");
  addOpenLineageExport(exports);

  defineCommand(
    exports,
    "delta",
    "keep data_lineage as a Delta table, for Spark and other engines",
    "export delta /data/meta/data_lineage",
    "export delta s3://acme-ops/data_lineage",
  )
    .argument("<location>", "a folder or s3://bucket/prefix that is new, empty, or holds an earlier export")
    .action(async (location: string, flags: CommonOptions) => {
      const { access } = hasScheme(normalizeLocation(location)) ? await configurationOf(flags) : {};
      const result = await registryOf(flags).exportDelta(location, { access });
      print(flags.format, { rows: [result], lines: () => paragraph(deltaText(result)) });
    });

  defineCommand(
    exports,
    "parquet",
    "write the registry's views as Parquet files",
    "export parquet out",
    "export parquet out --view lineage,commits",
  )
    .argument("<folder>", "where VIEW.parquet goes, in place of an earlier one")
    .option("--view <name>", "only this view (repeatable, or with commas)", commaList)
    .action(async (folder: string, flags: CommonOptions & { view?: string[] }) => {
      const rows = await registryOf(flags).exportParquet(folder, { views: flags.view });
      print(flags.format, {
        rows,
        columns: ["view", "file", "rows", "bytes"],
        lines: () =>
          tableLines(rows, [
            { title: "File", cell: (row) => row.file },
            { title: "Rows", cell: (row) => grouped(row.rows), align: "right" },
            { title: "Size", cell: (row) => shortBytes(row.bytes), align: "right" },
          ]),
      });
    });

  defineCommand(exports, "cypher", "write the graph as a script for Neo4j", "export cypher --output lineage.cypher")
    .option("-o, --output <file>", "where to write the script (default: standard output)")
    .action(async (flags: CommonOptions & { output?: string }) => {
      const file = flags.output === "-" ? undefined : flags.output;
      const result = await registryOf(flags).exportCypher(file ?? toStandardOutput);
      if (file === undefined) return log(cypherText(result));
      print(flags.format, { rows: [result], lines: () => paragraph(cypherText(result)) });
    });
}

function deltaText(result: DeltaExport): string {
  const holds = `${counted(result.rows, "edge")} in ${counted(result.partitions, "partition")}`;
  if (!result.committed) return `${result.location} is up to date at version ${result.version}, with ${holds}.`;
  const removed = result.partitions_removed > 0 ? `, ${grouped(result.partitions_removed)} removed` : "";
  return `Committed version ${result.version} of ${result.location}: ${holds} (${grouped(result.partitions_written)} written${removed}).`;
}

function cypherText({ datasets, fields, jobs, relationships }: CypherExport): string {
  return `Wrote ${counted(datasets, "dataset")}, ${counted(fields, "field")}, ${counted(jobs, "job")} and ${counted(relationships, "relationship")}.`;
}
