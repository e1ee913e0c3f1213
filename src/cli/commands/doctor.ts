import type { Command } from "commander";
import { counted, grouped, oneOf } from "../../core/words.js";
import type { Advice, Coverage, Diagnosis, UnresolvedName } from "../../questions/doctor/types.js";
import { reachText } from "../../questions/doctor/words.js";
import { type CommonOptions, defineCommand, registryOf } from "../command.js";
import { paragraph, type TextColumn, tableLines } from "../output/layout.js";
import { print } from "../output/print.js";
import { inert, shortTime } from "../output/text.js";

const ROWS_SHOWN = 10;
const SHARES = {
  with_user: "User",
  with_source: "Source",
  with_exact_version: "Exact version",
  with_columns: "Columns",
} as const;

export function addCommands(program: Command): void {
  defineCommand(
    program,
    "doctor",
    "how complete the lineage is, and what would improve it most",
    "doctor --interval 7d",
  )
    .option(
      "--interval <duration>",
      "the time between crawls, such as 12h (default: the longest of the last ten, and at least 1d)",
    )
    .action(async (flags: CommonOptions & { interval?: string }) => {
      const diagnosis = await registryOf(flags).doctor({ interval: flags.interval });
      print(flags.format, {
        rows: [diagnosis],
        columns: ["scope", "name", "commits", ...Object.keys(SHARES)],
        csvRows: [
          { scope: "lake", ...diagnosis.total },
          ...diagnosis.by_writer.map((row) => ({ scope: "writer", name: row.writer, ...row })),
          ...diagnosis.by_table.map((row) => ({ scope: "table", name: row.table_name, ...row })),
        ],
        caveats: diagnosis.caveats,
        lines: () => diagnosisLines(diagnosis),
      });
    });
}

function diagnosisLines(diagnosis: Diagnosis): string[] {
  const { total, by_writer, by_table, expiring, names, advice } = diagnosis;
  const interval = intervalText(diagnosis.crawl_interval_seconds);
  const sections = [
    [
      ...paragraph(`What is known of the ${counted(total.commits, "commit")} that changed data`),
      "",
      ...coverageLines("Writer", [
        ...by_writer.map((row) => ({ ...row, name: row.writer ?? "not named" })),
        ...(by_writer.length === 1 ? [] : [{ ...total, name: "All" }]),
      ]),
    ],
    some(by_table, (rows) =>
      coverageLines(
        "Table",
        rows.map((row) => ({ ...row, name: row.table_name })),
      ),
    ),
    expiring.length === 0
      ? paragraph(`With a crawl every ${interval}, no log expires before the next one.`)
      : [
          ...paragraph(`With a crawl every ${interval}, these logs may expire before the next one`),
          "",
          ...some(expiring, (rows) =>
            tableLines(rows, [
              { title: "Table", cell: (row) => row.table_name },
              { title: "Retention", cell: (row) => row.retention },
              { title: "Crawl by (UTC)", cell: (row) => shortTime(row.crawl_by) },
            ]),
          ),
        ],
    names.length === 0 ? [] : ["Sources that could not be matched to a crawled table", "", ...some(names, nameLines)],
    advice.length === 0 ? [] : ["What would help most", ...advice.flatMap(adviceLines)],
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, at) => (at === 0 ? lines : ["", ...lines]));
}

function some<Row>(rows: readonly Row[], lines: (shown: readonly Row[]) => string[]): string[] {
  const more =
    rows.length > ROWS_SHOWN ? [`and ${grouped(rows.length - ROWS_SHOWN)} more; --format json lists all`] : [];
  return rows.length === 0 ? [] : [...lines(rows.slice(0, ROWS_SHOWN)), ...more];
}

function coverageLines(title: string, rows: readonly (Coverage & { name: string })[]): string[] {
  type Row = (typeof rows)[number];
  const shares = (Object.keys(SHARES) as (keyof typeof SHARES)[]).map(
    (key): TextColumn<Row> => ({ title: SHARES[key], cell: (row) => percent(row[key], row.commits), align: "right" }),
  );
  return tableLines(rows, [
    { title, cell: (row) => row.name },
    { title: "Commits", cell: (row) => grouped(row.commits), align: "right" },
    ...shares,
  ]);
}

/** Never rounds to all or to none. */
function percent(part: number, whole: number): string {
  if (whole === 0) return "-";
  return `${part === 0 || part === whole ? (part / whole) * 100 : Math.min(99, Math.max(1, Math.round((part / whole) * 100)))}%`;
}

function intervalText(seconds: number): string {
  const [size, unit] = seconds >= 86_400 ? [86_400, "day"] : seconds >= 3600 ? [3600, "hour"] : [60, "minute"];
  return counted(Math.round((seconds / size) * 10) / 10, unit).replace(/^1 /, "");
}

function nameLines(names: readonly UnresolvedName[]): string[] {
  const verdict = ({ kind, candidates }: UnresolvedName): string => {
    const choices = oneOf(
      candidates.map((candidate) => candidate.table_name),
      3,
    );
    return {
      ambiguous: `ambiguous: ${choices}`,
      "near-miss": `perhaps ${choices}`,
      external: "outside the crawled lake",
    }[kind];
  };
  return tableLines(names, [
    { title: "Name", cell: (row) => row.name },
    { title: "Commits", cell: (row) => grouped(row.commits), align: "right" },
    { title: "Why", cell: verdict },
  ]);
}

// Snippets are not wrapped, so that they can be pasted.
function adviceLines(advice: Advice, index: number, all: readonly Advice[]): string[] {
  const { action, tables, snippet } = advice;
  const first = all.findIndex((other) => other.snippet === snippet);
  const lines = first < index ? [`As in ${first + 1}.`] : snippet.split("\n");
  const where = tables.length > 0 ? `, most in ${tables.join(", ")}` : "";
  return [
    "",
    ...paragraph(`${index + 1}. ${action} (${reachText(advice)}${where})`),
    "",
    ...lines.map((line) => `    ${inert(line)}`.trimEnd()),
  ];
}
