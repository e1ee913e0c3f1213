/** The values of an entry's keys, each checked and with its place in the file. */
import { z } from "zod";
import { holdsCredentials } from "../../core/access.js";
import { isObject, type Json, type JsonObject, tryParseJson } from "../../core/json.js";
import { oneOf } from "../../core/words.js";
import { DIALECTS, knownDialect } from "../../sql/dialects.js";
import type { Step } from "./file.js";
import { lookUp, nearKey, type Vocabulary } from "./keys.js";

export class BadEntry extends Error {
  constructor(
    readonly path: readonly Step[],
    message: string,
  ) {
    super(message);
  }
}

export interface Field {
  readonly value: Json;
  readonly path: readonly Step[];
}

export const TEXT = z.union([z.string().trim(), z.number().transform(String)], {
  error: "this is not text. Give one plain value.",
});
export const NAME = TEXT.pipe(
  z
    .string()
    .max(2000, "this is over 2,000 characters. Give a name.")
    .refine((text) => !holdsCredentials(text), "this URL holds credentials. Take them out."),
);
export const FLAG = z.union([z.boolean(), z.stringbool()], { error: "this is neither true nor false. Correct it." });
export const DIALECT = NAME.refine(
  (name) => knownDialect(name) !== null,
  `this is no known dialect. Use ${oneOf(DIALECTS, 20)}.`,
);

export function checked<Value>(schema: z.ZodType<Value>, field: Field | undefined): Value | undefined {
  if (field === undefined) return undefined;
  const result = schema.safeParse(field.value);
  if (!result.success) throw new BadEntry(field.path, result.error.issues[0]?.message ?? "");
  return result.data;
}

export function isBlank(value: Json): boolean {
  return value === null || (typeof value === "string" && /^\s*(?:~|null|n\/a|-)?\s*$/i.test(value));
}

/** A list may also be one value, several with commas, semicolons or bars between, or JSON in a cell. */
export function listOf(field: Field | undefined): Field[] {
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

export function decoded(value: Json): Json {
  return typeof value === "string" && /^[[{]/.test(value) ? (tryParseJson(value) ?? value) : value;
}

export function namesOf(field: Field | undefined): string[] {
  return listOf(field).flatMap((each) => checked(NAME, each) ?? []);
}

/** The values by their keys' meanings. Several spellings of a key may each give some. */
export class Fields<Key extends string> {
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
export function ownerOf(field: Field | undefined): string | undefined {
  if (field === undefined) return undefined;
  const { value } = field;
  if (Array.isArray(value)) return namesOf(field).join(", ") || undefined;
  return checked(NAME, isObject(value) ? { ...field, value: value.name ?? value.email ?? value } : field);
}
