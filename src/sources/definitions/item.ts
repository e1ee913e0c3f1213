/** Brings an entry as someone wrote it into the stored form. */
import { splitName } from "../../core/reference.js";
import { oneOf } from "../../core/words.js";
import { BadEntry, checked, DIALECT, type Field, Fields, FLAG, listOf, NAME, ownerOf, TEXT } from "./fields.js";
import type { Item, Step } from "./file.js";
import { ENTRY_KEYS, lookUp, TYPES, type Vocabulary } from "./keys.js";
import { columnsOf, useOf } from "./parts.js";
import {
  type Entry,
  type EntryColumn,
  ENTRY_TYPES,
  type EntryType,
  METRIC_COLUMN,
  namedReference,
} from "./read-entry.js";

export interface ReadItem {
  readonly type: EntryType;
  readonly name: string;
  /** Throws BadEntry. It notes the keys that it passes over, and where each column is. */
  read(ignored: Set<string>, places: Map<EntryColumn, number | null>): Entry;
}

/** Finds what the entry is about, so that what it said before can be kept if the rest is wrong. Throws BadEntry. */
export function identify(item: Item): ReadItem {
  const fields = new Fields(ENTRY_KEYS, item.fields, []);
  // `dashboard: Revenue` and `task_name: load` give both the type and the name.
  const typed = fields.others.flatMap(([written, field]) => {
    const type = lookUp(TYPES, written.replace(/(?<=.)[ _-]?name$/i, ""));
    return type ? [{ type, field }] : [];
  });
  const word = item.section ?? checked(NAME, fields.one("type"));
  const heads = typed.filter(({ field }) => typeof field.value === "string");
  const stated = word === undefined ? undefined : lookUp(TYPES, word);
  if (word !== undefined && !stated)
    throw new BadEntry(fields.one("type")?.path ?? [], `this is no type. Use ${oneOf(ENTRY_TYPES)}.`);
  const isLabel = stated === "label" || stated === "column";
  const isTask = (stated ?? "task") === "task" && (fields.one("targets") ?? fields.one("targetColumn")) !== undefined;
  const head =
    heads.find(({ type }) => type === stated) ??
    (stated === undefined || isLabel ? (heads.find(({ type }) => type !== "table") ?? heads[0]) : undefined);
  const given = fields.one("name") ?? (head && head.type !== "table" ? undefined : fields.one("id"));
  const naming = isLabel || !given ? (head?.field ?? given) : given;
  let name = checked(
    NAME,
    naming ?? (isTask ? listOf(fields.one("targets"))[0] : stated === "table" ? fields.one("location") : undefined),
  );
  const kind = isLabel
    ? (head?.type ?? "table")
    : (stated ?? (isTask ? "task" : given ? fields.one("location") && "table" : head?.type));
  if (kind === undefined || kind === "label" || kind === "column")
    throw new BadEntry([], `the entry has no type. Add \`type\`: ${oneOf(ENTRY_TYPES)}.`);
  if (!name) throw new BadEntry([], "the entry has no name. Add `name`.");

  if (isLabel && head && given) fields.add("columns", given);
  else if (stated === "column" && !fields.one("columns")) {
    const parts = splitName(name);
    if (parts.length < 2) throw new BadEntry(naming?.path ?? [], "the column has no table. Write it as table.column.");
    fields.add("columns", { value: [parts.pop() ?? ""], path: naming?.path ?? [] });
    name = parts.join(".");
  }
  // Beside a name, an API's `endpoint` is a second name, and no other API.
  const isName = (field: Field): boolean =>
    field === naming || (field === head?.field && !/s$/i.test(String(field.path[0])));
  const rest = typed.filter(({ field }) => !isName(field) || (kind === "query" && field !== naming));
  return {
    type: kind,
    name,
    read: readerOf(
      item,
      { type: kind, name },
      fields,
      rest,
      typed.map(({ field }) => field),
    ),
  };
}

type EntryFields = Fields<typeof ENTRY_KEYS extends Vocabulary<infer Key> ? Key : never>;

