import type { Command } from "commander";
import { DeltaLineageError } from "../../core/errors.js";
import type { Int64 } from "../../core/json.js";
import { describeSchemaChange, grouped, shortBytes } from "../../core/words.js";
import type { StoredFileRow } from "../../data/types.js";
import { describePropertyChange } from "../../questions/audit/words.js";
import type { Diff } from "../../questions/diff/types.js";
import { hiddenRows } from "../../questions/diff/words.js";
import type { FileRow } from "../../questions/files/types.js";
import { type CommonOptions, configurationOf, defineCommand, exitCodes, registryOf } from "../command.js";
import { maxBytesOption } from "../data-command.js";
import { cardLines, paragraph, tableLines } from "../output/layout.js";
import { print, RowStream, toStandardOutput } from "../output/print.js";
import { LIMIT, printRows, type RowFlags, rowDiffLines } from "../output/rows.js";
import { inert } from "../output/text.js";
import { repeatable, TABLE, VERSION, VERSION_AT } from "../values.js";

const FILE_KEYS = [
  "path",
  "size_bytes",
  "num_records",
  "live_rows",
  "partition_values",
  "added_in_version",
  "deletion_vector_id",
  "gone",
];
const FILES_SHOWN = 20;
/** A longer list is printed as several tables, so that it need not fit in memory. */
const FILES_A_PAGE = 10_000;

interface DiffFlags extends RowFlags {
  readonly rows?: boolean;
  readonly key?: string[];
}

interface FilesFlags extends CommonOptions {
  readonly at?: string;
  readonly offline?: boolean;
}

interface DiffRow {
  aspect: "total" | "schema" | "property" | "file";
  change: string | null;
  name: string | null;
  before: Int64 | null;
  after: Int64 | null;
}

export function addCommands(program: Command): void {
  defineCommand(
    program,
    "diff",
    "how two versions differ in files, rows, schema and properties",
    "diff clean_orders v1 v5",
    "diff clean_orders v1 v2 --rows --key order_id",
  )
    .argument("<table>", TABLE)
    .argument("<from>", "a version: v1, 1 or latest")
    .argument("[to]", "another version", "latest")
    .option("--rows", "read the data files, and show the rows that were inserted and deleted")
    .option(
      "--key <column>",
      "with --rows: pair deleted and inserted rows by this key, as updates (repeatable)",
      repeatable,
    )
    .option(...LIMIT)
    .addOption(maxBytesOption())
    .addHelpText(...exitCodes({ partial: "with --rows: some changes are unknown, as when a data file is gone" }))
    .action(async (table: string, from: string, to: string, flags: DiffFlags) => {
      const { key } = flags;
      if (flags.rows) {
        return printRows(
          flags,
          (options) => registryOf(flags).diffRows(table, from, to, { ...options, key }),
          (answer) => rowDiffLines(answer, key !== undefined),
        );
      }
      if ((key ?? flags.limit ?? flags.maxBytes) !== undefined)
        throw new DeltaLineageError("usage", "--key, --limit and --max-bytes are for a diff of rows.", "Add --rows.");
      const diff = await registryOf(flags).diff(table, from, to);
      print(flags.format, {
        rows: [diff],
        csvRows: diffRows(diff),
        columns: ["aspect", "change", "name", "before", "after"],
        caveats: diff.caveats,
        lines: () => diffLines(diff),
      });
    });

  defineCommand(program, "files", "the data files that make up a version", "files clean_orders@v2")
    .argument("<table>", `${TABLE}; may end in @v2`)
    .argument(...VERSION)
    .option(...VERSION_AT)
    .option("--offline", "read only the registry, and do not check which files are gone")
    .action(async (table: string, version: string | undefined, flags: FilesFlags) => {
      const { at, offline, format } = flags;
      const { access } = await configurationOf(flags);
      const stream = format === "table" ? null : new RowStream(format);
      const page: StoredFileRow[] = [];
      const onRows = async (rows: StoredFileRow[]): Promise<void> => {
        if (stream) return stream.write(rows, FILE_KEYS);
        if (page.length >= FILES_A_PAGE) await toStandardOutput(`${fileLines(page.splice(0)).join("\n")}\n\n`);
        page.push(...rows);
      };
      const { caveats } = await registryOf(flags).storedFiles(table, { version, at, offline, access, onRows });
      if (stream) stream.end(FILE_KEYS, caveats);
      else print(format, { rows: page, caveats, lines: () => fileLines(page) });
    });
}

