import type { Command } from "commander";
import { counted, shortBytes } from "../../core/words.js";
import type { PruneOptions, PruneSummary } from "../../ingest/prune/types.js";
import { type CommonOptions, defineCommand, registryOf } from "../command.js";
import { paragraph } from "../output/layout.js";
import { print } from "../output/print.js";
import { shortTime } from "../output/text.js";

const GREW = "DuckDB stores data in whole blocks, so pruning this few file actions saves no space.";

export function addCommands(program: Command): void {
  defineCommand(
    program,
    "prune",
    "shrink the registry by dropping old file actions",
    "prune --file-actions --older-than 90d --dry-run",
    "prune --file-actions --older-than 2024-01-01",
  )
    .requiredOption(
      "--file-actions",
      "drop the lists of files that commits added and removed; commits and lineage stay",
    )
    .requiredOption("--older-than <time>", "only for commits before this time: 2024-01-31, or an age such as 90d")
    .option("--dry-run", "print what would be dropped, and save nothing")
    .action(async (flags: CommonOptions & PruneOptions) => {
      const summary = await registryOf(flags).prune(flags);
      const held = `${counted(summary.held_tables, "table")} kept old file actions, since a commit is missing before them and no checkpoint as old makes up for it.`;
      print(flags.format, {
        rows: [summary],
        caveats: [
          ...(summary.held_tables > 0 ? [held] : []),
          ...(summary.bytes_after > summary.bytes_before ? [GREW] : []),
        ],
        lines: () => sentences(summary).flatMap((sentence) => paragraph(sentence)),
      });
    });
}

function sentences(summary: PruneSummary): string[] {
  const before = `before ${shortTime(summary.older_than)} UTC`;
  if (summary.tables === 0) return [`There are no file actions to prune ${before}.`];
  const [pruned, kept, went] = summary.dry_run ? ["Would prune", "Would keep", "would go"] : ["Pruned", "Kept", "went"];
  return [
    `${pruned} ${counted(summary.file_actions, "file action")} of ${counted(summary.commits, "commit")} in ${counted(summary.tables, "table")}, ${before}.`,
    `${kept} ${counted(summary.kept_rows, "row")} about files that are still needed.`,
    `The registry ${went} from ${shortBytes(summary.bytes_before)} to ${shortBytes(summary.bytes_after)}.`,
  ];
}
