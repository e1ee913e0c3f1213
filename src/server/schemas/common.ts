/** The parts of response schemas. Answers are not parsed with these: they make the OpenAPI document. */
import { z } from "zod";
import { USER_SOURCES } from "../../core/claim.js";
import { getOrAdd } from "../../core/collections.js";
import { OBJECT_TYPES } from "../../core/object-types.js";
import type { Page } from "../../core/paging.js";
import type { Failure } from "../types.js";

type Filled<Value> = Value extends object ? { [Key in keyof Value]-?: Filled<Value[Key]> } : Value;
type Same<A, B> = [A, B] extends [B, A] ? unknown : never;

/** Names a component of the document. It compiles only where the schema and the model's type allow the same values. */
export function component<Model>(id: string, description: string) {
  return <Schema extends z.ZodType>(
    schema: Schema & Same<z.output<Schema>, Model> & Same<Filled<z.output<Schema>>, Filled<Model>>,
  ): Schema => schema.meta({ id, description });
}

export const STRING = z.string();
export const INTEGER = z.int();
export const TIME = z.string().meta({ format: "date-time" });
export const INT64 = z
  .union([INTEGER, z.string().regex(/^-?\d+$/)])
  .meta({ id: "Int64", description: "A number where that is exact, and its digits as text beyond 2^53." });
export const CAVEATS = z.array(STRING).describe("What the answer could not take into account, as sentences.");
export const CERTAINTY = z.enum(["exact", "inferred", "unknown"]).meta({ id: "Certainty" });
export const USER_SOURCE = z
  .enum(USER_SOURCES)
  .meta({ id: "UserSource", description: "How the user is known. `file-tag` is only a hint." });
export const OBJECT_TYPE = z.enum(OBJECT_TYPES).meta({ id: "ObjectType" });

export const PAGE_FIELDS = {
  total: INTEGER.describe("The rows on all pages."),
  next_offset: INTEGER.nullable().describe("The `offset` of the next page. Null on the last."),
  caveats: CAVEATS,
};

const pages = new Map<z.ZodType, z.ZodType>();

/** A page of a component, named after it. */
export function pageSchema<Row>(row: z.ZodType<Row>): z.ZodType<Page<Row>> {
  const id = row.meta()?.id;
  const make = (): z.ZodType => z.object({ rows: z.array(row), ...PAGE_FIELDS }).meta(id ? { id: `${id}Page` } : {});
  return getOrAdd(pages, row, make) as z.ZodType<Page<Row>>;
}

export const FAILURE = component<Failure>(
  "Failure",
  "Every failure has this shape.",
)(
  z.object({
    error: z.object({
      code: STRING.describe("A stable name for the kind of failure, such as `unknown-table`."),
      message: STRING.describe("The cause."),
      hint: STRING.describe("The fix."),
    }),
  }),
);
