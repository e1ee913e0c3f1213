/** Brings an entry as someone wrote it into the stored form. */
import { z } from "zod";
import {
  type Entry,
  type EntryColumn,
  ENTRY_TYPES,
  type EntryType,
  namedReference,
} from "../../../evidence/imports/definitions-entry.js";
import { holdsCredentials } from "../../../model/access.js";
import { isObject, type Json, type JsonObject, tryParseJson } from "../../../model/json.js";
import { splitName } from "../../../model/reference.js";
import { oneOf } from "../../../model/words.js";
import { DIALECTS, knownDialect } from "../../../sql/dialects.js";
import type { Item, Step } from "./definitions-file.js";
import { COLUMN_KEYS, ENTRY_KEYS, lookUp, nearKey, TYPES, USE_KEYS, type Vocabulary } from "./definitions-keys.js";

export class BadEntry extends Error {
  constructor(
    readonly path: readonly Step[],
    message: string,
  ) {
    super(message);
  }
}

export interface ReadItem {
  readonly type: EntryType;
  readonly name: string;
  /** Throws BadEntry. It notes the keys that it passes over, and where each column is. */
  read(ignored: Set<string>, places: Map<EntryColumn, number | null>): Entry;
}

interface Field {
  readonly value: Json;
  readonly path: readonly Step[];
}

