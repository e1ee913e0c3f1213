import { z } from "zod";
import { type DescribedColumn, type Description, SEARCH_KINDS, type SearchRow } from "../../model/browsing.js";
import { OBJECT_TYPES } from "../../model/object-types.js";

const text = z.string().nullable();
const whole = z.int().nullable();
const labels = { owner: text, tags: z.array(z.string()) };

const DESCRIBED_COLUMN: z.ZodType<DescribedColumn> = z
  .object({
    column_name: z.string().describe("The whole path, such as shipping.city."),
    parent_column: text,
    current_name: text.describe("Its name in the newest version. Null where it has since been dropped."),
    data_type: text,
    nullable: z.boolean().nullable(),
    is_partition: z.boolean().nullable(),
    description: text,
    default_value: text,
    generated_from: text,
    ...labels,
  })
  .meta({ id: "DescribedColumn" });

export const DESCRIPTION: z.ZodType<Description> = z
  .object({
    table_id: whole.describe("Null for what is no crawled table."),
    table_name: z.string(),
    type: z.enum(OBJECT_TYPES),
    location: text,
    delta_id: text,
    status: z.enum(["active", "replaced", "missing"]).nullable(),
    first_version: whole,
    latest_version: whole,
    last_commit_at: z.iso.datetime().nullable(),
    description: text,
    ...labels,
    version: whole.describe("The version that the columns are of."),
    columns: z.array(DESCRIBED_COLUMN).nullable().describe("Null where the schema is unknown."),
    caveats: z.array(z.string()),
  })
  .meta({ id: "Description" });

export const SEARCH_ROW: z.ZodType<SearchRow> = z
  .object({
    kind: z.enum(SEARCH_KINDS),
    name: z.string(),
    table_id: whole,
    table_name: text,
    type: z.enum(OBJECT_TYPES).nullable(),
    match: z.enum(["exact", "prefix", "word", "substring", "near"]),
    matched: text.describe("The location, alias or job name that matched, where the name did not."),
    detail: text,
  })
  .meta({ id: "SearchRow" });