function orUnknown(value: Int64 | null, show: (value: Int64) => string = grouped): string {
  return value === null ? "unknown" : show(value);
}

function fileLines(files: readonly StoredFileRow[]): string[] {
  if (files.length === 0) return ["This version has no files."];
  const partitionOf = (file: FileRow): string =>
    Object.entries(file.partition_values ?? {})
      .map(([name, value]) => `${name}=${value ?? "NULL"}`)
      .join(", ");
  return tableLines(files, [
    { title: "Path", cell: (file) => file.path },
    files.some((file) => partitionOf(file) !== "") && { title: "Partition", cell: partitionOf },
    { title: "Size", cell: (file) => orUnknown(file.size_bytes, shortBytes), align: "right" },
    { title: "Rows", cell: (file) => orUnknown(file.live_rows), align: "right" },
    { title: "Added in", cell: (file) => orUnknown(file.added_in_version, (version) => `v${version}`), align: "right" },
    files.some((file) => file.gone) && {
      title: "Storage",
      cell: ({ gone }) => (gone === null ? "unknown" : gone ? "gone" : "there"),
    },
  ]);
}

function diffRows(diff: Diff): DiffRow[] {
  const totals = (["version", "files", "bytes", "rows"] as const).map(
    (name): DiffRow => ({ aspect: "total", change: null, name, before: diff.from[name], after: diff.to[name] }),
  );
  const schema = (diff.schema_changes ?? []).map((c): DiffRow => {
    const [before, after] =
      c.change === "rename"
        ? [c.previous_name, c.column_name]
        : ["add", "drop", "retype"].includes(c.change)
          ? [c.previous_type, c.data_type]
          : [c.previous_value, c.value];
    return { aspect: "schema", change: c.change, name: c.column_name, before, after };
  });
  const properties = (diff.property_changes ?? []).map((c): DiffRow => ({ aspect: "property", change: "set", ...c }));
  const files = (change: string, rows: FileRow[] | null): DiffRow[] =>
    (rows ?? []).map((file) => ({ aspect: "file", change, name: file.path, before: null, after: null }));
  return [
    ...totals,
    ...schema,
    ...properties,
    ...files("add", diff.files_added),
    ...files("remove", diff.files_removed),
  ];
}

function diffLines(diff: Diff): string[] {
  const { from, to } = diff;
  const total = (before: Int64 | null, after: Int64 | null, show: (value: Int64) => string = grouped): string =>
    `${orUnknown(before, show)} → ${orUnknown(after, show)}`;
  const list = (items: readonly string[] | undefined, empty: string): string =>
    items === undefined ? "unknown" : items.map((item) => inert(item)).join("\n") || empty;
  const paths = (files: FileRow[] | null): string => {
    const more = (files?.length ?? 0) - FILES_SHOWN;
    const shown = files
      ?.slice(0, FILES_SHOWN)
      .map((file) => file.path + (file.deletion_vector_id ? ` (deletion vector hides ${hiddenRows(file)})` : ""));
    return list(shown && more > 0 ? [...shown, `and ${grouped(more)} more; --format csv lists all`] : shown, "none");
  };
  return [
    ...paragraph(`${diff.table_name} v${from.version} → v${to.version}`),
    "",
    ...cardLines([
      ["Rows", total(from.rows, to.rows)],
      ["Files", total(from.files, to.files)],
      ["Size", total(from.bytes, to.bytes, shortBytes)],
      ["Schema", list(diff.schema_changes?.map(describeSchemaChange), "unchanged")],
      ["Properties", list(diff.property_changes?.map(describePropertyChange), "unchanged")],
      ["Files added", paths(diff.files_added)],
      ["Files removed", paths(diff.files_removed)],
    ]),
  ];
}
