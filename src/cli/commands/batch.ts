import type { Command } from "commander";
import { type CommonOptions, defineCommand, registryOf } from "../command.js";
import { BATCH_KEYS, batchLines, batchRows } from "../output/batch-card.js";
import { print } from "../output/print.js";

export function addCommands(program: Command): void {
  defineCommand(program, "batch", "one run's loads, events and API calls, and what it wrote", "batch batch-20240101")
    .argument("<id>", "a run id or batch id, from a stamp or an import")
    .action(async (id: string, flags: CommonOptions) => {
      const batch = await registryOf(flags).batch(id);
      print(flags.format, {
        rows: [batch],
        columns: BATCH_KEYS,
        csvRows: batchRows(batch),
        caveats: batch.caveats,
        lines: () => batchLines(batch),
      });
    });
}
