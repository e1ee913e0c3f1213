import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isNode, isMap, isScalar, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import type { CrawlOptions } from "../model/crawl.js";
import { encodingOf } from "../model/encoding.js";
import { DeltaLineageError, messageOf } from "../model/errors.js";
import { hasScheme, looksLikeLocation } from "../model/location.js";
import { knownDialect } from "../sql/dialects.js";

export interface Configuration extends CrawlOptions {
  readonly roots: readonly string[];
}

const text = z.string().min(1);
const texts = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(text));
const root = z.preprocess(
  (value) => (typeof value === "string" ? { path: value } : value),
  z.strictObject({ path: text, catalog: text.optional() }),
);

const schema = z.strictObject({
  roots: z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(root)).nullish(),
  include: texts.nullish(),
  exclude: texts.nullish(),
  checkpoints: texts.nullish(),
  concurrency: z.int().min(1).max(1024).nullish(),
  dialect: text.refine((name) => knownDialect(name) !== null, "not a known dialect").nullish(),
  aliases: z.record(text, text).nullish(),
  mounts: z.record(text.refine(looksLikeLocation), text).nullish(),
});

/** Reads delta-lineage.yaml. Its relative paths start at its own folder. */
export function readConfiguration(file: string): Configuration {
  const { roots, include, exclude, checkpoints, concurrency, dialect, aliases, mounts } = parse(file);
  const place = (path: string): string => (hasScheme(path) ? path : resolve(dirname(file), path));
  const targets = (
    entries: Record<string, string> | null | undefined,
    to: (target: string) => string,
  ): Record<string, string> =>
    Object.fromEntries(Object.entries(entries ?? {}).map(([name, target]) => [name, to(target)]));
  return {
    roots: roots?.map(({ path }) => place(path)) ?? [],
    include: include ?? undefined,
    exclude: exclude ?? undefined,
    checkpoints: checkpoints?.map(place),
    concurrency: concurrency ?? undefined,
    lineage: {
      dialect: dialect ?? undefined,
      aliases: targets(aliases, (target) => (target.includes("/") ? place(target) : target)),
      mounts: targets(mounts, place),
      catalogs: Object.fromEntries(
        roots?.flatMap(({ path, catalog }) => (catalog ? [[place(path), catalog]] : [])) ?? [],
      ),
    },
  };
}

function parse(file: string): z.infer<typeof schema> {
  const fail = (where: string, reason: string): DeltaLineageError =>
    new DeltaLineageError(
      "bad-input",
      `${file}${where}: ${reason.replace(/\.$/, "")}.`,
      `Its keys are ${Object.keys(schema.shape).join(", ")}.`,
    );
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new DeltaLineageError("not-found", `${file} cannot be read: ${messageOf(error)}.`, "Check --config.", error);
  }
  const lineCounter = new LineCounter();
  const document = parseDocument(new TextDecoder(encodingOf(bytes)).decode(bytes), {
    lineCounter,
    prettyErrors: false,
  });
  const lineAt = (offset = 0): string => `, line ${lineCounter.linePos(offset).line}`;
  const [syntax] = document.errors;
  if (syntax) throw fail(lineAt(syntax.pos[0]), syntax.message);

  let content: unknown;
  try {
    content = document.toJS() ?? {};
  } catch (error) {
    throw fail("", messageOf(error));
  }
  const result = schema.safeParse(content);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const path = [...(issue?.path ?? []), ...(issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [])];
  // The deepest part of the path that the file has, by its key where it has one.
  const offsets = path.map((key, depth) => {
    const parent: unknown = depth === 0 ? document.contents : document.getIn(path.slice(0, depth), true);
    const node: unknown = isMap(parent)
      ? parent.items.find((item) => isScalar(item.key) && item.key.value === key)?.key
      : document.getIn(path.slice(0, depth + 1), true);
    return isNode(node) ? node.range?.[0] : undefined;
  });
  const reason = issue?.code === "unrecognized_keys" ? "there is no such key" : (issue?.message ?? "");
  throw fail(
    `${lineAt(offsets.findLast((offset) => offset !== undefined))}${path.length > 0 ? `, ${path.map(String).join(".")}` : ""}`,
    reason,
  );
}
