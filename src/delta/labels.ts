import { unique } from "../core/collections.js";
import { asObject, asText, type Json, type JsonObject, tryParseJson } from "../core/json.js";
import type { Metadata } from "./metadata.js";

export interface Label {
  readonly column_name: string | null;
  readonly kind: "tag" | "owner";
  readonly value: string;
}

/** The tags and owners in a table's properties and its columns' metadata. Delta has no standard keys for them. */
export function labelsOf({ properties, columns }: Metadata): Label[] {
  return [
    ...read(properties, null),
    ...(columns ?? []).flatMap((column) => read(asObject(column.metadata), column.column_name)),
  ];
}

function read(entries: Readonly<JsonObject>, column_name: string | null): Label[] {
  const tags: string[] = [];
  let owner: string | null = null;
  for (const [key, value] of Object.entries(entries)) {
    const name = key.toLowerCase();
    if (/^(?:(?:data|table)[._-]?)?owner$/.test(name)) owner ??= asText(value);
    else if (/^(?:tags?|classification|sensitivity)$/.test(name)) tags.push(...listOf(value));
    else if (/^(?:pii|phi|sensitive|tags?\..+)$/.test(name) && isSet(value)) tags.push(key.replace(/^tags?\./i, ""));
  }
  return [
    ...(owner === null ? [] : [{ column_name, kind: "owner" as const, value: owner }]),
    ...unique(tags).map((value) => ({ column_name, kind: "tag" as const, value })),
  ];
}

function isSet(value: Json): boolean {
  return value === true || (typeof value === "string" && !/^(?:false|no|0|none)$/i.test(value.trim()));
}

function listOf(value: Json): string[] {
  const decoded = typeof value === "string" && /^\s*[[{]/.test(value) ? tryParseJson(value) : value;
  if (typeof decoded === "string") return listOf(decoded.split(","));
  if (Array.isArray(decoded)) return decoded.flatMap((item) => asText(item)?.trim() ?? []);
  return Object.entries(asObject(decoded)).flatMap(([name, flag]) => (isSet(flag) ? [name] : []));
}
