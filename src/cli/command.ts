import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { type Registry, uncheckedRegistry } from "../api/registry.js";
import type { ChangeSettings } from "../changes/types.js";
import { type Configuration, variable } from "../config/variables.js";
import { holdsCredentials, type RegistryAddress, WHERE_KEYS_GO } from "../core/access.js";
import { DeltaLineageError } from "../core/errors.js";
import { hasScheme } from "../core/location.js";
import { FORMATS, type Format, log, setLogFormat } from "./output/print.js";
import { COMMON_OPTIONS } from "./usage.js";

export const EXIT = { failed: 1, usage: 2, partial: 3, condition: 4, busy: 75 } as const;

const CONFIG_FILES = ["delta-lineage.yaml", "delta-lineage.yml"];

export interface CommonOptions {
  readonly db?: string;
  readonly config?: string;
  readonly format: Format;
  /** Set before the action runs, from `db`, the environment and the file. */
  readonly registry?: RegistryAddress;
}

/** A subcommand with the options that all of them take. */
export function defineCommand(program: Command, name: string, summary: string, ...examples: string[]): Command {
  return program
    .command(name)
    .description(summary)
    .optionsGroup(COMMON_OPTIONS)
    .option("--db <file>", "the registry (default: $DELTA_LINEAGE_DB, else the configured db, else lineage.duckdb)")
    .option(
      "--config <file>",
      `the configuration (default: $DELTA_LINEAGE_CONFIG, else ${CONFIG_FILES[0]} if there is one)`,
    )
    .addOption(new Option("--format <format>", "how to print the result").choices(FORMATS).default("table"))
    .optionsGroup("Options:")
    .hook("preAction", async (command) => {
      setLogFormat(command.opts<{ logFormat?: "text" | "json" }>().logFormat);
      command.setOptionValue("registry", await chooseRegistry(command.opts<CommonOptions>()));
    })
    .addHelpText(
      "after",
      examples.length > 0 ? `\nExamples:\n${examples.map((line) => `  delta-lineage ${line}`).join("\n")}` : "",
    );
}

/** For the end of a command's help: when it exits with the codes that not every command has. */
export function exitCodes(causes: Partial<Record<keyof typeof EXIT, string>>): ["after", string] {
  const lines = (Object.keys(EXIT) as (keyof typeof EXIT)[]).flatMap((name) =>
    causes[name] === undefined ? [] : `  ${String(EXIT[name]).padEnd(4)}${causes[name]}`,
  );
  return ["after", `\nExit codes:\n${lines.join("\n")}`];
}

/** For a command whose `--format` has other choices, and no fixed default. */
export function formatOption(command: Command, choices: readonly string[], description: string): Command {
  const option = command.options.find(({ long }) => long === "--format");
  if (option) option.choices(choices).default(undefined).description = description;
  return command.setOptionValue("format", undefined);
}

export function registryOf(
  { db, registry }: Pick<CommonOptions, "db" | "registry">,
  changes?: ChangeSettings,
): Registry {
  return uncheckedRegistry(registry?.file ?? db, { access: registry?.access, onNotice: log, changes });
}

/** What the environment and the configuration file say about a crawl. Flags go on top of it. */
export async function configurationOf(options: Pick<CommonOptions, "config">): Promise<Configuration> {
  const file = configurationFile(options);
  const { withEnvironment } = await import("../config/environment.js");
  return withEnvironment(file === undefined ? { roots: [] } : await readOnce(file));
}

/** The YAML parser and zod are slow to load, so the file is read only where it can matter. */
async function chooseRegistry(options: CommonOptions): Promise<RegistryAddress | undefined> {
  const chosen = options.db ?? variable("DELTA_LINEAGE_DB");
  if (holdsCredentials(chosen ?? "")) {
    throw new DeltaLineageError("usage", "The registry's URL holds credentials.", WHERE_KEYS_GO);
  }
  const file = configurationFile(options);
  const isSettled = chosen !== undefined && !hasScheme(chosen) && options.config === undefined;
  if (file === undefined || isSettled) return chosen === undefined ? undefined : { file: chosen };
  return (await import("../config/configuration.js")).registryIn(await readOnce(file), chosen);
}

function configurationFile({ config }: Pick<CommonOptions, "config">): string | undefined {
  return config ?? variable("DELTA_LINEAGE_CONFIG") ?? CONFIG_FILES.find((name) => existsSync(name));
}

let configured: Promise<Configuration> | undefined;

/** A process runs one command, and its file may be a pipe. */
function readOnce(file: string): Promise<Configuration> {
  configured ??= import("../config/configuration.js").then(({ readConfiguration }) => readConfiguration(file));
  return configured;
}
