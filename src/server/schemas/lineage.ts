import { z } from "zod";
import type { Suspect } from "../../questions/blame/types.js";
import type { LabelRow } from "../../questions/labels/types.js";
import type { AliasRow } from "../../questions/listings/types.js";
import type { Hop } from "../../questions/trace/types.js";
import { CERTAINTY, component, INTEGER, OBJECT_TYPE, PAGE_FIELDS, STRING, TIME, USER_SOURCE } from "./common.js";

export const HOP = component<Hop>(
  "Hop",
  "One step. Without a version in the question it sums up many commits or runs, and has the versions of the newest.",
)(
  z.object({
    direction: z.enum(["upstream", "downstream"]),
    distance: INTEGER,
    name: STRING.describe("The object that this step reaches."),
    type: OBJECT_TYPE,
    source_table_id: INTEGER.nullable().describe("Null for what is no crawled table."),
    source_table: STRING,
    source_type: OBJECT_TYPE,
    source_column: STRING.nullable(),
    source_version: INTEGER.nullable(),
    earliest_possible_version: INTEGER.nullable().describe("Where the version is inferred, the oldest it can be."),
    changes_from_version: INTEGER.nullable().describe("Set where only the changes from this version on were read."),
    target_table_id: INTEGER.nullable().describe("Null for what is no crawled table."),
    target_table: STRING,
    target_type: OBJECT_TYPE,
    target_column: STRING.nullable(),
    target_version: INTEGER.nullable(),
    evidence: STRING,
    certainty: CERTAINTY,
    transformation: STRING.nullable(),
    expression: STRING.nullable(),
    job_id: STRING.nullable(),
    commits: INTEGER.describe("Or imported runs, where no commit is known. A definition alone has 0."),
    last_seen_at: TIME.nullable(),
    status: z.enum(["current", "stopped", "unknown"]).describe("Whether writes still make this edge."),
  }),
);

export const WALK_PAGE = z
  .object({
    rows: z.array(HOP),
    ...PAGE_FIELDS,
    total: INTEGER.nullable().describe(
      "The rows on all pages. With over 1,000, only the last page has it and all the caveats, and it is null on the others.",
    ),
  })
  .meta({ id: "WalkPage" });

export const SUSPECT = component<Suspect>(
  "Suspect",
  "A change upstream.",
)(
  z.object({
    distance: INTEGER,
    table_id: INTEGER,
    table_name: STRING,
    version: INTEGER,
    committed_at: TIME,
    user_name: STRING.nullable(),
    user_source: USER_SOURCE.nullable(),
    job_id: STRING.nullable(),
    finding: z.enum(["expression", "sql", "schema", "restore", "writer", "row-count"]),
    detail: STRING,
    score: z.number().describe("From 0 to 1: how unusual it is."),
  }),
);

export const LABEL = component<LabelRow>(
  "Label",
  "A tag or an owner.",
)(
  z.object({
    table_id: INTEGER.nullable().describe("Null for what is no crawled table."),
    table_name: STRING,
    column_name: STRING.nullable().describe("Null for the whole table."),
    value: STRING,
    origin: STRING.describe("`command`, `log`, or the kind of import."),
  }),
);

export const ALIAS = component<AliasRow>(
  "Alias",
  "Another name for a table or a location.",
)(z.object({ name: STRING, target: STRING, origin: z.enum(["command", "configuration", "learned"]) }));
