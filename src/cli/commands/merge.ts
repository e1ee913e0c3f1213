import type { Command } from "commander";
import type { MergeSummary } from "../../model/merge.js";
import { counted, grouped } from "../../model/words.js";
import { type CommonOptions, configurationOf, defineCommand, registryOf, wholeNumber } from "../command.js";
import { paragraph } from "../output/layout.js";
import { log, print } from "../output/print.js";

interface MergeFlags extends CommonOptions {
  readonly requireExisting?: boolean;
  readonly wait?: number | true;
}

export function addMergeCommand(program: Command): void {
  defineCommand(
    program,
    "merge",
    "add other registries, such as the shards of a crawl, to this one",
    "merge shard-*.duckdb --db lineage.duckdb",
  )
    .argument("<file...>", "a registry's file or s3:// URL; it is not changed")
    .option("--require-existing", "fail if there is no registry to merge into yet")
    .option("--wait [seconds]", "wait for a crawl of this registry to end, with or without a limit", wholeNumber)
    .action(async (files: string[], flags: MergeFlags) => {
      const summary = await registryOf(flags, (await configurationOf(flags)).changes).merge(files, {
        requireExisting: flags.requireExisting,
        wait: flags.wait === true ? Number.POSITIVE_INFINITY : flags.wait,
        onNotice: log,
      });
      print(flags.format, { rows: [summary], columns: Object.keys(summary), lines: () => paragraph(told(summary)) });
    });
}

function told({ registries, tables, new_tables, new_commits, new_edges, seconds }: MergeSummary): string {
  return (
    `Merged ${grouped(registries)} ${registries === 1 ? "registry" : "registries"} in ${seconds.toFixed(1)} s: ` +
    `${counted(tables, "table")}${new_tables > 0 ? ` (${grouped(new_tables)} new)` : ""}, ` +
    `${counted(new_commits, "new commit")}, ${counted(new_edges, "new edge")}.`
  );
}
