import { readFileSync } from "node:fs";
import { type Command, Option } from "commander";
import * as audit from "./commands/audit.js";
import { exitCodes } from "./command.js";
import { COMMON_OPTIONS, ProductCommand } from "./usage.js";

type Load = () => Promise<{ addCommands(program: Command): void }>;

// `who` has a budget for its start, so it is in the first file that loads. Every other module waits until it is named.
const who: Load = () => Promise.resolve(audit);
const alias: Load = () => import("./commands/alias.js");
const batch: Load = () => import("./commands/batch.js");
const browsing: Load = () => import("./commands/browsing.js");
const change: Load = () => import("./commands/change.js");
const crawl: Load = () => import("./commands/crawl.js");
const doctor: Load = () => import("./commands/doctor.js");
const erasure: Load = () => import("./commands/erasure.js");
const exports: Load = () => import("./commands/exports.js");
const graph: Load = () => import("./commands/graph.js");
const impact: Load = () => import("./commands/impact.js");
const imports: Load = () => import("./commands/imports.js");
const labels: Load = () => import("./commands/labels.js");
const listings: Load = () => import("./commands/listings.js");
const merge: Load = () => import("./commands/merge.js");
const parse: Load = () => import("./commands/parse.js");
const problems: Load = () => import("./commands/problems.js");
const prune: Load = () => import("./commands/prune.js");
const rows: Load = () => import("./commands/rows.js");
const seal: Load = () => import("./commands/seal.js");
const serve: Load = () => import("./commands/serve.js");
const status: Load = () => import("./commands/status.js");
const taint: Load = () => import("./commands/taint.js");
const trace: Load = () => import("./commands/trace.js");
const verify: Load = () => import("./commands/verify.js");
const versions: Load = () => import("./commands/versions.js");

/** Each command with the module that defines it, as the help lists them. */
const TASKS: Readonly<Record<string, Readonly<Record<string, Load>>>> = {
  "Fill the registry:": { crawl, import: imports },
  "Look around:": { serve, tables: listings, search: browsing, describe: browsing, insights: labels, sql: listings },
  "Audit a table:": { who, history: who, diff: versions, rows, erasure, files: versions, batch, seal },
  "Follow the lineage:": { upstream: trace, downstream: trace, lineage: trace, path: trace, graph, parse },
  "Track down bad data:": { blame: trace, taint },
  "Plan a change:": { impact, change },
  "Label tables and columns:": { tag: labels, owner: labels, spread: labels, alias },
  "Keep the registry healthy:": { status, problems, doctor, verify, merge, prune, rebuild: crawl },
  "Feed other tools:": { export: exports },
};

/** With only the module that defines `wanted`, where that is a command. Help and spelling advice need them all. */
export async function createProgram(wanted?: string): Promise<Command> {
  const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8")) as {
    version: string;
  };
  const program = new ProductCommand("delta-lineage")
    .description("Crawls Delta Lake logs into a DuckDB registry, and answers who changed what, and from which data.")
    .optionsGroup(COMMON_OPTIONS)
    .version(version, "-V, --version", "print the version")
    .addHelpOption(new Option("-h, --help", "print this help").helpGroup(COMMON_OPTIONS))
    .enablePositionalOptions()
    .exitOverride();
  const commands = Object.entries(TASKS).flatMap(([task, group]) =>
    Object.entries(group).map(([name, load]) => ({ task, name, load })),
  );
  const chosen = commands.filter(({ name }) => name === wanted);
  const loads = new Set((chosen.length > 0 ? chosen : commands).map(({ load }) => load));
  for (const module of await Promise.all([...loads].map((load) => load()))) module.addCommands(program);

  const placeOf = (command: Command): number => commands.findIndex(({ name }) => name === command.name());
  for (const command of program.commands) command.helpGroup(commands[placeOf(command)]?.task ?? "Commands:");
  (program.commands as Command[]).sort((a, b) => placeOf(a) - placeOf(b));
  program.addHelpText(
    ...exitCodes({
      failed: "the command failed",
      usage: "the command was used wrongly",
      partial: "something could not be read or checked",
      condition: "a check found what it looks for, such as a difference",
      busy: "another writer holds the registry",
    }),
  );
  return program.addHelpText(
    "after",
    "\nStart with:\n  delta-lineage crawl /data/lake\n  delta-lineage who clean_orders v2\n  delta-lineage COMMAND --help",
  );
}
