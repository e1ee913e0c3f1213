#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { DeltaLineageError, messageOf, systemCode } from "../model/errors.js";
import { EXIT } from "./command.js";
import { addAliasCommands } from "./commands/alias.js";
import { addAuditCommands } from "./commands/audit.js";
import { addChangeCommands } from "./commands/change.js";
import { addCrawlCommands } from "./commands/crawl.js";
import { addDoctorCommand } from "./commands/doctor.js";
import { addImpactCommand } from "./commands/impact.js";
import { addLabelCommands } from "./commands/labels.js";
import { addListingCommands } from "./commands/listings.js";
import { addParseCommand } from "./commands/parse.js";
import { addTaintCommand } from "./commands/taint.js";
import { addTraceCommands } from "./commands/trace.js";
import { addVersionCommands } from "./commands/versions.js";
import { addMergeCommand } from "./commands/merge.js";
import { addPruneCommand } from "./commands/prune.js";
import { addStatusCommand } from "./commands/status.js";
import { addExchangeCommands } from "./commands/exchange.js";
import { addServeCommand } from "./commands/serve.js";
import { log } from "./output/print.js";
import { inert } from "./output/text.js";

const manifest = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8")) as {
  version: string;
};

const program = new Command("delta-lineage")
  .description("Crawls Delta Lake logs into a DuckDB registry, and answers who changed what, and from which data.")
  .version(manifest.version)
  .enablePositionalOptions()
  .showHelpAfterError("Add --help to see the usage.")
  .configureOutput({ outputError: (text, write) => write(inert(text, "\n")) })
  .addHelpText("after", "\nStart with:\n  delta-lineage crawl /data/lake\n  delta-lineage who clean_orders v2")
  .exitOverride();
addCrawlCommands(program);
addMergeCommand(program);
addPruneCommand(program);
addStatusCommand(program);
addAuditCommands(program);
addVersionCommands(program);
addListingCommands(program);
addTraceCommands(program);
addTaintCommand(program);
addImpactCommand(program);
addChangeCommands(program);
addLabelCommands(program);
addDoctorCommand(program);
addAliasCommands(program);
addParseCommand(program);
addExchangeCommands(program);
addServeCommand(program);

process.stdout.on("error", (error) => {
  // A reader such as `head` has seen enough.
  if (systemCode(error) !== "EPIPE") process.exitCode = report(error);
  process.exit();
});

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = report(error);
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage;
  if (process.env["DELTA_LINEAGE_DEBUG"]) console.error(error);
  if (!(error instanceof DeltaLineageError)) {
    log(`error: ${messageOf(error).split("\n")[0]} (unexpected: set DELTA_LINEAGE_DEBUG=1 for details, and report it)`);
    return EXIT.failed;
  }
  log(`error: ${error.message} ${error.hint}`);
  return error.code === "usage" ? EXIT.usage : error.code === "registry-busy" ? EXIT.busy : EXIT.failed;
}
