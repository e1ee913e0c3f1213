import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { CONCURRENCY, DURATION, LOG_FORMAT, SWITCH, type ValueKind } from "../model/configuration.js";
import { hasScheme, isS3, looksLikeLocation, normalizeLocation } from "../model/location.js";
import { DIALECT } from "./environment.js";
import { isMapping, plainKey } from "./yaml-file.js";

/** Each issue's message is a cause, and after a line break its fix. Every scalar arrives as text. */
const issue = (cause: string, fix: string): { error: string } => ({ error: `${cause}\n${fix}` });

const text = z
  .string({
    error: ({ input }) =>
      input === undefined
        ? "it is missing\nAdd it."
        : "this is not one value\nWrite one, in quotes if it has [ ] { } or a colon.",
  })
  .trim()
  .min(1, issue("it is empty", "Give a value, or take it out."));

function valueOf<Value>({ expected, read }: ValueKind<Value>): z.ZodType<Value> {
  return text.transform((input, context) => {
    const value = read(input);
    const message = `this is not ${expected.split(":")[0]}\nGive ${expected}.`;
    if (value === null) context.addIssue({ code: "custom", message });
    return value ?? z.NEVER;
  });
}

const matching = (expected: string, test: (text: string) => boolean): z.ZodType<string> =>
  valueOf({ expected, read: (input) => (test(input) ? input : null) });

const listOf = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z.preprocess((value): unknown => (Array.isArray(value) ? value : [value]), z.array(item));

/** A mapping with these keys and no others, each in any spelling. A key with no value is as good as absent. */
function mapping<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const keys = Object.keys(shape);
  const respell = (input: unknown, context: z.RefinementCtx): unknown => {
    if (!isMapping(input)) return input;
    const spelled: Record<string, unknown> = {};
    for (const [written, value] of Object.entries(input)) {
      const key = keys.find((known) => plainKey(known) === plainKey(written));
      const refuse = (message: string): void => context.addIssue({ code: "custom", path: [written], message });
      if (key === undefined) refuse(`there is no such key\n${adviceFor(written, keys)}`);
      else if (key in spelled) refuse(`${key} is given twice\nKeep one.`);
      else spelled[key] = typeof value === "string" && /^(?:|~|null)$/i.test(value) ? undefined : (value ?? undefined);
    }
    return spelled;
  };
  return z.preprocess(
    respell,
    z.object(shape, issue("this is no set of keys", `Write \`key: value\`, with ${keys.join(", ")}.`)),
  );
}

function adviceFor(written: string, keys: readonly string[]): string {
  const wanted = plainKey(written);
  if (!keys.includes("path") && Object.keys(s3).some((key) => key !== "timeout" && plainKey(key) === wanted)) {
    return "It belongs beside the `path` of a root, a checkpoints root or db.";
  }
  const costOf = (key: string): number =>
    wanted.length >= 4 && (wanted.includes(key) || key.includes(wanted)) ? 1 : distance(wanted, key);
  const [nearest] = keys.map((key) => ({ key, cost: costOf(plainKey(key)) })).sort((a, b) => a.cost - b.cost);
  const isNear = nearest !== undefined && nearest.cost <= Math.min(3, Math.ceil(wanted.length / 3));
  return isNear ? `Did you mean ${nearest.key}?` : `The keys here are ${keys.join(", ")}.`;
}

const location = text.refine(
  (path) => !/\$\{|\{\{/.test(path),
  issue("variables are not expanded", "Write the value out."),
);
const reachable = location.refine(
  (path) => !hasScheme(normalizeLocation(path)) || isS3(normalizeLocation(path)),
  issue("this is neither on disk nor in S3", "Give a path or an s3:// URL."),
);
const timeout = valueOf(DURATION).refine((seconds) => seconds <= 86_400, issue("this is over a day", "Give less."));

const s3 = {
  endpoint: matching("an http:// or https:// URL", (url) => /^https?:\/\//i.test(url) && URL.canParse(url)).optional(),
  region: matching("a region's name, such as eu-west-1", (name) => /^[a-z\d][a-z\d-]*$/i.test(name)).optional(),
  profile: text.optional(),
  role: matching("a role's ARN, such as arn:aws:iam::123456789012:role/reader", (arn) =>
    arn.startsWith("arn:"),
  ).optional(),
  external_id: text.optional(),
  requester_pays: valueOf(SWITCH).optional(),
  path_style: valueOf(SWITCH).optional(),
  timeout: timeout.optional(),
};

export type Place = z.output<z.ZodObject<typeof s3>> & { path: string; catalog?: string };

/** A path alone, or a mapping with `path` and S3 settings. */
function place(more: { catalog?: z.ZodOptional<typeof text> }): z.ZodType<Place> {
  const full = mapping({ path: reachable, ...more, ...s3 }) as z.ZodType<Place>;
  const checked = full.superRefine(({ path, catalog, ...settings }, context) => {
    const refuse = (key: string, message: string): void => context.addIssue({ code: "custom", path: [key], message });
    const [key] = Object.entries(settings).find(([, value]) => value !== undefined) ?? [];
    if (key && !isS3(normalizeLocation(path)))
      refuse(key, "the path is not in S3\nStart it with s3://, or take this out.");
    if (settings.external_id && !settings.role) refuse("external_id", "there is no role for it\nAdd `role`.");
  });
  return z.preprocess((value) => (typeof value === "string" ? { path: value } : value), checked);
}

const pairs = (key: z.ZodType<string>, example: string): z.ZodType<Record<string, string>> =>
  z.record(key, location, issue("this is not a pair of the right form", `Write each as \`${example}\`, with no dash.`));

export const CONFIGURATION = mapping({
  db: place({}).optional(),
  roots: listOf(place({ catalog: text.optional() })).optional(),
  include: listOf(text).optional(),
  exclude: listOf(text).optional(),
  checkpoints: listOf(place({})).optional(),
  concurrency: valueOf(CONCURRENCY).optional(),
  s3_timeout: timeout.optional(),
  dialect: valueOf(DIALECT).optional(),
  aliases: pairs(text, "main.silver.orders: s3://lake/orders").optional(),
  mounts: pairs(text.refine(looksLikeLocation), "dbfs:/mnt/lake: s3://lake").optional(),
  redact: valueOf(SWITCH).optional(),
  require_existing: valueOf(SWITCH).optional(),
  metrics_file: location.optional(),
  log_format: valueOf(LOG_FORMAT).optional(),
  watch_interval: valueOf(DURATION).optional(),
  idle_interval: valueOf(DURATION).optional(),
});
