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
import { describeRisk, EFFECT_WORDS } from "../../questions/impact/words.js";
import { type CommonOptions, defineCommand, EXIT, registryOf } from "../command.js";
import { paragraph, tableLines, type TextColumn } from "../output/layout.js";
import { FORMATS, print } from "../output/print.js";
import { inert } from "../output/text.js";

interface ImpactFlags extends Omit<CommonOptions, "format"> {
  readonly format: CommonOptions["format"] | "markdown";
  readonly change: ChangeKind;
  readonly column?: string;
  readonly failOn?: ImpactLevel;
}

const columns = ["type", "name", "table_id", "effect", "distance", "path", "evidence", "certainty", "owner", "level"];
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
      new Option("--fail-on <level>", "exit 4 for an impact at this level or above").choices(IMPACT_LEVELS.slice(1)),
    )
    .action(async (table: string, flags: ImpactFlags) => {
      const impact = await registryOf(flags).impact(table, flags.change, { column: flags.column });
      const rows = impact.rows.map((row) => ({ ...row, level: impact.level }));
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
      if (flags.failOn && IMPACT_LEVELS.indexOf(impact.level) >= IMPACT_LEVELS.indexOf(flags.failOn))
        process.exitCode = EXIT.condition;
    });
  command.options.find((option) => option.long === "--format")?.choices([...FORMATS, "markdown"]);
}

function headline({ change, table_name, column, level, rows }: Impact): string {
  const count = rows.length === 0 ? "no object is known to be affected" : `${counted(rows.length, "object")} affected`;
  return `Impact of ${change} on ${table_name}${column === null ? "" : `.${column}`}: ${level} (${count})`;
}

export function impactLines(impact: Impact): string[] {
  const table = impact.rows.length > 0 ? ["", ...tableLines(impact.rows, TEXT_COLUMNS)] : [];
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
  const table = [
    row(TEXT_COLUMNS.map(({ title }) => title)),
    row(TEXT_COLUMNS.map(() => "---")),
    ...impact.rows.map((affected) => row(TEXT_COLUMNS.map(({ cell }) => plain(cell(affected))))),
  ];
  const notes = [...impact.risks.map(describeRisk), ...impact.caveats].map((note) => `- ${plain(note)}`);
  return [`### ${plain(headline(impact))}`, ...(impact.rows.length > 0 ? ["", ...table] : []), "", ...notes];
}
