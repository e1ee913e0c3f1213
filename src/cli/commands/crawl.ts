import { type Command, InvalidArgumentError, Option } from "commander";
import type { Registry } from "../../api/registry.js";
import { variable } from "../../config/variables.js";
import { DeltaLineageError, explained, hasCode } from "../../core/errors.js";
import { counted } from "../../core/words.js";
import type { CrawlSummary, Shard, WatchOptions } from "../../ingest/crawl/types.js";
import { metricsText } from "../../questions/status/words.js";
import { type CommonOptions, configurationOf, defineCommand, EXIT, exitCodes, registryOf } from "../command.js";
import { writeMetrics } from "../metrics-file.js";
import { paragraph } from "../output/layout.js";
import { columnsOf, log, print, setLogFormat } from "../output/print.js";
import { stopOnSignals } from "../signals.js";
import { logFormatOption, positiveSeconds, REQUIRE_EXISTING, repeatable, waitOption, wholeNumber } from "../values.js";

interface CrawlFlags extends CommonOptions, WatchOptions {
  readonly table?: string[];
  readonly watch?: boolean;
  readonly logFormat?: "text" | "json";
  readonly metricsFile?: string;
}

const LONG_CRAWL_MS = 15_000;

export function addCommands(program: Command): void {
  const crawl = defineCommand(
    program,
    "crawl",
    "read what is new in every Delta table under the roots",
    "crawl /data/lake",
    "crawl s3://lake --spark-events s3://logs/spark-events",
    "crawl --table clean_orders",
    "crawl s3://lake --watch",
    "crawl s3://lake --include 'silver/*' --exclude '*_tmp'",
  )
    .argument("[root...]", "a folder or s3:// URL: a table, or anything above tables (default: the configured roots)")
    .option("--checkpoints <root>", "also search here for streaming checkpoints (repeatable)", repeatable)
    .option("--spark-events <location>", "also read what is new in the Spark event logs here (repeatable)", repeatable)
    .option("--include <glob>", "read only the tables that match (repeatable)", repeatable)
    .option("--exclude <glob>", "leave out the tables and folders that match (repeatable)", repeatable)
    .option(
      "--full",
      "look at everything again: find older commits that changed and tables inside known tables, fill in column statistics, and reread all event logs",
    )
    .option("--concurrency <n>", "how many storage requests to make at once (default: 64)", wholeNumber)
    .option("--shard <i/n>", "read only shard I of N, counting from 0; `merge` joins their registries", shardOf)
    .option("--redact", "keep data values out of a new registry; it then stays redacted")
    .option("--column-stats", "keep each commit's minimums, maximums and null counts (the default)")
    .option("--no-column-stats", "keep no column statistics for the commits that this crawl reads")
    .option(...REQUIRE_EXISTING)
    .addOption(waitOption())
    .addOption(
      new Option("--table <table>", "refresh only this known table (repeatable)")
        .argParser(repeatable)
        .conflicts(["watch", "shard", "sparkEvents"]),
    )
    .option("--watch", "keep crawling, and publish each new commit within seconds")
    .option("--watch-interval <duration>", "the time between polls of a busy table (default: 1s)", positiveSeconds)
    .option(
      "--idle-interval <duration>",
      "the time between polls of an idle table (default: 5s, more above 100 tables)",
      positiveSeconds,
    )
    .option(
      "--publish-every <duration>",
      "how often a long crawl saves what it has read (default: 10s)",
      positiveSeconds,
    )
    .addOption(logFormatOption())
    .option("--metrics-file <file>", "write Prometheus metrics to this file, also after a failure")
    .addHelpText(
      ...exitCodes({
        partial: "something could not be read; `delta-lineage problems` lists it",
        busy: "another crawl or merge holds the registry",
      }),
    )
    .action(runCrawl);
  // The program's hook runs before the command's own, which is the first to need the configuration.
  program.hook("preAction", (_, command) => (command === crawl ? checkConfiguration(crawl.opts()) : undefined));

  defineCommand(program, "rebuild", "recompute schemas, lineage and views, without reading the lake", "rebuild")
    .addHelpText(...exitCodes({ partial: "some table failed; `delta-lineage problems` lists it" }))
    .action(async (flags: CommonOptions) => {
      const summary = await registryOf(flags).rebuild();
      const { tables, commits, edges, errors, seconds } = summary;
      const text = `Rebuilt ${counted(tables, "table")}, ${counted(commits, "commit")} and ${counted(edges, "edge")} in ${seconds.toFixed(1)} s.`;
      const failed = errors > 0 ? ` ${counted(errors, "part")} failed: \`delta-lineage problems\` says why.` : "";
      print(flags.format, {
        rows: [summary],
        columns: columnsOf(summary, ["errors"]),
        lines: () => paragraph(text + failed),
      });
      if (errors > 0) process.exitCode = EXIT.partial;
    });
}

