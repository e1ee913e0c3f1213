import { type Command, Option } from "commander";
import { counted, grouped } from "../../core/words.js";
import type { Status } from "../../questions/status/types.js";
import { metricsText } from "../../questions/status/words.js";
import { type CommonOptions, configurationOf, defineCommand, EXIT, exitCodes, registryOf } from "../command.js";
import { writeMetrics } from "../metrics-file.js";
import { cardLines, paragraph } from "../output/layout.js";
import { columnsOf, print } from "../output/print.js";
import { inert, shortTime } from "../output/text.js";

interface StatusFlags extends CommonOptions {
  readonly maxAge?: string;
  readonly failOn?: "loss";
  readonly metricsFile?: string;
}

export function addCommands(program: Command): void {
  defineCommand(
    program,
    "status",
    "how fresh and complete the registry is, for monitors",
    "status --max-age 2h --fail-on loss",
  )
    .argument("[root...]", "a root to check (default: the configured roots, else every root with a table)")
    .option("--max-age <duration>", "exit 4 if the last complete crawl began longer ago than this, such as 2h")
    .addOption(
      new Option("--fail-on <what>", "exit 4 if there is an unacknowledged problem of this kind").choices(["loss"]),
    )
    .option("--metrics-file <file>", "also write Prometheus metrics to this file")
    .addHelpText(
      ...exitCodes({
        partial: "an error is not acknowledged, or a root was never fully crawled",
        condition: "the condition of --max-age or --fail-on was met",
      }),
    )
    .action(async (named: string[], flags: StatusFlags) => {
      const roots = named.length > 0 ? named : (await configurationOf(flags)).roots;
      const status = await registryOf(flags).status({ roots, maxAge: flags.maxAge });
      const { caveats, ...row } = status;
      print(flags.format, {
        rows: [row],
        columns: columnsOf(row, ["losses", "loss_codes"]),
        caveats,
        lines: () => statusLines(status, flags.maxAge),
      });
      if (flags.metricsFile !== undefined) {
        writeMetrics(flags.metricsFile, metricsText(status));
      }
      if (status.stale || (flags.failOn === "loss" && status.losses > 0)) process.exitCode = EXIT.condition;
      else if (isIncomplete(status)) process.exitCode = EXIT.partial;
    });
}

const isIncomplete = ({ errors, age_seconds }: Status): boolean => errors > 0 || age_seconds === null;

function statusLines(status: Status, maxAge: string | undefined): string[] {
  const { age_seconds, errors, warnings, acknowledged, losses, last_run: run } = status;
  const freshness =
    age_seconds === null
      ? "some root has never been fully crawled"
      : status.stale
        ? `some table was last looked at up to ${ageText(age_seconds)} ago`
        : `every table was looked at in the last ${ageText(age_seconds)}`;
  const verdict = status.stale
    ? `Stale (limit ${maxAge})`
    : isIncomplete(status)
      ? "Incomplete"
      : losses > 0
        ? "Loss"
        : "OK";
  const when = (time: string | null): string => (time === null ? "never crawled to the end" : `${shortTime(time)} UTC`);
  const problems = [
    counted(errors, "error"),
    counted(warnings, "warning"),
    ...(acknowledged > 0 ? [`${acknowledged} acknowledged`] : []),
  ];
  const cards: [string, string][] = [
    ...status.roots.map(({ root, checked_at }, at): [string, string] => [
      at === 0 ? "Checked" : "",
      inert(`${root}: ${when(checked_at)}`),
    ]),
    [
      "Last crawl",
      run
        ? `run ${run.run_id}, ${run.status}, published ${when(run.published_at)}: ${counted(run.new_commits, "new commit")}`
        : "none",
    ],
    ["Problems", problems.join(", ")],
    ...status.loss_codes.map(({ code, losses: count, tables }, at): [string, string] => [
      at === 0 ? "Losses" : "",
      inert(`${grouped(count)} ${code}: ${tables.join(", ")}${tables.length === 5 && count > 5 ? ", …" : ""}`),
    ]),
    [
      "Registry",
      `${counted(status.tables, "table")}, ${counted(status.commits, "commit")}, ${counted(status.edges, "edge")}, ${(status.size_bytes / 1e6).toFixed(1)} MB`,
    ],
  ];
  const open = [
    ...(errors > 0 ? [counted(errors, "error")] : []),
    ...(losses > 0 ? [counted(losses, "loss", "losses")] : []),
  ];
  const trouble =
    open.length > 0 ? `; \`delta-lineage problems\` lists ${open.join(" and ")}, to fix or to \`ack\`` : "";
  return [...paragraph(`${verdict}: ${freshness}${trouble}.`), "", ...cardLines(cards)];
}

function ageText(seconds: number): string {
  const [size, unit] = (
    [
      [86_400, "day"],
      [3600, "hour"],
      [60, "minute"],
    ] as const
  ).find(([size]) => seconds >= 2 * size) ?? [1, "second"];
  return counted(Math.max(1, Math.ceil(seconds / size)), unit);
}
