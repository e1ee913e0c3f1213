import type { Command } from "commander";
import { COMMIT_KEYS } from "../../core/answers.js";
import { DeltaLineageError } from "../../core/errors.js";
import type { Int64 } from "../../core/json.js";
import { counted, grouped, shortBytes } from "../../core/words.js";
import { checkText } from "../../export/report/words.js";
import type { HistoryFilter, HistoryRow } from "../../questions/history/types.js";
import { type CommonOptions, defineCommand, EXIT, exitCodes, registryOf } from "../command.js";
import { auditLines } from "../output/audit-card.js";
import { paragraph, tableLines } from "../output/layout.js";
import { type Format, FORMATS, log, print, toStandardOutput } from "../output/print.js";
import { shortTime } from "../output/text.js";
import { TABLE, TIME, VERSION, VERSION_AT, wholeNumber } from "../values.js";

type HistoryFlags = Omit<CommonOptions, "format"> & HistoryFilter & { format: Format | "html"; output?: string };

const LAKE_ROWS_SHOWN = 200;

const FILE_KEYS = ["action", "path", "size_bytes", "num_records", "data_change"];

export function addCommands(program: Command): void {
  defineCommand(
    program,
    "who",
    "who made a version of a table, how, and from what",
    "who clean_orders v2",
    "who clean_orders --at 2024-01-03T12:00Z",
  )
    .argument("<table>", `${TABLE}; may end in @v2`)
    .argument(...VERSION)
    .option(...VERSION_AT)
    .action(async (table: string, version: string | undefined, flags: CommonOptions & { at?: string }) => {
      const audit = await registryOf(flags).who(table, { version, at: flags.at });
      print(flags.format, { rows: [audit], caveats: audit.caveats, lines: () => auditLines(audit) });
    });

  const history = defineCommand(
    program,
    "history",
    "the commits of a table or of the whole lake, newest first",
    "history clean_orders --operation DELETE --files",
    "history --user analyst --since 7d",
    "history clean_orders --since 2024-01-01 --format html --output audit.html",
  )
    .argument("[table]", `${TABLE} (default: every table)`)
    .option("--user <name>", "only this user's commits: a name, a user id, or an e-mail address up to its @")
    .option("--job <id>", "only this job's commits, by its id or name")
    .option("--operation <name>", "only this operation, such as MERGE")
    .option("--since <time>", `only from this time on: ${TIME}`)
    .option("--until <time>", "only up to this time; a date includes that whole day")
    .option("--files", "also list the files that each commit added and removed")
    .option(
      "--limit <n>",
      `print only the newest n (default: all; ${LAKE_ROWS_SHOWN} for the whole lake with --format table)`,
      wholeNumber,
    )
    .option("-o, --output <file>", "with --format html: where to write the report (default: standard output)")
    .addHelpText(
      ...exitCodes({
        partial: "with --format html: the registry could not be fully checked",
        condition: "with --format html: a difference was found in the registry",
      }),
    )
    .action(async (table: string | undefined, { format, output, ...flags }: HistoryFlags) => {
      if (format === "html") {
        const file = output === "-" ? undefined : output;
        const { commits, differences, failures, seal } = await registryOf(flags).historyReport(
          file ?? toStandardOutput,
          { ...flags, table },
        );
        log(`Wrote a report of ${counted(commits, "commit")}. Its seal is ${seal.sha256}.`);
        if (differences + failures === 0) return;
        process.exitCode = differences > 0 ? EXIT.condition : EXIT.partial;
        return log(`${checkText({ differences })} The top of the report says more.`);
      }
      if (output !== undefined)
        throw new DeltaLineageError("usage", "--output is for the report.", "Add --format html, or redirect with >.");
      const { files } = flags;
      const limit = flags.limit ?? (table === undefined && format === "table" ? LAKE_ROWS_SHOWN : undefined);
      const { rows, caveats } = await registryOf(flags).history({ ...flags, table, limit });
      print(format, {
        rows,
        caveats,
        columns: [...COMMIT_KEYS, ...(files ? FILE_KEYS : []), "predicate", "note"],
        csvRows: rows.flatMap((row) => (row.files?.length ? row.files.map((file) => ({ ...row, ...file })) : [row])),
        lines: () =>
          rows.length === 0
            ? [limit === 0 ? "The limit is 0." : "No commit matches."]
            : files
              ? fileLines(rows)
              : historyLines(rows, !table),
      });
    });
  history.options.find((option) => option.long === "--format")?.choices([...FORMATS, "html"]);
}

function userText({ user_name, user_source }: HistoryRow): string {
  return user_name === null ? "unknown" : user_source === "file-tag" ? `${user_name} (file tag)` : user_name;
}

function countText(count: Int64 | null): string {
  return count === null ? "?" : grouped(count);
}

function rowsText(row: HistoryRow): string {
  const counts: [string, Int64 | null][] = [
    ["+", row.rows_added],
    ["~", row.rows_updated],
    ["-", row.rows_deleted],
  ];
  if (counts.every(([, count]) => count === null)) return "unknown";
  return (
    counts
      .filter(([, n]) => n !== 0)
      .map(([sign, n]) => sign + countText(n))
      .join(" ") || "0"
  );
}

function historyLines(rows: readonly HistoryRow[], withTable: boolean): string[] {
  return tableLines(rows, [
    withTable && { title: "Table", cell: (row) => row.table_name },
    { title: "Version", cell: (row) => `v${row.version}`, align: "right" },
    { title: "Time (UTC)", cell: (row) => shortTime(row.committed_at) + (row.time_source === "file" ? " (file)" : "") },
    { title: "Operation", cell: (row) => row.operation ?? "unknown" },
    { title: "User", cell: userText },
    rows.some((row) => row.job_id !== null) && { title: "Job", cell: (row) => row.job_id ?? "unknown", optional: true },
    { title: "Rows", cell: rowsText, align: "right" },
    {
      title: "Files",
      cell: (row) => `+${countText(row.files_added)} -${countText(row.files_removed)}`,
      align: "right",
      optional: true,
    },
    rows.some((row) => row.origin !== "log") && { title: "From", cell: (row) => row.origin.replace("-", " ") },
  ]);
}

function whyNoFiles({ files, origin }: HistoryRow): string {
  if (origin !== "log") return "its files are unknown: saved history lists none";
  return files === null ? "its file actions were pruned" : "no files";
}

function fileLines(rows: readonly HistoryRow[]): string[] {
  return rows.flatMap((row, at) => [
    ...(at > 0 ? [""] : []),
    ...paragraph(
      `${row.table_name} v${row.version}  ${shortTime(row.committed_at)} UTC  ${row.operation ?? "unknown operation"} by ${userText(row)}`,
    ),
    ...(row.files?.length ? [] : [`  ${whyNoFiles(row)}`]),
    ...(row.files ?? []).flatMap(({ action, path, size_bytes }) =>
      paragraph(`  ${action.padEnd(6)}  ${path}${size_bytes === null ? "" : `  ${shortBytes(size_bytes)}`}`),
    ),
  ]);
}
