import { z } from "zod";
import type { DescribedColumn, Description } from "../../questions/describe/types.js";
import { SEARCH_KINDS, type SearchRow } from "../../questions/search/types.js";
import { CAVEATS, component, INTEGER, OBJECT_TYPE, STRING, TIME } from "./common.js";

const [text, whole] = [STRING.nullable(), INTEGER.nullable()];
const labels = { owner: text, tags: z.array(STRING) };

const DESCRIBED_COLUMN = component<DescribedColumn>(
  "DescribedColumn",
  "A column, or a struct's field.",
)(
  z.object({
    column_name: STRING.describe("The whole path, such as `shipping.city`."),
    parent_column: text,
    current_name: text.describe("Its name in the newest version. Null where it has since been dropped."),
    data_type: text,
    nullable: z.boolean().nullable(),
    is_partition: z.boolean().nullable(),
    description: text,
    default_value: text,
    generated_from: text,
    ...labels,
  }),
);

export const DESCRIPTION = component<Description>(
  "Description",
  "A table or other object. Its labels are today's.",
)(
  z.object({
    table_id: whole.describe("Null for what is no crawled table."),
    table_name: STRING,
    type: OBJECT_TYPE,
    location: text,
    delta_id: text,
    status: z.enum(["active", "replaced", "missing"]).nullable(),
    first_version: whole,
    latest_version: whole,
    last_commit_at: TIME.nullable(),
    description: text,
    ...labels,
    version: whole.describe("The version that the columns are of."),
    columns: z.array(DESCRIBED_COLUMN).nullable().describe("Null where the schema is unknown."),
    caveats: CAVEATS,
  }),
);

export const SEARCH_ROW = component<SearchRow>(
  "SearchRow",
  "Something that a search found.",
)(
  z.object({
    kind: z.enum(SEARCH_KINDS),
    name: STRING,
    table_id: whole,
    table_name: text.describe("Of the table or object, or of the one that has the column."),
    type: OBJECT_TYPE.nullable(),
    match: z
      .enum(["exact", "prefix", "word", "substring", "near"])
      .describe("`near` comes only where nothing matches."),
    matched: text.describe("The location, alias or job name that matched, where `name` did not."),
    detail: text.describe("For people: a table's location, a column's type, a job's or user's commits."),
  }),
);
