import { existsSync } from "node:fs";
import type { Configuration } from "../api/configuration.js";
import { type Command, InvalidArgumentError, Option } from "commander";
import { openRegistry, type Registry } from "../api/registry.js";
import { FORMATS, type Format } from "./output/print.js";

export const EXIT = { failed: 1, usage: 2, partial: 3, condition: 4, busy: 75 } as const;

const CONFIG_FILE = "delta-lineage.yaml";

export interface CommonOptions {
  readonly db?: string;
  readonly config?: string;
  readonly format: Format;
}

/** A subcommand with the options that all of them take. */
export function defineCommand(program: Command, name: string, summary: string, ...examples: string[]): Command {
  return program
    .command(name)
    .description(summary)
    .option("--db <file>", "the registry (default: $DELTA_LINEAGE_DB, else lineage.duckdb)")
    .option("--config <file>", `the configuration (default: ${CONFIG_FILE}, if there is one)`)
    .addOption(new Option("--format <format>", "how to print the result").choices(FORMATS).default("table"))
    .addHelpText(
      "after",
      examples.length > 0 ? `\nExamples:\n${examples.map((line) => `  delta-lineage ${line}`).join("\n")}` : "",
    );
}

export function registryOf(options: Pick<CommonOptions, "db">): Registry {
  return openRegistry(options.db);
}

/** What the environment and the configuration file say about a crawl. Flags go on top of it. */
export async function configurationOf(options: Pick<CommonOptions, "config">): Promise<Configuration> {
  const file = options.config ?? (existsSync(CONFIG_FILE) ? CONFIG_FILE : null);
  return file === null ? { roots: [] } : (await import("../api/configuration.js")).readConfiguration(file);
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

export function repeatable(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}
