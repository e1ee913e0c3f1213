import { type Command, InvalidArgumentError, Option } from "commander";
import type { Registry } from "../../api/registry.js";
import { CHANGE_STATES, type ChangeDraft, type ChangeState, type StepOptions } from "../../changes/types.js";
import { oneOf } from "../../core/words.js";
import { CHANGE_KINDS, IMPACT_LEVELS, type ImpactLevel } from "../../questions/impact/types.js";
import { type CommonOptions, configurationOf, defineCommand, EXIT, exitCodes, registryOf } from "../command.js";
import { stopOnSignals } from "../signals.js";

type StepFlags = CommonOptions & Pick<StepOptions, "as" | "reason">;

const AS = ["--as <name>", "who takes this step (default: the system user)"] as const;

const output = (): Promise<typeof import("../output/changes.js")> => import("../output/changes.js");

async function configured(flags: CommonOptions): Promise<Registry> {
  return registryOf(flags, (await configurationOf(flags)).changes);
}

export function addCommands(program: Command): void {
  const change = program
    .command("change")
    .description("change requests: analyzed, approved, and checked against the log");

  defineCommand(
    change,
    "create",
    "ask for a change to a table",
    "change create orders --change drop-column --column legacy_code --description 'Unused since March'",
    "change create orders --change rename-column --column amt --new-name amount --description 'Match the glossary'",
  )
    .argument("<table>", "TABLE or TABLE.column")
    .addOption(new Option("--change <kind>", "the change").choices(CHANGE_KINDS).makeOptionMandatory())
    .option("--column <name>", "the column that changes")
    .option("--new-name <name>", "for rename-column: the column's new name")
    .option("--type <type>", "for add-column and alter-column: its type in Spark SQL")
    .requiredOption("--description <text>", "why you want the change")
    .option(...AS)
    .action(async (table: string, flags: CommonOptions & ChangeDraft) => {
      (await output()).printStep(flags.format, await (await configured(flags)).createChange(table, flags));
    });

  const step = (name: string, summary: string, example: string): Command =>
    defineCommand(change, name, summary, `change ${name} cr-3fa91c07${example}`)
      .argument("<id>", "the request's id")
      .option(...AS)
      .option("--reason <text>", "the reason, which is stored with the step");
  for (const [name, method, summary, example] of [
    ["analyze", "analyzeChange", "store the current impact, and tell the owners", ""],
    [
      "approve",
      "approveChange",
      "approve someone else's analyzed request",
      " --as steward --reason 'Finance has moved'",
    ],
    ["reject", "rejectChange", "turn a request down, or withdraw it", " --reason 'Still needed for audits'"],
  ] as const) {
    step(name, summary, example).action(async (id: string, flags: StepFlags) => {
      (await output()).printStep(flags.format, await (await configured(flags))[method](id, flags));
    });
  }
  step("execute", "run or print the DDL, and check the log for the change", "").action(
    async (id: string, flags: StepFlags) => {
      const [{ changes, access }, { signal }] = [await configurationOf(flags), stopOnSignals()];
      const request = await registryOf(flags, changes).executeChange(id, { ...flags, access, signal });
      (await output()).printExecution(flags.format, request);
      if (request.state === "failed") process.exitCode = EXIT.failed;
    },
  );

  defineCommand(change, "show", "one request, with its report, history and messages", "change show cr-3fa91c07")
    .argument("<id>", "the request's id")
    .action(async (id: string, flags: CommonOptions) => {
      (await output()).printRequest(flags.format, await (await configured(flags)).change(id));
    });

  defineCommand(change, "list", "requests, newest first", "change list orders --state analyzed")
    .argument("[table]", "only those of this table (default: every table)")
    .option("--state <state>", `only those that are ${oneOf(CHANGE_STATES)} (repeatable)`, states)
    .action(async (table: string | undefined, flags: CommonOptions & { state?: ChangeState[] }) => {
      const answer = await registryOf(flags).changes({ table, states: flags.state });
      (await output()).printRequests(flags.format, answer, (table ?? flags.state) !== undefined);
    });

  defineCommand(
    change,
    "unapproved",
    "breaking changes in the log that match no approved request",
    "change unapproved --since 1d --fail-on medium",
  )
    .argument("[table]", "only those of this table (default: every table)")
    .option("--since <time>", "only those made or first seen from this time on, such as 2024-01-31 or 7d")
    .addOption(
      new Option("--fail-on <level>", "exit 4 if a change's impact is at this level or above").choices(IMPACT_LEVELS),
    )
    .addHelpText(...exitCodes({ condition: "the condition of --fail-on was met" }))
    .action(async (table: string | undefined, flags: CommonOptions & { since?: string; failOn?: ImpactLevel }) => {
      const answer = await registryOf(flags).unapprovedChanges({ table, since: flags.since });
      (await output()).printUnapproved(flags.format, answer);
      const { failOn } = flags;
      if (failOn && answer.rows.some(({ level }) => IMPACT_LEVELS.indexOf(level) >= IMPACT_LEVELS.indexOf(failOn)))
        process.exitCode = EXIT.condition;
    });

  defineCommand(change, "notify", "send the messages that are still waiting for a webhook", "change notify")
    .addHelpText(...exitCodes({ partial: "some message could not be delivered" }))
    .action(async (flags: CommonOptions) => {
      const answer = await (await configured(flags)).notifyChanges();
      (await output()).printMessages(flags.format, answer);
      if (answer.rows.some(({ delivered_at }) => delivered_at === null)) process.exitCode = EXIT.partial;
    });
}

function states(text: string, earlier: readonly ChangeState[] = []): ChangeState[] {
  const state = CHANGE_STATES.find((each) => each === text);
  if (!state) throw new InvalidArgumentError(`Use ${oneOf(CHANGE_STATES)}.`);
  return [...earlier, state];
}
