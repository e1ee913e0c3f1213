/** One entry of a definitions file as it is stored: the same for every encoding and spelling of the keys. */
import { z } from "zod";
import type { Reference } from "../../core/claim.js";
import { externalReference, objectReference, parseReference } from "../../core/reference.js";

export const CONSUMERS = ["query", "procedure", "metric", "report", "dashboard", "api"] as const;
export const ENTRY_TYPES = ["task", "table", "view", ...CONSUMERS] as const;
export type EntryType = (typeof ENTRY_TYPES)[number];

/** What a metric's expression gives. */
export const METRIC_COLUMN = "value";

const maybe = z.string().optional();
const names = z.array(z.string()).default([]);

const COLUMN = z.object({
  /** The entry's own column, or its target's. */
  name: maybe,
  sources: names,
  expression: maybe,
  sourceTable: maybe,
  targetTable: maybe,
  owner: maybe,
  tags: names,
});

export const ENTRY = z.object({
  type: z.enum(ENTRY_TYPES),
  name: z.string(),
  description: maybe,
  owner: maybe,
  tags: names,
  location: maybe,
  aliases: names,
  sql: maybe,
  dialect: maybe,
  byName: z.boolean().optional(),
  sources: names,
  /** Each may be a table or `table.column`. */
  uses: names,
  targets: names,
  columns: z.array(COLUMN).default([]),
});

export type Entry = z.infer<typeof ENTRY>;
export type EntryColumn = z.infer<typeof COLUMN>;

export function referenceOf({ type, name }: Pick<Entry, "type" | "name">): Reference {
  if (type === "table") return namedReference(name);
  if (type === "view") return { ...parseReference(name), external: "view" };
  return objectReference(type === "task" ? "job" : type, name);
}

/** A table's name or location, or another object as `metric:Revenue`. */
export function namedReference(text: string): Reference {
  const [, prefix = "", name = ""] = /^([a-z]+):(?!\/\/)\s*(.+)$/is.exec(text) ?? [];
  const word = prefix.toLowerCase();
  if (word === "kafka" || word === "topic") return externalReference("topic", name);
  if (word === "table") return parseReference(name);
  const type = ENTRY_TYPES.find((each) => each === (word === "job" ? "task" : word));
  // A view's name may be qualified otherwise where it is defined.
  return type === undefined
    ? parseReference(text)
    : type === "view"
      ? parseReference(name)
      : referenceOf({ type, name });
}
