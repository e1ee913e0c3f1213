import type { Command } from "commander";
import { type ObjectType, typeText } from "../../core/object-types.js";
import { userText } from "../../questions/audit/words.js";
import { BLAME_DEPTH, type BlameOptions, type Suspect, type Suspects } from "../../questions/blame/types.js";
import { noSuspectsText } from "../../questions/blame/words.js";
import type { Hop, TraceOptions } from "../../questions/trace/types.js";
import { type CommonOptions, defineCommand, registryOf } from "../command.js";
import { cardLines, paragraph, tableLines } from "../output/layout.js";
import { print } from "../output/print.js";
import { inert, shortTime } from "../output/text.js";
import { HOP_KEYS, hopText, reachedId, treeLines } from "../output/tree.js";
import { COLUMN, commaList, DEPTH, depth, DIRECT_ONLY, GRAPH_AT, SUBJECT, TIME } from "../values.js";

interface TraceFlags extends CommonOptions, Omit<TraceOptions, "types"> {
  readonly type?: ObjectType[];
}

const SUSPECT_KEYS: readonly (keyof Suspect)[] = [
  "distance",
  "table_id",
  "table_name",
  "version",
  "committed_at",
  "user_name",
  "user_source",
  "job_id",
  "finding",
  "detail",
  "score",
  "echo_of",
];
const ENDS_IN_VERSION = /^[^@]+@(?:v?\d+|latest)$/i;
const HAS_VERSION = /@(?:v?\d+|latest)(?:\.|$)/i;

const QUESTIONS = {
  upstream: ["where a table, version or column comes from", ["upstream"]],
  downstream: ["what a table, version or column feeds", ["downstream"]],
  lineage: ["both upstream and downstream", ["upstream", "downstream"]],
} as const;

function types(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...commaList(text.toLowerCase()).map((type) => type.replace(/ies$/, "y").replace(/s$/, ""))];
}

export function addCommands(program: Command): void {
  for (const name of ["upstream", "downstream", "lineage"] as const) {
    const [summary, directions] = QUESTIONS[name];
    defineCommand(
      program,
      name,
      summary,
      `${name} clean_orders`,
      `${name} clean_orders@v2`,
      `${name} clean_orders.amount --depth all`,
    )
      .argument("<subject>", SUBJECT)
      .option(...COLUMN)
      .option(...DEPTH)
      .option(...GRAPH_AT)
      .option(...DIRECT_ONLY)
      .option("--type <type>", "only this type, such as table, job, view or report (repeatable, or with commas)", types)
      .option(
        "--ranges",
        "with TABLE@v2: fold steps that differ only in their versions into one row, with version ranges",
      )
      .action(async (subject: string, flags: TraceFlags) => {
        // Ranges give the same tree far sooner. They come in order of name, and a column's tree has its value's sources first.
        const isPlainTree = flags.format === "table" && !flags.type && flags.column === undefined;
        const ranges = flags.ranges || (isPlainTree && ENDS_IN_VERSION.test(subject));
        const answer = await registryOf(flags)[name](subject, { ...flags, ranges, types: flags.type });
        const title = flags.column === undefined ? subject : `${subject}.${flags.column}`;
        const section = (direction: Hop["direction"]): string[] => {
          const hops = answer.rows.filter((hop) => hop.direction === direction);
          if (hops.length === 0)
            return paragraph(`Nothing ${flags.type ? "of that type " : ""}is known to be ${direction} of ${title}.`);
          const heading = `${direction === "upstream" ? "Upstream" : "Downstream"} of ${title}`;
          return flags.type
            ? [...paragraph(heading), "", ...flatLines(hops)]
            : treeLines(heading, hops, HAS_VERSION.test(subject));
        };
        print(flags.format, {
          ...answer,
          columns: flags.ranges ? [...HOP_KEYS, "source_versions", "target_versions"] : HOP_KEYS,
          lines: () => directions.flatMap((direction, index) => [...(index > 0 ? [""] : []), ...section(direction)]),
        });
      });
  }

  defineCommand(
    program,
    "path",
    "how one table or column reaches another, with each expression",
    "path raw_orders.total_price agg_daily_sales.total_revenue",
  )
    .argument("<from>", SUBJECT)
    .argument("<to>", SUBJECT)
    .option(...GRAPH_AT)
    .option(...DIRECT_ONLY)
    .action(async (from: string, to: string, flags: TraceFlags) => {
      const answer = await registryOf(flags).path(from, to, flags);
      print(flags.format, {
        ...answer,
        columns: HOP_KEYS,
        lines: () =>
          answer.rows.length > 0
            ? pathLines(answer.rows, HAS_VERSION.test(from) || HAS_VERSION.test(to))
            : paragraph(`No path from ${from} to ${to} is known.`),
      });
    });

  defineCommand(
    program,
    "blame",
    "what changed upstream of a number that looks wrong",
    "blame agg_daily_sales.total_revenue --since 2024-01-07",
  )
    .argument("<subject>", SUBJECT)
    .option(...COLUMN)
    .option("--since <time>", `only from this time on: ${TIME} (default: the week before the table's newest commit)`)
    .option("--depth <n>", `how many steps to follow, or all (default: ${BLAME_DEPTH})`, depth)
    .action(async (subject: string, flags: CommonOptions & BlameOptions) => {
      const answer = await registryOf(flags).blame(subject, flags);
      print(flags.format, { ...answer, columns: SUSPECT_KEYS, lines: () => suspectLines(answer) });
    });
}

function flatLines(hops: readonly Hop[]): string[] {
  return tableLines(hops, [
    { title: "Steps", cell: (hop) => String(hop.distance), align: "right" },
    { title: "Type", cell: (hop) => typeText(hop.type, reachedId(hop)) },
    { title: "Name", cell: (hop) => hop.name },
    {
      title: "By way of",
      cell: (hop) =>
        `${hop.source_table} → ${hop.target_table} (${hop.evidence}, ${hop.reason === null ? hop.certainty : `possibly: ${hop.reason}`})`,
    },
  ]);
}

function pathLines(hops: readonly Hop[], byVersion: boolean): string[] {
  const end = (table: string, version: number | null, column: string | null): string =>
    `${table}${byVersion && version !== null ? `@v${version}` : ""}${column === null ? "" : `.${column}`}`;
  return hops.flatMap((hop) => [
    ...paragraph(
      `${hop.distance}. ${end(hop.source_table, hop.source_version, hop.source_column)} → ${end(hop.target_table, hop.target_version, hop.target_column)}`,
    ),
    ...cardLines([
      [
        " ",
        `${inert(hop.expression ?? "expressions unknown")}\n(${inert(hopText([{ ...hop, transformation: null }]))})`,
      ],
    ]),
  ]);
}

function suspectLines({ rows, unchecked }: Suspects): string[] {
  if (rows.length === 0) return paragraph(noSuspectsText(unchecked));
  const table = tableLines(rows, [
    { title: "Steps", cell: (row) => String(row.distance), align: "right" },
    { title: "Commit", cell: (row) => `${row.echo_of === null ? "" : "└ "}${row.table_name} v${row.version}` },
    { title: "Time (UTC)", cell: (row) => shortTime(row.committed_at) },
    { title: "By", cell: (row) => userText(row) ?? row.job_id ?? "unknown" },
    { title: "What changed", cell: (row) => row.detail },
  ]);
  if (rows.every((row) => row.echo_of === null)) return table;
  return [...table, "", ...paragraph("└ marks a probable effect of the unmarked commit above it.")];
}
