import { type Command, InvalidArgumentError } from "commander";
import type { CrawlProgress, CrawlSummary, Shard } from "../../model/crawl.js";
import { counted, grouped } from "../../model/words.js";
import {
  type CommonOptions,
  configurationOf,
  defineCommand,
  EXIT,
  registryOf,
  repeatable,
  wholeNumber,
} from "../command.js";
import { paragraph } from "../output/layout.js";
import { log, print } from "../output/print.js";

interface CrawlFlags extends CommonOptions {
  readonly include?: string[];
  readonly exclude?: string[];
  readonly checkpoints?: string[];
  readonly shard?: Shard;
  readonly full?: boolean;
  readonly wait?: number | true;
  readonly concurrency?: number;
}

const ERRORS_SHOWN = 10;

export function addCrawlCommands(program: Command): void {
  defineCommand(
    program,
    "crawl",
    "read what is new in every Delta table under the roots",
    "crawl /data/lake",
    "crawl s3://lake --include 'silver/*' --exclude '*_tmp'",
  )
    .argument("[root...]", "a folder or s3:// URL: a table, or anything above tables (default: the configured roots)")
    .option("--checkpoints <root>", "also search here for streaming checkpoints (repeatable)", repeatable)
    .option("--include <glob>", "read only the tables that match (repeatable)", repeatable)
    .option("--exclude <glob>", "leave out the tables and folders that match (repeatable)", repeatable)
    .option("--full", "also look for older commits that were put back, and for tables inside known tables")
    .option("--concurrency <n>", "storage requests at once (default: 64)", wholeNumber)
    .option("--shard <i/n>", "read only shard I, from 0, of N; `merge` joins the registries", shardOf)
    .option("--redact", "keep data values out of the registry; fixed by its first crawl")
    .option("--require-existing", "fail if there is no registry yet")
    .option("--wait [seconds]", "wait for another crawl of this registry to end, with or without a limit", wholeNumber)
    .option("--publish-every <seconds>", "", Number)
    .action(async (roots: string[], flags: CrawlFlags) => {
      const configured = await configurationOf(flags);
      const onProgress = process.stderr.isTTY ? progressLine() : undefined;
      const notices: string[] = [];
      const summary = await registryOf(flags)
        .crawl(roots.length > 0 ? roots : configured.roots, {
          ...configured,
          ...flags,
          wait: flags.wait === true ? Number.POSITIVE_INFINITY : flags.wait,
          onProgress,
          onNotice: (notice) => notices.push(notice),
        })
        .finally(() => onProgress && process.stderr.write("\r\u001b[K"));
      const { problems, ...counts } = summary;
      for (const notice of notices) log(notice);
      for (const { message } of problems.slice(0, Math.min(summary.errors, ERRORS_SHOWN))) log(`error: ${message}`);
      print(flags.format, { rows: [counts], columns: Object.keys(counts), lines: () => summaryLines(summary) });
      if (summary.errors > 0) process.exitCode = EXIT.partial;
    });

  defineCommand(program, "rebuild", "recompute everything derived, without touching the lake").action(
    async (flags: CommonOptions) => {
      const summary = await registryOf(flags).rebuild();
      const { tables, commits, edges, seconds } = summary;
      const text = `Rebuilt ${counted(tables, "table")}, ${counted(commits, "commit")} and ${counted(edges, "edge")} in ${seconds.toFixed(1)} s.`;
      print(flags.format, { rows: [summary], columns: Object.keys(summary), lines: () => paragraph(text) });
    },
  );
}

function shardOf(text: string): Shard {
  const [, index, count] = /^(\d{1,6})\/(\d{1,6})$/.exec(text) ?? [];
  if (count === undefined) throw new InvalidArgumentError("Write it as 0/4.");
  return { index: Number(index), count: Number(count) };
}

function summaryLines(summary: CrawlSummary): string[] {
  const { tables, new_commits, new_edges, errors, warnings, seconds } = summary;
  const changes = Object.entries({
    new: summary.new_tables,
    moved: summary.moved_tables,
    "no longer there": summary.gone_tables,
  })
    .filter(([, count]) => count > 0)
    .map(([what, count]) => `${grouped(count)} ${what}`);
  const kinds = [errors > 0 && counted(errors, "error"), warnings > 0 && counted(warnings, "warning")].filter(Boolean);
  const text =
    `Crawled ${counted(tables, "table")}${changes.length > 0 ? ` (${changes.join(", ")})` : ""} in ${seconds.toFixed(1)} s: ` +
    `${counted(new_commits, "new commit")}, ${counted(new_edges, "new edge")}, ${counted(errors + warnings, "problem")}` +
    (kinds.length > 0 ? ` (${kinds.join(", ")}). \`delta-lineage problems\` lists them.` : ".");
  const advice = "No folder with a _delta_log was found. Check the root, --include and --exclude.";
  return [...paragraph(text), ...(tables === 0 && errors === 0 ? paragraph(advice) : [])];
}

function progressLine(): (progress: CrawlProgress) => void {
  let [shownAt, shownPhase] = [0, ""];
  return ({ phase, tablesFound, tablesDone, newCommits }) => {
    if (phase === shownPhase && Date.now() - shownAt < 100) return;
    [shownAt, shownPhase] = [Date.now(), phase];
    const text = {
      finding: `Finding tables: ${grouped(tablesFound)}`,
      reading: `Reading ${grouped(tablesDone)}/${counted(tablesFound, "table")}: ${counted(newCommits, "new commit")}`,
      deriving: `Working out lineage for ${counted(newCommits, "new commit")}`,
    }[phase];
    process.stderr.write(`\r\u001b[K${text.slice(0, (process.stderr.columns || 80) - 1)}`);
  };
}