function readerOf(
  item: Item,
  head: Pick<Entry, "type" | "name">,
  fields: EntryFields,
  typed: readonly { type: string; field: Field }[],
  understood: readonly Field[],
): ReadItem["read"] {
  return (ignored, places) => {
    fields.passOver(
      fields.others.filter(([, field]) => !understood.includes(field)),
      ignored,
    );
    const sql = fields.one("sql");
    const isFormula = head.type === "metric" && typeof sql?.value === "string" && !/\bselect\b/i.test(sql.value);
    if (sql && isFormula) fields.add("expression", sql);
    const entry: Entry = {
      ...head,
      description: checked(TEXT, fields.one("description")),
      owner: ownerOf(fields.one("owner")),
      tags: fields.names("tags"),
      location: checked(NAME, fields.one("location")),
      aliases: fields.names("aliases"),
      sql: isFormula ? undefined : checked(TEXT, sql),
      dialect: checked(DIALECT, fields.one("dialect")),
      byName: checked(FLAG, fields.one("byName")),
      sources: [],
      uses: [],
      targets: fields
        .all("targets")
        .flatMap(listOf)
        .flatMap((field) => useOf(field, ignored).name),
      columns: [],
    };
    const add = (column: Partial<EntryColumn>, path: readonly Step[]): void => {
      const whole = { sources: [], tags: [], ...column };
      places.set(whole, item.lineOf(path));
      entry.columns.push(whole);
    };
    const use = (field: Field, list: string[], prefix = ""): void => {
      const { name, columns } = useOf(field, ignored);
      (columns.length > 0 ? entry.sources : list).push(prefix + name);
      for (const column of columns) add({ sources: [column], sourceTable: prefix + name }, field.path);
    };
    for (const field of fields.all("sources").flatMap(listOf)) use(field, entry.sources);
    for (const field of fields.all("uses").flatMap(listOf)) use(field, entry.uses);
    for (const { type, field } of typed) {
      if (
        type === "query" &&
        typeof field.value === "string" &&
        /^\s*(?:select|with|insert|merge|create|from|\(|--)/i.test(field.value)
      )
        entry.sql ??= field.value.trim();
      else
        for (const each of listOf(field))
          use(each, entry.sources, type === "table" || type === "view" ? "" : `${type}:`);
    }

    // In a row of a table, the row's own source and target are those of its columns.
    const tables = entry.sources.filter((name) => !namedReference(name).external);
    const [sourceTable, targetTable] = [tables, entry.targets].map((names) =>
      names.length === 1 ? names[0] : undefined,
    );
    const listed = fields.all("columns").flatMap((field) => columnsOf(field, entry.type, ignored));
    const [from, into, expression] = [
      fields.names("sourceColumn"),
      checked(NAME, fields.one("targetColumn")),
      checked(TEXT, fields.one("expression")),
    ];
    for (const { column, path } of listed) {
      const isBare = column.sources?.every((name) => splitName(name).length === 1) && column.expression === undefined;
      add(isBare ? { sourceTable, ...column } : column, path);
    }
    const path = (fields.one("sourceColumn") ?? fields.one("targetColumn") ?? fields.one("expression"))?.path;
    if (path) {
      const name = into ?? (entry.type === "metric" && expression !== undefined ? METRIC_COLUMN : undefined);
      const sources = from.length === 0 && expression === undefined && into ? [into] : from;
      add(
        {
          name,
          sources,
          expression,
          sourceTable: entry.type === "task" || from.length > 0 ? sourceTable : undefined,
          targetTable,
        },
        path,
      );
    }
    // `table, column, tag` in one row is about the column.
    const isOneColumn = fields
      .all("columns")
      .some(({ path, value }) => typeof value === "string" && !/s$/i.test(String(path[0])));
    const isColumnEntry = lookUp(TYPES, item.section ?? checked(NAME, fields.one("type")) ?? "") === "column";
    if (entry.type === "table" && (isOneColumn || isColumnEntry)) {
      for (const column of entry.columns) Object.assign(column, { owner: entry.owner, tags: entry.tags });
      Object.assign(entry, { owner: undefined, tags: [], description: undefined });
    }

    if (entry.targets.length > 0 && entry.type !== "task" && entry.type !== "procedure")
      throw new BadEntry(
        fields.one("targets")?.path ?? [],
        "only a task or a procedure has targets. Change the type, or take them out.",
      );
    // Elsewhere a path is a URL's or a file's, and no table's.
    return entry.type === "table" ? entry : { ...entry, location: undefined };
  };
}
