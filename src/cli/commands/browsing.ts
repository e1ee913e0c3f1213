import type { Command } from "commander";
import { typeText } from "../../core/object-types.js";
import { describeRanges } from "../../core/ranges.js";
import { grouped, oneOf } from "../../core/words.js";
import type { DescribedColumn, Description } from "../../questions/describe/types.js";
import { SEARCH_KINDS, SEARCH_LIMIT, type SearchKind, type SearchRow } from "../../questions/search/types.js";
import { type CommonOptions, defineCommand, registryOf } from "../command.js";
import { cardLines, paragraph, tableLines, type TextColumn } from "../output/layout.js";
import { print } from "../output/print.js";
import { inert, shortTime } from "../output/text.js";
import { commaList, TABLE, VERSION, VERSION_AT, wholeNumber } from "../values.js";

const FEATURE = "delta.feature.";

const MATCH_KEYS: readonly (keyof SearchRow)[] = [
  "kind",
  "name",
  "table_id",
  "table_name",
  "type",
  "detail",
  "match",
  "matched",
];
const COLUMN_KEYS: readonly (keyof DescribedColumn)[] = [
  "column_name",
  "parent_column",
  "current_name",
  "data_type",
  "nullable",
  "is_partition",
  "description",
  "default_value",
  "generated_from",
  "owner",
  "tags",
];

export function addCommands(program: Command): void {
  defineCommand(
    program,
    "search",
    "the tables, columns, jobs, users and change requests that match some words",
    "search orders",
    "search amount --kind column",
  )
    .argument("<text...>", "words, or TABLE.column")
    .option(
      "--kind <kind>",
      `only this kind: ${oneOf(SEARCH_KINDS, SEARCH_KINDS.length)} (repeatable, or with commas)`,
      commaList,
    )
    .option("--limit <n>", `only the best n (default: ${SEARCH_LIMIT})`, wholeNumber)
    .action(async (words: string[], flags: CommonOptions & { kind?: SearchKind[]; limit?: number }) => {
      const { rows, total, caveats } = await registryOf(flags).search(words.join(" "), {
        kinds: flags.kind,
        limit: flags.limit,
      });
      const notes = [
        ...(rows[0]?.match === "near" ? ["Nothing matches, but these are spelled much like it."] : []),
        ...(total > rows.length
          ? [`These are the best ${grouped(rows.length)} of ${grouped(total)} matches; raise the limit for more.`]
          : []),
      ];
      print(flags.format, {
        rows,
        columns: MATCH_KEYS,
        caveats: [...notes, ...caveats],
        lines: () => (total === 0 ? ["Nothing matches."] : matchLines(rows)),
      });
    });

  defineCommand(
    program,
    "describe",
    "what a table or other object is, with its columns",
    "describe clean_orders",
    "describe clean_orders v1",
  )
    .argument("<table>", `${TABLE}, or a view, report or other object; may end in @v2`)
    .argument(...VERSION)
    .option(...VERSION_AT)
    .action(async (table: string, version: string | undefined, flags: CommonOptions & { at?: string }) => {
      const described = await registryOf(flags).describe(table, { version, at: flags.at });
      print(flags.format, {
        rows: [described],
        columns: COLUMN_KEYS,
        csvRows: described.columns ?? [],
        caveats: described.caveats,
        lines: () => descriptionLines(described),
      });
    });
}

function matchLines(rows: readonly SearchRow[]): string[] {
  return tableLines(rows, [
    { title: "Kind", cell: (row) => (row.kind === "object" && row.type ? typeText(row.type, row.table_id) : row.kind) },
    { title: "Name", cell: (row) => (row.kind === "column" ? `${row.table_name}.${row.name}` : row.name) },
    {
      title: "Detail",
      cell: (row) =>
        [row.detail, row.matched !== row.detail && row.matched && `matches ${row.matched}`].filter(Boolean).join("; "),
    },
  ]);
}

function descriptionLines(table: Description): string[] {
  const { first_version: first, latest_version: latest, columns } = table;
  const facts: [string, string | null][] = [
    ["Type", typeText(table.type, table.table_id)],
    ["Full name", table.qualified_name === table.table_name ? null : table.qualified_name],
    ["Description", table.description],
    ["Location", table.location],
    ["Status", table.status],
    ["Versions", first === null || latest === null ? null : describeRanges([[first, latest]])],
    ["Last commit", table.last_commit_at && `${shortTime(table.last_commit_at)} UTC`],
    ["Owner", table.owner ?? "unknown"],
    ["Tags", table.tags.join(", ")],
    ...(table.table_id === null ? [] : propertyFacts(table.properties)),
    ["Columns", columns ? null : "unknown"],
  ];
  return [
    ...paragraph(`${table.table_name}${table.version === null ? "" : ` v${table.version}`}`),
    "",
    ...cardLines(facts.flatMap(([label, value]) => (value ? [[label, inert(value)] as const] : []))),
    ...(columns ? ["", ...columnLines(columns)] : []),
  ];
}

function propertyFacts(properties: Description["properties"]): [string, string | null][] {
  if (!properties) return [["Properties", "unknown"]];
  const { "delta.minReaderVersion": reader, "delta.minWriterVersion": writer, ...others } = properties;
  const isFeature = (key: string): boolean => key.startsWith(FEATURE);
  const features = Object.keys(others).filter(isFeature);
  return [
    ["Protocol", writer ? `reader ${reader}, writer ${writer}` : "unknown"],
    ["Features", features.map((key) => key.slice(FEATURE.length)).join(", ")],
    ...Object.entries(others)
      .filter(([key]) => !isFeature(key))
      .map(([key, value], at): [string, string] => [at === 0 ? "Properties" : "", `${key} = ${value}`]),
  ];
}

function columnLines(columns: readonly DescribedColumn[]): string[] {
  const extras: TextColumn<DescribedColumn>[] = [
    { title: "Notes", cell: columnNotes },
    { title: "Owner", cell: (column) => column.owner ?? "" },
    { title: "Tags", cell: (column) => column.tags.join(", ") },
    { title: "Description", cell: (column) => column.description ?? "" },
  ];
  return tableLines(columns, [
    { title: "Column", cell: (column) => column.column_name },
    { title: "Type", cell: (column) => column.data_type ?? "unknown" },
    ...extras.filter(({ cell }) => columns.some((column) => cell(column) !== "")),
  ]);
}

function columnNotes({ column_name, current_name, ...column }: DescribedColumn): string {
  return [
    column.is_partition && "partition",
    column.nullable === false && "not null",
    column.default_value !== null && `default ${column.default_value}`,
    column.generated_from !== null && `generated from ${column.generated_from}`,
    current_name !== column_name && (current_name === null ? "since dropped" : `now ${current_name}`),
  ]
    .filter(Boolean)
    .join(", ");
}
