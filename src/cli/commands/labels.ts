import type { Command } from "commander";
import type { Answer } from "../../core/answers.js";
import { groupBy } from "../../core/collections.js";
import { DeltaLineageError } from "../../core/errors.js";
import { grouped } from "../../core/words.js";
import { type Insight, INSIGHT_KINDS } from "../../questions/insights/types.js";
import { INSIGHT_HEADINGS } from "../../questions/insights/words.js";
import type { LabelRow, SpreadRow } from "../../questions/labels/types.js";
import { describeWay } from "../../questions/labels/words.js";
import { type CommonOptions, defineCommand, registryOf } from "../command.js";
import { cardLines, reasonColumn, tableLines } from "../output/layout.js";
import { print } from "../output/print.js";
import { inert } from "../output/text.js";

type LabelFlags = CommonOptions & { readonly remove?: boolean };

const INSIGHTS_SHOWN = 10;

export function addCommands(program: Command): void {
  defineCommand(
    program,
    "tag",
    "list, add or remove the tags of tables and columns",
    "tag customers.email pii",
    "tag customers.email pii --remove",
    "tag",
  )
    .argument("[subject]", "TABLE or TABLE.column (default: list every tag)")
    .argument("[tag...]", "the tags to add")
    .option("--remove", "remove these tags, or all of them if none is given")
    .action(async (subject: string | undefined, tags: string[], flags: LabelFlags) => {
      checkSubject(subject, flags);
      const registry = registryOf(flags);
      if (subject !== undefined && flags.remove) await registry.removeTags(subject, tags);
      else if (subject !== undefined && tags.length > 0) await registry.addTags(subject, tags);
      printLabels(flags, "Tag", await registry.tags(subject));
    });

  defineCommand(
    program,
    "owner",
    "list, set or remove the owners of tables and columns",
    "owner agg_daily_sales finance",
    "owner",
  )
    .argument("[subject]", "TABLE or TABLE.column (default: list every owner)")
    .argument("[owner]", "the owner to set")
    .option("--remove", "remove the owner")
    .action(async (subject: string | undefined, owner: string | undefined, flags: LabelFlags) => {
      checkSubject(subject, flags);
      const registry = registryOf(flags);
      if (subject !== undefined && (flags.remove || owner !== undefined))
        await registry.setOwner(subject, flags.remove ? null : (owner ?? null));
      printLabels(flags, "Owner", await registry.owners(subject));
    });

  defineCommand(program, "spread", "every column that a tagged one flows into, and how", "spread pii")
    .argument("<tag>", "a tag, such as pii")
    .action(async (tag: string, flags: CommonOptions) => {
      const answer = await registryOf(flags).spread(tag);
      const columns = [
        "table_id",
        "table_name",
        "type",
        "column_name",
        "how",
        "distance",
        "path",
        "evidence",
        "certainty",
        "owner",
        "reason",
      ];
      print(flags.format, { ...answer, columns, lines: () => spreadLines(answer.rows) });
    });

  defineCommand(
    program,
    "insights",
    "the most used, unused and stale tables, duplicate pipelines, and load trends",
    "insights",
  ).action(async (flags: CommonOptions) => {
    const answer = await registryOf(flags).insights();
    print(flags.format, {
      ...answer,
      columns: ["insight", "table_id", "table_name", "detail"],
      lines: () => insightLines(answer.rows),
    });
  });
}

function checkSubject(subject: string | undefined, { remove }: LabelFlags): void {
  if (remove && subject === undefined)
    throw new DeltaLineageError("usage", "--remove needs a subject.", "Give TABLE or TABLE.column.");
}

function nameOf({ table_name, column_name }: Pick<LabelRow, "table_name" | "column_name">): string {
  return column_name === null ? table_name : `${table_name}.${column_name}`;
}

function printLabels({ format }: CommonOptions, title: string, answer: Answer<LabelRow>): void {
  const lines = (): string[] =>
    answer.rows.length === 0
      ? [`No ${title.toLowerCase()} is set.`]
      : tableLines(answer.rows, [
          { title: "Name", cell: nameOf },
          { title, cell: (row) => (row.reason === null ? row.value : `possibly ${row.value}`) },
          { title: "From", cell: (row) => row.origin },
          reasonColumn(answer.rows),
        ]);
  print(format, { ...answer, columns: ["table_id", "table_name", "column_name", "value", "origin", "reason"], lines });
}

function spreadLines(rows: readonly SpreadRow[]): string[] {
  return tableLines(rows, [
    { title: "Column", cell: nameOf },
    { title: "How", cell: describeWay },
    {
      title: "From",
      cell: (row) => (row.distance === 0 ? "" : `${row.path.at(-2)} (${row.evidence}, ${row.certainty})`),
    },
    { title: "Owner", cell: (row) => row.owner ?? "unknown" },
    reasonColumn(rows),
  ]);
}

function insightLines(insights: readonly Insight[]): string[] {
  const groups = groupBy(insights, (row) => row.insight);
  return INSIGHT_KINDS.flatMap((kind, at) => {
    const rows = groups.get(kind) ?? [];
    const shown =
      rows.length === 0
        ? ["  none found"]
        : cardLines(rows.slice(0, INSIGHTS_SHOWN).map((row) => [`  ${row.table_name}`, inert(row.detail)]));
    const more =
      rows.length > INSIGHTS_SHOWN
        ? [`  and ${grouped(rows.length - INSIGHTS_SHOWN)} more; --format csv lists all`]
        : [];
    return [...(at > 0 ? [""] : []), INSIGHT_HEADINGS[kind], ...shown, ...more];
  });
}
