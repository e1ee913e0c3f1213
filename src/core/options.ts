/**
 * The parts of argument schemas, which the library and the routes share. They check types and keys, and each message is the fix.
 * Values are left to the questions, which the command line reaches without loading zod.
 */
import { distance } from "fastest-levenshtein";
import { z } from "zod";
import type { S3Access } from "./access.js";
import type { VersionChoice } from "./answers.js";
import { oneOf } from "./words.js";

/** Compiles only with a schema for each of the model's keys, which is optional where the key is. */
export type Shape<Model> = {
  [Key in keyof Required<Model>]: undefined extends Model[Key]
    ? z.ZodOptional<z.ZodType<Model[Key]>>
    : z.ZodType<Model[Key]>;
};

export const STRING = z.string("Give a string.");
export const TEXT = STRING.optional();
export const BOOLEAN = z.boolean("Give true or false.");
/** Unlike zod's own, it takes Infinity, which is a wait without limit. */
export const NUMBER = z.custom<number>((value) => typeof value === "number" && !Number.isNaN(value), "Give a number.");
export const STRINGS = z.array(STRING, "Give an array of strings.");
export const DURATION = z.union([STRING, NUMBER], 'Give seconds, or a string such as "12h".');
export const TIME = z.union([STRING, z.date()], 'Give a Date, or a string such as "2024-01-31" or "7d".');
export const VERSION = z.union([STRING, NUMBER], 'Give a version such as 2, "v2" or "latest".');
export const CALLBACK = z.custom<() => void>((value) => typeof value === "function", "Give a function.").optional();
export const SIGNAL = z
  .instanceof(AbortSignal, { error: "Give an AbortSignal, such as a controller's signal." })
  .optional();
export const TABLE = STRING.describe("A table's name, location or id.");

export function choice<const Values extends readonly string[]>(values: Values): z.ZodType<Values[number]> {
  return z.enum(values, `Use ${oneOf(values, 20)}.`);
}

export function choices<const Values extends readonly string[]>(values: Values): z.ZodType<Values[number][]> {
  return z.array(choice(values), `Give an array of ${oneOf(values, 20)}.`);
}

export function timeOption(meaning: string): z.ZodOptional<typeof TIME> {
  return TIME.optional().describe(`${meaning}: \`2024-01-31\`, \`2024-01-31T14:00Z\`, or an age such as \`7d\`.`);
}

/** To zod, a Date or a Map is an object with no keys. */
const isPlain = (value: unknown): boolean => Object.prototype.toString.call(value) === "[object Object]";

function looksLike(key: string, known: string): boolean {
  const slips = Math.min(2, Math.floor((known.length - 1) / 2));
  return distance(key.toLowerCase().replaceAll(/[_-]/g, ""), known.toLowerCase()) <= slips;
}

/**
 * TypeScript lets a program pass an object with more keys than its type has, such as a row or shared options. So an unknown
 * key is a mistake only if it looks like a known key that is absent, or if the object has no known key at all.
 */
function mistakenKey(given: object, known: readonly string[]): string | undefined {
  const absent = known.filter((key) => !(key in given));
  return Object.entries(given).find(
    ([key, value]) =>
      value !== undefined &&
      !known.includes(key) &&
      (absent.length === known.length || absent.some((name) => looksLike(key, name))),
  )?.[0];
}

/** An object with these keys, and with no other that is a mistake. */
export function objectOf<Fields extends Record<string, z.ZodType>>(
  fields: Fields,
): z.ZodType<z.output<z.ZodObject<Fields>>> {
  const shown = Object.keys(fields).filter((key) => !fields[key]?.meta()?.["internal"]);
  const keys = oneOf(shown, 20);
  const plain = z.custom<object>(isPlain, `Give an object with ${keys}.`).check(({ value, issues }) => {
    const key = mistakenKey(value, Object.keys(fields));
    if (key !== undefined)
      issues.push({ code: "invalid_type", expected: "undefined", input: value, path: [key], message: `Use ${keys}.` });
  });
  return plain.pipe(z.looseObject(fields) as z.ZodType<unknown, object>) as z.ZodType<z.output<z.ZodObject<Fields>>>;
}

export function recordOf<Value>(value: z.ZodType<Value>): z.ZodType<Record<string, Value>> {
  return z.custom(isPlain, "Give a plain object, with a value for each name.").pipe(z.object({}).catchall(value));
}

export const TIME_OPTIONS = { timeZone: TEXT, dateOrder: choice(["dmy", "mdy"]).optional() };

export const VERSION_CHOICE = {
  version: VERSION.optional().describe("`2`, `v2` or `latest`, which is the default."),
  at: timeOption("The version that was the newest at this time"),
} satisfies Shape<VersionChoice>;

/** Of `who`, `files` and `describe`. */
export const ONE_VERSION = {
  table: TABLE,
  version: z
    .union([VERSION, objectOf(VERSION_CHOICE)], 'Give a version such as 2, "v2" or "latest", or { at: TIME }.')
    .optional(),
};

export const S3_ACCESS = objectOf({
  endpoint: TEXT,
  region: TEXT,
  profile: TEXT,
  role: TEXT,
  externalId: TEXT,
  requesterPays: BOOLEAN.optional(),
  pathStyle: BOOLEAN.optional(),
  timeout: NUMBER.optional(),
} satisfies Shape<S3Access>);
export const ACCESS = recordOf(S3_ACCESS).optional();
