import { type Command, Option } from "commander";
import { typeText } from "../../core/object-types.js";
import { counted } from "../../core/words.js";
import {
  type Affected,
  CHANGE_KINDS,
  type ChangeKind,
  type Impact,
  IMPACT_LEVELS,
  type ImpactLevel,
} from "../../questions/impact/types.js";
import { describeRisk, describeUnknown, EFFECT_WORDS, levelText } from "../../questions/impact/words.js";
import { type CommonOptions, defineCommand, EXIT, exitCodes, registryOf } from "../command.js";
import { paragraph, reasonColumn, tableLines, type TextColumn } from "../output/layout.js";
import { FORMATS, print } from "../output/print.js";
import { inert } from "../output/text.js";

interface ImpactFlags extends Omit<CommonOptions, "format"> {
  readonly format: CommonOptions["format"] | "markdown";
  readonly change: ChangeKind;
  readonly column?: string;
  readonly failOn?: ImpactLevel;
  readonly failOnUnknown?: boolean;
}

const columns = [
  "type",
  "name",
  "table_id",
  "effect",
  "distance",
  "path",
  "evidence",
  "certainty",
  "owner",
  "level",
  "reason",
  "unknown_readers",
];
const TEXT_COLUMNS: readonly TextColumn<Affected>[] = [
  { title: "Type", cell: (row) => typeText(row.type, row.table_id) },
  { title: "Name", cell: (row) => row.name },
  { title: "Effect", cell: (row) => EFFECT_WORDS[row.effect] },
  { title: "Owner", cell: (row) => row.owner ?? "unknown" },
  { title: "Path", cell: (row) => `${row.path.join(" → ")} (${row.evidence}, ${row.certainty})` },
];

export function addCommands(program: Command): void {
  const command = defineCommand(
    program,
    "impact",
    "what a change to a table would affect, and who owns it",
    "impact raw_orders --change drop-column --column total_price",
    "impact raw_orders --change drop-table --fail-on high --format markdown",
  )
    .argument("<table>", "TABLE or TABLE.column")
    .addOption(new Option("--change <kind>", "the change").choices(CHANGE_KINDS).makeOptionMandatory())
    .option("--column <name>", "the column that changes")
    .addOption(
      new Option("--fail-on <level>", "exit 4 if the impact is at this level or above").choices(IMPACT_LEVELS.slice(1)),
    )
    .option("--fail-on-unknown", "exit 4 if a write with unknown sources could have read the table")
    .addHelpText(...exitCodes({ condition: "the condition of --fail-on or --fail-on-unknown was met" }))
    .action(async (table: string, flags: ImpactFlags) => {
      const impact = await registryOf(flags).impact(table, flags.change, { column: flags.column });
      const rows = impact.rows.map((row) => ({ ...row, level: impact.level, unknown_readers: impact.unknown_readers }));
      if (flags.format === "markdown") print("table", { rows, columns, lines: () => markdownLines(impact) });
      else if (flags.format === "table")
        print("table", { rows, columns, caveats: impact.caveats, lines: () => impactLines(impact) });
      else
        print(flags.format, {
          rows,
          columns,
          caveats: [headline(impact), ...impact.risks.map(describeRisk), ...impact.caveats],
          lines: () => [],
        });
      const isTooHigh = flags.failOn && IMPACT_LEVELS.indexOf(impact.level) >= IMPACT_LEVELS.indexOf(flags.failOn);
      if (isTooHigh || (flags.failOnUnknown && impact.unknown_readers)) process.exitCode = EXIT.condition;
    });
  command.options.find((option) => option.long === "--format")?.choices([...FORMATS, "markdown"]);
}

function headline(impact: Impact): string {
  const { change, table_name, column, rows } = impact;
  const count = rows.length === 0 ? "no object is known to be affected" : `${counted(rows.length, "object")} affected`;
  return `Impact of ${change} on ${table_name}${column === null ? "" : `.${column}`}: ${levelText(impact)} (${count}${describeUnknown(impact)})`;
}

function textColumns({ rows }: Impact): TextColumn<Affected>[] {
  return [...TEXT_COLUMNS, reasonColumn(rows)].filter((column) => column !== false);
}

export function impactLines(impact: Impact): string[] {
  const table = impact.rows.length > 0 ? ["", ...tableLines(impact.rows, textColumns(impact))] : [];
  return [
    ...paragraph(headline(impact)),
    ...table,
    ...impact.risks.map(describeRisk).flatMap((risk) => ["", ...paragraph(risk)]),
  ];
}

/** Names from a log must not make links, markup or mentions in a pull request. */
function plain(text: string): string {
  return inert(text)
    .replace(/[\\`*[\]<>|~&!$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&")
    .replace(/[@#]|:(?=\/\/)|(?<=\bwww)\./gi, "$&\u200b");
}

function markdownLines(impact: Impact): string[] {
  const row = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  const shown = textColumns(impact);
  const table = [
    row(shown.map(({ title }) => title)),
    row(shown.map(() => "---")),
    ...impact.rows.map((affected) => row(shown.map(({ cell }) => plain(cell(affected))))),
  ];
  const notes = [...impact.risks.map(describeRisk), ...impact.caveats].map((note) => `- ${plain(note)}`);
  return [`### ${plain(headline(impact))}`, ...(impact.rows.length > 0 ? ["", ...table] : []), "", ...notes];
}