/** A crawl that cannot start has failed too, and the last one's metrics must not go on saying otherwise. */
async function checkConfiguration(flags: CrawlFlags): Promise<void> {
  setLogFormat(flags.logFormat);
  try {
    await configurationOf(flags);
  } catch (error) {
    await metricsExporter(null, flags.metricsFile ?? variable("DELTA_LINEAGE_METRICS_FILE"), [], false)(false);
    throw error;
  }
}

async function runCrawl(named: string[], flags: CrawlFlags): Promise<void> {
  // V8 would let a long crawl's heap grow to four times what it holds. A short one is faster left alone.
  setTimeout(
    () => void import("node:v8").then((v8) => v8.setFlagsFromString("--heap-growing-percent=50")),
    LONG_CRAWL_MS,
  ).unref();
  if (flags.table && named.length > 0)
    throw new DeltaLineageError("usage", "--table takes no root.", "Give one or the other.");
  if (!flags.watch && (flags.watchInterval ?? flags.idleInterval) !== undefined)
    throw new DeltaLineageError("usage", "Only a watch has intervals.", "Add --watch, or leave them out.");
  const { roots, ...configured } = await configurationOf(flags);
  const settings: CrawlFlags = { ...configured, ...flags };
  setLogFormat(settings.logFormat);
  const { crawlReport, summaryLines } = await import("../crawl-report.js");
  const [registry, report, stop] = [
    registryOf(flags, configured.changes),
    crawlReport(flags.watch ?? false),
    stopOnSignals(),
  ];
  const places = named.length > 0 ? named : roots;
  const exportMetrics = metricsExporter(
    registry,
    settings.metricsFile,
    flags.table ? [] : places,
    flags.shard !== undefined,
  );
  const options: WatchOptions = {
    ...settings,
    onEvent: report.onEvent,
    onNotice: report.onNotice,
    onProgress: report.onProgress,
    signal: stop.signal,
    async onPublish(summary) {
      report.onPublish(summary);
      await exportMetrics(true);
    },
  };
  let summary: CrawlSummary | null = null;
  try {
    summary = await (flags.table
      ? registry.crawlTables(flags.table, options)
      : registry[flags.watch ? "watch" : "crawl"](places, options));
  } catch (error) {
    if (stop.signal.aborted && !(error instanceof DeltaLineageError)) {
      process.exitCode = stop.exitCode();
      return;
    }
    // The crawl that holds the registry writes the same file.
    if (!hasCode(error, "registry-busy")) await exportMetrics(false);
    throw error;
  } finally {
    report.end(summary);
  }
  const [done, { problems: _, ...counts }] = [summary, summary];
  print(flags.format, {
    rows: [counts],
    columns: columnsOf(counts, ["losses", "new_losses"]),
    lines: () => summaryLines(done, flags.shard !== undefined, report.copies),
  });
  // A signal is how a watch is meant to end.
  if (flags.watch) return;
  if (summary.interrupted) process.exitCode = stop.exitCode();
  else if (summary.errors > 0) process.exitCode = EXIT.partial;
}

/** Metrics that cannot be written must not cost a crawl. */
function metricsExporter(
  registry: Registry | null,
  file: string | undefined,
  roots: readonly string[],
  isShard: boolean,
): (succeeded: boolean) => Promise<void> {
  return async (succeeded) => {
    if (file === undefined) return;
    const status = (await registry?.status({ roots }).catch(() => null)) ?? null;
    // One shard's registry is never whole, so its freshness is that of its own run.
    const shown = status && isShard ? { ...status, checked_at: status.last_run?.checked_at ?? null } : status;
    try {
      writeMetrics(file, metricsText(shown, succeeded));
    } catch (error) {
      log(`${explained(error)}`, "warning");
    }
  };
}

function shardOf(text: string): Shard {
  const [, index, count] = /^(\d{1,6})\/(\d{1,6})$/.exec(text) ?? [];
  if (count === undefined) throw new InvalidArgumentError("Write it as 0/4.");
  return { index: Number(index), count: Number(count) };
}
