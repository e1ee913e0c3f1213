/** The ways to write an entry's sources and columns. */
import { isObject, type JsonObject } from "../../core/json.js";
import {
  BadEntry,
  checked,
  decoded,
  type Field,
  Fields,
  isBlank,
  listOf,
  NAME,
  namesOf,
  ownerOf,
  TEXT,
} from "./fields.js";
import type { Step } from "./file.js";
import { COLUMN_KEYS, lookUp, TYPES, USE_KEYS } from "./keys.js";
import type { EntryColumn, EntryType } from "./read-entry.js";

const ARROW = /^([^()'"]+?)\s*(?:->|=>|→)\s*([^()'"]+)$/;

/** `orders`, `{table: orders, columns: [id]}`, `{orders: [id]}` or `{metric: Revenue}`. */
export function useOf(field: Field, ignored: Set<string>): { name: string; columns: string[] } {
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

export function columnsOf(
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
      if (type === "table" && !Array.isArray(value))
        throw new BadEntry(path, "it is not clear what this says of the column. Write {tags: […]} or {owner: …}.");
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