const TEXT = z.union([z.string().trim(), z.number().transform(String)], {
  error: "this is not text. Give one plain value.",
});
const NAME = TEXT.pipe(
  z
    .string()
    .max(2000, "this is over 2,000 characters. Give a name.")
    .refine((text) => !holdsCredentials(text), "this URL holds credentials. Take them out."),
);
const FLAG = z.union([z.boolean(), z.stringbool()], { error: "this is neither true nor false. Correct it." });
const DIALECT = NAME.refine(
  (name) => knownDialect(name) !== null,
  `this is no known dialect. Use ${oneOf(DIALECTS, 20)}.`,
);
const ARROW = /^([^()'"]+?)\s*(?:->|=>|→)\s*([^()'"]+)$/;

function checked<Value>(schema: z.ZodType<Value>, field: Field | undefined): Value | undefined {
  if (field === undefined) return undefined;
  const result = schema.safeParse(field.value);
  if (!result.success) throw new BadEntry(field.path, result.error.issues[0]?.message ?? "");
  return result.data;
}

function isBlank(value: Json): boolean {
  return value === null || (typeof value === "string" && /^\s*(?:~|null|n\/a|-)?\s*$/i.test(value));
}

/** A list may also be one value, several with commas, semicolons or bars between, or JSON in a cell. */
function listOf(field: Field | undefined): Field[] {
  if (field === undefined) return [];
  const { path } = field;
  const value = decoded(field.value);
  if (Array.isArray(value))
    return value.map((each, at) => ({ value: each, path: [...path, at] })).filter((each) => !isBlank(each.value));
  if (typeof value !== "string") return [{ value, path }];
  checked(
    TEXT.refine((text) => !holdsCredentials(text), "this URL holds credentials. Take them out."),
    field,
  );
  return (value.match(/(?:`[^`]*`|[^,;|\n])+/g) ?? [])
    .filter((part) => !isBlank(part))
    .map((part) => ({ value: part, path }));
}

function decoded(value: Json): Json {
  return typeof value === "string" && /^[[{]/.test(value) ? (tryParseJson(value) ?? value) : value;
}

function namesOf(field: Field | undefined): string[] {
  return listOf(field).flatMap((each) => checked(NAME, each) ?? []);
}

/** The values by their keys' meanings. Several spellings of a key may each give some. */
class Fields<Key extends string> {
  private readonly known = new Map<Key, Field[]>();
  readonly others: [string, Field][] = [];

  constructor(
    private readonly words: Vocabulary<Key>,
    object: JsonObject,
    at: readonly Step[],
  ) {
    for (const [written, value] of Object.entries(object)) {
      if (isBlank(value)) continue;
      const [key, field] = [lookUp(words, written), { value, path: [...at, written] }];
      if (key) this.add(key, field);
      else this.others.push([written, field]);
    }
  }

  add(key: Key, field: Field): void {
    this.known.set(key, [...this.all(key), field]);
  }

  all(key: Key): Field[] {
    return this.known.get(key) ?? [];
  }

  one(key: Key): Field | undefined {
    return this.all(key)[0];
  }

  names(key: Key): string[] {
    return this.all(key).flatMap(namesOf);
  }

  /** A slip in a key would lose lineage without a word. A key of another kind is the user's own. */
  passOver(others: readonly [string, Field][], ignored: Set<string>): void {
    for (const [written, { path }] of others) {
      const near = nearKey(this.words, written);
      if (near)
        throw new BadEntry(
          path,
          `this is no key. Did you mean ${near.replace(/[A-Z]/, (letter) => `_${letter.toLowerCase()}`)}?`,
        );
      if (!/^x-/i.test(written)) ignored.add(written.slice(0, 40));
    }
  }
}

/** An owner may be a name, a list of names, or `{name, email}`. */
function ownerOf(field: Field | undefined): string | undefined {
  if (field === undefined) return undefined;
  const { value } = field;
  if (Array.isArray(value)) return namesOf(field).join(", ") || undefined;
  return checked(NAME, isObject(value) ? { ...field, value: value.name ?? value.email ?? value } : field);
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
  const given = fields.one("name") ?? fields.one("id");
  const heads = typed.filter(({ field }) => typeof field.value === "string");
  const stated = word === undefined ? undefined : lookUp(TYPES, word);
  if (word !== undefined && !stated)
    throw new BadEntry(fields.one("type")?.path ?? [], `this is no type. Use ${oneOf(ENTRY_TYPES)}.`);
  const isLabel = stated === "label" || stated === "column";
  const isTask = (stated ?? "task") === "task" && (fields.one("targets") ?? fields.one("targetColumn")) !== undefined;
  const head =
    heads.find(({ type }) => type === stated) ??
    (stated === undefined || isLabel ? (heads.find(({ type }) => type !== "table") ?? heads[0]) : undefined);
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
  const rest = typed.filter(({ field }) => field !== naming);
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
    const entry: Entry = {
      ...head,
      description: checked(TEXT, fields.one("description")),
      owner: ownerOf(fields.one("owner")),
      tags: fields.names("tags"),
      location: checked(NAME, fields.one("location")),
      aliases: fields.names("aliases"),
      sql: checked(TEXT, fields.one("sql")),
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
      const name = into ?? (entry.type === "metric" && expression !== undefined ? "value" : undefined);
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

/** `orders`, `{table: orders, columns: [id]}`, `{orders: [id]}` or `{metric: Revenue}`. */
function useOf(field: Field, ignored: Set<string>): { name: string; columns: string[] } {
  const { value, path } = field;
  if (!isObject(value)) return { name: checked(NAME, field) ?? "", columns: [] };
  const fields = new Fields(USE_KEYS, value, path);
  const [[key, other] = ["", undefined]] = fields.others;
  const named = checked(NAME, fields.one("name"));
  const type = lookUp(TYPES, named === undefined ? key : (checked(NAME, fields.one("type")) ?? ""));
  const prefix = type && type !== "table" && type !== "view" ? `${type}:` : "";
  if (named !== undefined) fields.passOver(fields.others, ignored);
  else if (!other || fields.others.length > 1) throw new BadEntry(path, "this names no table. Add `table`.");
  else if (!type || typeof other.value !== "string") return { name: key, columns: namesOf(other) };
  return { name: prefix + (named ?? checked(NAME, other)), columns: fields.names("columns") };
}

function columnsOf(
  field: Field,
  type: EntryType,
  ignored: Set<string>,
): { column: Partial<EntryColumn>; path: readonly Step[] }[] {
  const detailed = (object: JsonObject, path: readonly Step[], name?: string): Partial<EntryColumn> => {
    const fields = new Fields(COLUMN_KEYS, object, path);
    fields.passOver(fields.others, ignored);
    const column = {
      name: name ?? checked(NAME, fields.one("name")),
      sources: fields.names("sources"),
      expression: checked(TEXT, fields.one("expression")),
      sourceTable: checked(NAME, fields.one("sourceTable")),
      targetTable: checked(NAME, fields.one("targetTable")),
      owner: ownerOf(fields.one("owner")),
      tags: fields.names("tags"),
    };
    if (column.sources.length > 0 || (column.name && column.expression)) return column;
    if (!column.name) throw new BadEntry(path, "the column has no name. Add `target`, or `name`.");
    return column.sourceTable && type !== "table" ? { ...column, sources: [column.name] } : column;
  };
  const keyed = (object: JsonObject, at: readonly Step[]): ReturnType<typeof columnsOf> =>
    Object.entries(object).map(([name, value]) => {
      const path = [...at, name];
      if (isObject(value)) return { column: detailed(value, path, name), path };
      if (isBlank(value)) return { column: { name }, path };
      if (type === "table") return { column: { name, tags: namesOf({ value, path }) }, path };
      if (!Array.isArray(value)) return { column: { name, expression: checked(TEXT, { value, path }) }, path };
      const sources = namesOf({ value, path });
      return { column: type === "task" ? { name, sources } : { sourceTable: name, sources }, path };
    });

  const whole = decoded(field.value);
  if (isObject(whole)) return keyed(whole, field.path);
  return listOf(field).flatMap((each) => {
    const { value, path } = each;
    if (isObject(value))
      return Object.keys(value).length > 1 || Object.keys(value).some((key) => lookUp(COLUMN_KEYS, key))
        ? { column: detailed(value, path), path }
        : keyed(value, path);
    const text = checked(NAME, each) ?? "";
    const [, from, name] = ARROW.exec(text) ?? [];
    return { column: type === "table" ? { name: text } : { name, sources: [from ?? text] }, path };
  });
}
