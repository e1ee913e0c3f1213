import type { Command } from "commander";
import type { AliasRow } from "../../questions/listings/types.js";
import { type CommonOptions, defineCommand, registryOf } from "../command.js";
import { paragraph, tableLines } from "../output/layout.js";
import { print } from "../output/print.js";

const columns = ["name", "target", "origin"];

export function addCommands(program: Command): void {
  const alias = program.command("alias").description("map a name to a table, or a mount to a crawled location");

  defineCommand(
    alias,
    "add",
    "add an alias, and bring the lineage up to date",
    "alias add main.silver.orders s3://lake/3f2a",
    "alias add dbfs:/mnt/lake s3://lake",
  )
    .argument("<name>", "a name or a location prefix, as jobs write it")
    .argument("<target>", "the table's name or location, or the prefix that is crawled")
    .action(async (name: string, target: string, flags: CommonOptions) => {
      const row = await registryOf(flags).addAlias(name, target);
      print(flags.format, { rows: [row], columns, lines: () => paragraph(`${row.name} now means ${row.target}.`) });
    });

  defineCommand(alias, "remove", "remove an alias that was added by command", "alias remove main.silver.orders")
    .argument("<name>", "the alias")
    .action(async (name: string, flags: CommonOptions) => {
      await registryOf(flags).removeAlias(name);
      print(flags.format, { rows: [], columns, lines: () => paragraph(`The alias ${name} is removed.`) });
    });

  defineCommand(alias, "list", "the aliases: added, configured, and learned from stamps", "alias list").action(
    async (flags: CommonOptions) => {
      const answer = await registryOf(flags).aliases();
      print(flags.format, { ...answer, columns, lines: () => aliasLines(answer.rows) });
    },
  );
}

function aliasLines(aliases: readonly AliasRow[]): string[] {
  if (aliases.length === 0) return ["No alias is set."];
  return tableLines(aliases, [
    { title: "Name", cell: (row) => row.name },
    { title: "Means", cell: (row) => row.target },
    { title: "From", cell: (row) => row.origin },
  ]);
}
