/** Prints the rows that `diff --rows` and `rows` found. */
import { groupBy } from "../../core/collections.js";
import type { Json, JsonObject } from "../../core/json.js";
import { counted, grouped, oneOf, valueText } from "../../core/words.js";
import type { RowChanges, RowChangeType, RowOptions } from "../../data/types.js";
import type { SourceVersion } from "../../questions/audit/types.js";
import { EXIT } from "../command.js";
import { type DataFlags, withDataOptions } from "../data-command.js";
import { wholeNumber } from "../values.js";
import { paragraph, type TextColumn, tableLines } from "./layout.js";
import { print, RowStream } from "./print.js";
import { shortTime } from "./text.js";

const ROWS_SHOWN = 50;

export const LIMIT = [
  "--limit <n>",
  `print only the first n rows (default: all; ${ROWS_SHOWN} with --format table)`,
  wholeNumber,
] as const;

export interface RowFlags extends DataFlags {
  readonly limit?: number;
}

export function printRows(
  flags: RowFlags,
  ask: (options: RowOptions) => Promise<RowChanges>,
  lines: (answer: RowChanges) => string[],
): Promise<void> {
  return withDataOptions(flags, async (options) => {
    const stream = flags.format === "table" ? null : new RowStream(flags.format);
    const answer = await ask(
      stream
        ? { ...options, limit: flags.limit, onRows: (rows, columns) => stream.write(rows, columns) }
        : { ...options, limit: flags.limit ?? ROWS_SHOWN },
    );
    if (stream) stream.end(answer.columns, answer.caveats);
    else print("table", { ...answer, lines: () => lines(answer) });
    if (answer.unknown.length > 0) process.exitCode = EXIT.partial;
  });
}

const VERBS: Partial<Record<RowChangeType, string>> = {
  delete: "deleted",
  insert: "inserted",
  update_postimage: "updated",
  possible_delete: "possibly deleted",
  possible_insert: "possibly inserted",
};

function summary({ counts, unknown }: RowChanges, none: string): string {
  const parts = Object.entries(VERBS).flatMap(([type, verb]) => {
    const count = counts[type as RowChangeType];
    return count ? [[count, verb] as const] : [];
  });
  const text = oneOf(
    parts.map(([count, verb], at) => `${at === 0 ? counted(count, "row") : grouped(count)} ${verb}`),
    5,
    "and",
  );
  if (unknown.length === 0) return text || none;
  return text ? `${text}, and other changes are unknown` : "which rows changed is unknown";
}

function cellText(value: Json = null): string {
  return value === null ? "NULL" : value === "" ? '""' : valueText(value);
}

/** An update is one line, which shows each changed value before and after. */
function changeLines(rows: readonly JsonObject[], keys: readonly string[]): string[] {
  const changes = rows.flatMap((row, at) => {
    if (row["_change_type"] === "update_preimage") return [];
    return [{ row, before: row["_change_type"] === "update_postimage" ? rows[at - 1] : undefined }];
  });
  const columns = keys.map(
    (key): TextColumn<(typeof changes)[number]> => ({
      title: key,
      cell({ row, before = row }) {
        const isSame = JSON.stringify(before[key]) === JSON.stringify(row[key]);
        return isSame ? cellText(row[key]) : `${cellText(before[key])} → ${cellText(row[key])}`;
      },
    }),
  );
  const typeOf = (row: JsonObject): string => cellText(row["_change_type"]).replace("_postimage", "").replace("_", " ");
  return changes.length > 0
    ? ["", ...tableLines(changes, [{ title: "Change", cell: ({ row }) => typeOf(row) }, ...columns])]
    : [];
}

export function rowDiffLines(answer: RowChanges, isKeyed: boolean): string[] {
  return [
    ...paragraph(`${answer.table_name}: ${summary(answer, "no row differs")}.`),
    ...changeLines(answer.rows, answer.columns.slice(isKeyed ? 2 : 1)),
  ];
}

export function rowHistoryLines(answer: RowChanges): string[] {
  const keys = answer.columns.slice(answer.columns.indexOf("_sources") + 1);
  const versions = [...groupBy(answer.rows, (row) => row["_version"]).values()];
  return [
    ...paragraph(`${answer.table_name}: ${summary(answer, "no version inserted or deleted such a row")}.`),
    ...versions.flatMap((rows) => ["", ...paragraph(heading(rows[0] ?? {})), ...changeLines(rows, keys).slice(1)]),
  ];
}

function heading({ _version, _committed_at, _user_name, _operation, _job_id, _sources }: JsonObject): string {
  if (typeof _version !== "number") return "In versions whose commits are unknown:";
  const sources = (_sources as SourceVersion[] | null)?.map(sourceText);
  return [
    `v${_version}: ${cellText(_operation ?? "an unknown operation")} by ${cellText(_user_name ?? "an unknown user")}`,
    ` at ${shortTime(cellText(_committed_at))} UTC${_job_id ? `, in job ${cellText(_job_id)}` : ""}.`,
    sources ? (sources.length > 0 ? ` It read ${oneOf(sources, 10, "and")}.` : "") : " What it read is not recorded.",
  ].join("");
}

function sourceText({ source_table, source_version, certainty }: SourceVersion): string {
  if (source_version === null) return source_table;
  return `${source_table} v${source_version}${certainty === "exact" ? "" : ` (${certainty})`}`;
}
