/** The commands that the page offers. It shows no rows itself, since the server never reads a data file. */
import { describeRanges, type Range } from "../../core/ranges.js";
import { shellWord } from "../../core/shell-word.js";
import type { DescribedColumn, Description } from "../../questions/describe/types.js";

export type NamedTable = Pick<Description, "table_id" | "table_name"> & { readonly status: string | null };
export type Offer = readonly [what: string, command: string];

/** Its id, where the name may be another table's by now, or would be taken for a flag, an id or a version. */
export function commandName({ table_id, table_name, status }: NamedTable): string {
  return status === "active" && !/^-|^\d+$|@/.test(table_name) ? table_name : String(table_id);
}

/** An option with no value is left out, and one with a list is repeated. */
export function commandLine(
  command: string,
  words: readonly string[],
  options: Readonly<Record<string, string | null | undefined | readonly string[]>> = {},
): string {
  const flags = Object.entries(options).flatMap(([flag, values]) =>
    [values ?? []].flat().map((value) => `--${flag} ${shellWord(value)}`),
  );
  return ["delta-lineage", command, ...words.map(shellWord), ...flags].join(" ");
}

function rowsCommand(table: NamedTable, where: string, [from, to]: Range): string {
  return commandLine("rows", [commandName(table)], { where, from: `v${from}`, to: `v${to}` });
}

function diffCommand(table: NamedTable, [from, to]: Range): string {
  return `${commandLine("diff", [commandName(table), `v${from}`, `v${to}`])} --rows`;
}

/** `before` is the nearest older version that is known. */
export function versionOffers(table: NamedTable, version: number, before: number | null): Offer[] {
  const command =
    before === version - 1 ? diffCommand(table, [before, version]) : rowsCommand(table, "true", [version, version]);
  return [[`The rows that v${version} changed`, command]];
}

export function diffOffers(table: NamedTable, from: number, to: number): Offer[] {
  const offers: Offer[] = [
    ["The rows that left and came. Add `--key COLUMN` to see updates as such.", diffCommand(table, [from, to])],
  ];
  const between: Range = [Math.min(from, to) + 1, Math.max(from, to)];
  if (between[0] < between[1])
    offers.push([
      "Which version changed which rows. Put your condition in place of `true`.",
      rowsCommand(table, "true", between),
    ]);
  return offers;
}

type Columns = readonly Pick<DescribedColumn, "column_name" | "parent_column">[];

/** A dot may be part of a name, so only the schema tells where a struct's field begins. */
function sqlName(columns: Columns, column: string): string {
  const parent = columns.find(({ column_name }) => column_name === column)?.parent_column ?? null;
  const field = `"${column.slice(parent === null ? 0 : parent.length + 1).replaceAll('"', '""')}"`;
  return parent === null ? field : `${sqlName(columns, parent)}.${field}`;
}

/** `versions` is null for a dropped column, since `rows` knows only today's. */
export function columnOffers(
  table: NamedTable & { readonly columns: Columns | null },
  column: string,
  versions: Range | null,
  wantsNulls: boolean,
): Offer[] {
  const offers: Offer[] = [];
  const where = `${sqlName(table.columns ?? [], column)} IS ${wantsNulls ? "" : "NOT "}NULL`;
  if (versions)
    offers.push([
      `The rows that came and left in ${describeRanges([versions])}. Change the condition to suit.`,
      rowsCommand(table, where, versions),
    ]);
  // A dropped column's name may be another's by now.
  if (versions || !table.columns?.some(({ column_name }) => column_name === column))
    offers.push([
      "Every place that still holds some values of this column. Put them in `values.txt`, one a line.",
      `${commandLine("erasure", [`${commandName(table)}.${column}`])} - < values.txt`,
    ]);
  return offers;
}
