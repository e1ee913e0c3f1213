import type { Command } from "commander";
import type { ProblemRow } from "../../core/answers.js";
import { counted } from "../../core/words.js";
import { type CommonOptions, defineCommand, registryOf } from "../command.js";
import { cardLines, paragraph } from "../output/layout.js";
import { print } from "../output/print.js";
import { inert, shortTime } from "../output/text.js";

interface ChoiceFlags extends CommonOptions {
  readonly code?: string;
  readonly all?: boolean;
  readonly losses?: boolean;
  readonly always?: boolean;
  readonly note?: string;
}

const KEYS = [
  "location",
  "version",
  "code",
  "message",
  "severity",
  "table_id",
  "table_name",
  "file",
  "acknowledged_at",
  "acknowledged_by",
  "note",
  "is_loss",
];

export function addCommands(program: Command): void {
  const problems = defineCommand(
    program,
    "problems",
    "what could not be read or resolved, or was lost, with the fix for each",
    "problems",
  )
    .enablePositionalOptions()
    .action(async (flags: CommonOptions) => {
      const answer = await registryOf(flags).problems();
      print(flags.format, { ...answer, columns: KEYS, lines: () => problemLines(answer.rows) });
    });
  const choosing = (name: string, summary: string, ...examples: string[]): Command =>
    defineCommand(problems, name, summary, ...examples)
      .argument("[place]", "a table, TABLE@v2, a folder or a log file")
      .option("--code <code>", "only the problems with this code")
      .option("--all", "every error, if no place or code is given")
      .option("--losses", "only losses of history; all of them, if no place or code is given");
  const show = (flags: ChoiceFlags, rows: ProblemRow[], text: string): void =>
    print(flags.format, {
      rows,
      columns: KEYS,
      lines: () => [...paragraph(text), ...rows.flatMap((row) => paragraph(heading(row)))],
    });

  choosing(
    "ack",
    "acknowledge a problem, so that it no longer fails crawls or raises alarms",
    "problems ack orders@v7 --note 'no backup'",
    "problems ack s3://lake/hr --code access-denied",
    "problems ack --losses",
    "problems ack staging_orders --always --note 'rebuilt every night'",
  )
    .option("--always", "also cover future drops and rollbacks, for a table where they are routine")
    .option("--note <text>", "the reason, which is stored with the acknowledgement")
    .action(async (place: string | undefined, own: ChoiceFlags, command: Command) => {
      const flags = withParent(own, command);
      const rows = await registryOf(flags).acknowledge({ ...flags, place }, flags.note);
      show(flags, rows, `Acknowledged ${counted(rows.length, "problem")}:`);
    });
  choosing("unack", "take an acknowledgement back", "problems unack orders@v7").action(
    async (place: string | undefined, own: ChoiceFlags, command: Command) => {
      const flags = withParent(own, command);
      const rows = await registryOf(flags).unacknowledge({ ...flags, place });
      show(flags, rows, `Opened ${counted(rows.length, "problem")} again:`);
    },
  );
}

/** `problems --db FILE ack` must not write to another registry. */
function withParent(own: ChoiceFlags, command: Command): ChoiceFlags {
  const parent = command.parent?.opts<CommonOptions>();
  return {
    ...parent,
    ...own,
    format: command.getOptionValueSource("format") === "default" && parent ? parent.format : own.format,
  };
}

function heading({ severity, code, table_name, location, version, is_loss }: ProblemRow): string {
  return `${severity} ${code}: ${table_name ?? location}${version === null ? "" : ` v${version}`}${is_loss ? " (a loss)" : ""}`;
}

function problemLines(problems: readonly ProblemRow[]): string[] {
  if (problems.length === 0) return ["No problems."];
  return problems.flatMap((row, at) => {
    const { acknowledged_at: time, acknowledged_by: user, note } = row;
    const known =
      time === null
        ? []
        : [`Acknowledged${user ? ` by ${user}` : ""} at ${shortTime(time)} UTC${note ? `: ${note}` : "."}`];
    return [
      ...(at > 0 ? [""] : []),
      ...paragraph(heading(row)),
      ...cardLines([row.message, ...known].map((text) => ["", inert(text)])),
    ];
  });
}
