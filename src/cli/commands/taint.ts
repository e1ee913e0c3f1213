import type { Command } from "commander";
import { DeltaLineageError } from "../../core/errors.js";
import { typeText } from "../../core/object-types.js";
import { describeRanges } from "../../core/ranges.js";
import { counted } from "../../core/words.js";
import type { Taint, TaintOptions, TaintOrigin, TaintReach, TaintRow } from "../../questions/taint/types.js";
import { NO_DATA_CHANGED } from "../../questions/taint/words.js";
import { type CommonOptions, defineCommand, formatOption, registryOf } from "../command.js";
import { paragraph, tableLines } from "../output/layout.js";
import { type Format, FORMATS, print } from "../output/print.js";
import { planLines, scriptLines } from "../output/repair-plan.js";
import { repeatable } from "../values.js";

interface TaintFlags extends Omit<CommonOptions, "format">, Omit<TaintOrigin, "table">, TaintOptions {
  readonly format?: Format | "sql";
  readonly record?: boolean;
  readonly reached?: boolean;
}

const columns = [
  "table_id",
  "table_name",
  "from_version",
  "to_version",
  "certainty",
  "reason",
  "owner",
  "last_clean_version",
  "can_restore",
  "restore_note",
  "jobs",
  "undoes",
  "method",
  "partitions",
];

const REACHED_COLUMNS: readonly (keyof TaintReach)[] = ["type", "name", "table_id", "certainty", "reason", "owner"];

export function addCommands(program: Command): void {
  const command = defineCommand(
    program,
    "taint",
    "which versions hold a bad load's data, and how to repair them",
    "taint raw_orders@v6",
    "taint raw_orders@v4..v6 --column total_price",
    "taint --run load-20240108 --fixed-in raw_orders@v9",
    "taint raw_orders@v6 --format sql",
  );
  formatOption(
    command,
    [...FORMATS, "sql"],
    "how to print the result, where sql gives the repair plan as a script (default: table)",
  )
    .argument("[versions]", "the bad versions: TABLE@v2 or TABLE@v2..v5")
    .option("--run <id>", "treat everything that this run wrote as bad")
    .option("--job <id>", "treat everything that this job wrote as bad")
    .option("--column <name>", "treat only this column as bad")
    .option(
      "--fixed-in <version>",
      "a version known to be repaired: v5 of the bad table, or TABLE@v5 (repeatable)",
      repeatable,
    )
    .option(
      "--record",
      "save the --fixed-in versions for later questions about the same bad versions, replacing any saved before",
    )
    .option("--reached", "list only the views, reports and external tables that the bad data reached")
    .action(async (table: string | undefined, flags: TaintFlags) => {
      const { format = "table" } = flags;
      if (format === "sql" && flags.reached)
        throw new DeltaLineageError(
          "usage",
          "--reached is a list, and has no script.",
          "Leave out --reached or --format sql.",
        );
      const registry = registryOf(flags);
      const origin = { table, run: flags.run, job: flags.job };
      if (flags.record) await registry.recordRepairs(origin, flags);
      const taint = await registry.taint(origin, flags);
      if (format === "sql") {
        print("table", { rows: [], lines: () => scriptLines(taint) });
        return;
      }
      const steps = new Map(taint.plan.map((step) => [step.table_id, step]));
      const rows = taint.rows.map((row) => {
        const {
          last_clean_version = null,
          can_restore = null,
          restore_note = null,
          jobs = null,
          method = null,
          partitions = null,
        } = steps.get(row.table_id) ?? {};
        return { ...row, last_clean_version, can_restore, restore_note, jobs, method, partitions };
      });
      if (flags.reached) {
        const lines = (): string[] =>
          taint.reached.length > 0
            ? reachedLines(taint.reached)
            : paragraph("The bad data is not known to have reached any view, report or external table.");
        print(format, { rows: taint.reached, columns: REACHED_COLUMNS, caveats: taint.caveats, lines });
        return;
      }
      const unlisted =
        format === "table" || taint.reached.length === 0
          ? []
          : [
              `It also reached ${counted(taint.reached.length, "object")} with no versions on record, which --reached lists.`,
            ];
      print(format, { rows, columns, caveats: [...unlisted, ...taint.caveats], lines: () => taintLines(taint) });
    });
}

function reachedLines(reached: readonly TaintReach[]): string[] {
  return tableLines(reached, [
    { title: "Type", cell: (row) => typeText(row.type, row.table_id) },
    { title: "Name", cell: (row) => row.name },
    { title: "Certainty", cell: (row) => row.certainty },
    { title: "Why", cell: (row) => row.reason },
    { title: "Owner", cell: (row) => row.owner ?? "unknown" },
  ]);
}

function taintLines({ rows, reached, plan }: Taint): string[] {
  if (rows.length === 0) return [NO_DATA_CHANGED];
  const versions = ({ from_version: from, to_version: to }: TaintRow): string =>
    to === null ? `v${from} to now` : describeRanges([[from, to]]);
  return [
    ...tableLines(rows, [
      { title: "Table", cell: (row) => row.table_name },
      { title: "Versions", cell: versions },
      { title: "Certainty", cell: (row) => row.certainty },
      { title: "Why", cell: (row) => row.reason },
      rows.some((row) => row.owner !== null) && { title: "Owner", cell: (row) => row.owner ?? "unknown" },
    ]),
    ...(reached.length > 0 ? ["", "It also reached", "", ...reachedLines(reached)] : []),
    "",
    ...planLines(plan),
  ];
}
