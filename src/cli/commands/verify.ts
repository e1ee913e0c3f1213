import type { Command } from "commander";
import { counted } from "../../core/words.js";
import type { Verification, VerifyRow } from "../../ingest/verify/types.js";
import { type CommonOptions, configurationOf, defineCommand, EXIT, exitCodes, registryOf } from "../command.js";
import { cardLines, paragraph } from "../output/layout.js";
import { print } from "../output/print.js";
import { inert } from "../output/text.js";

const COLUMNS = ["check", "table_id", "table_name", "version", "status", "detail"] satisfies (keyof VerifyRow)[];

const HEADINGS: Readonly<Record<VerifyRow["status"], string>> = {
  damaged: "Damaged",
  differs: "Differences",
  failed: "Could not be read",
  unchecked: "Not checked",
  explained: "Explained changes",
  ok: "Checked",
};

/** In a lake of any age, nearly every table has expired commits. */
const MOST_NOTES = 10;

interface VerifyFlags extends CommonOptions {
  readonly offline?: boolean;
  readonly seal?: string;
}

export function addCommands(program: Command): void {
  defineCommand(
    program,
    "verify",
    "check the registry for edits and damage, and compare it with the lake",
    "verify",
    "verify clean_orders",
    "verify --offline --db backup.duckdb",
    "verify --seal 2024-01.seal.json",
  )
    .argument("[table...]", "compare only these tables with the lake (default: all)")
    .option("--offline", "read only the registry, and do not compare it with the lake")
    .option("--seal <file>", "also check the registry against this seal, or the seal in this HTML report")
    .addHelpText(
      ...exitCodes({
        partial: "no difference was found, but something could not be read",
        condition: "a difference or damage was found",
      }),
    )
    .action(async (tables: string[], flags: VerifyFlags) => {
      const { access } = await configurationOf(flags);
      const result = await registryOf(flags).verify({ tables, offline: flags.offline, seal: flags.seal, access });
      print(flags.format, { rows: result.rows, columns: COLUMNS, lines: () => verifyLines(result) });
      if (result.differences > 0) process.exitCode = EXIT.condition;
      else if (result.failures > 0) process.exitCode = EXIT.partial;
    });
}

function verifyLines(result: Verification): string[] {
  const sections = Object.entries(HEADINGS).flatMap(([status, heading]) => {
    const rows = result.rows.filter((row) => row.status === status);
    const shown = status === "unchecked" || status === "explained" ? rows.slice(0, MOST_NOTES) : rows;
    const cards = shown.map((row): [string, string] => [`  ${row.check}`, inert(placeOf(row) + row.detail)]);
    if (shown.length < rows.length)
      cards.push(["", `And ${rows.length - shown.length} more, which --format csv lists.`]);
    return rows.length > 0 ? ["", `${heading}:`, ...cardLines(cards)] : [];
  });
  return [...paragraph(verdictOf(result)), ...sections];
}

function placeOf({ table_id, table_name, version, status }: VerifyRow): string {
  if (table_id === null) return "";
  return `${table_name ?? `table ${table_id}`}${status === "differs" && version !== null ? ` v${version}` : ""}: `;
}

function verdictOf({ rows, differences, failures }: Verification): string {
  if (rows.some(({ status }) => status === "damaged")) return "The registry is damaged, so nothing else was checked.";
  if (differences > 0)
    return `Found ${counted(differences, "difference")}. Keep a copy of the registry as evidence before you repair it.`;
  return failures > 0 ? "Found no difference, but not everything could be read." : "Found no difference.";
}
