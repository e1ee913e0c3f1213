import { z } from "zod";
import type { PropertyChange } from "../../core/answers.js";
import type { JsonObject } from "../../core/json.js";
import type { SchemaChange } from "../../core/schema.js";
import type { Audit, SourceRow } from "../../questions/audit/types.js";
import type { VersionTotals } from "../../questions/diff/types.js";
import type { FileRow } from "../../questions/files/types.js";
import type { FileActionRow, HistoryRow } from "../../questions/history/types.js";
import type { TableRow } from "../../questions/listings/types.js";
import type { DiffPage } from "../types.js";
import { CAVEATS, CERTAINTY, component, INT64, INTEGER, PAGE_FIELDS, STRING, TIME, USER_SOURCE } from "./common.js";

export const TABLE_ROW = component<TableRow>(
  "Table",
  "A crawled table.",
)(
  z.object({
    table_id: INTEGER,
    table_name: STRING,
    location: STRING,
    delta_id: STRING.nullable(),
    first_version: INTEGER.nullable(),
    latest_version: INTEGER.nullable(),
    status: z.enum(["active", "replaced", "missing"]),
    description: STRING.nullable(),
    last_commit_at: TIME.nullable(),
    first_seen_at: TIME,
    gone_at: TIME.nullable(),
  }),
);

const COMMIT = z.object({
  table_id: INTEGER,
  table_name: STRING,
  version: INTEGER,
  committed_at: TIME,
  time_source: z.enum(["in-commit", "writer", "file", "history"]),
  operation: STRING.nullable(),
  effect: z.enum([
    "none",
    "append",
    "overwrite",
    "partial-overwrite",
    "delete",
    "update",
    "merge",
    "restore",
    "unknown",
  ]),
  user_name: STRING.nullable(),
  user_source: USER_SOURCE.nullable(),
  job_id: STRING.nullable(),
  run_id: STRING.nullable(),
  engine: STRING.nullable(),
  read_version: INTEGER.nullable().describe("The version of this same table on which the write began."),
  rows_added: INT64.nullable(),
  rows_updated: INT64.nullable(),
  rows_deleted: INT64.nullable(),
  files_added: INTEGER.nullable(),
  files_removed: INTEGER.nullable(),
  bytes_added: INT64.nullable(),
  sql_text: STRING.nullable(),
  origin: z.enum(["log", "saved-history"]),
});

const FILE_ACTION = component<FileActionRow>(
  "FileAction",
  "A file that a commit added or removed.",
)(
  z.object({
    action: z.enum(["add", "remove", "cdc"]),
    path: STRING,
    size_bytes: INT64.nullable(),
    num_records: INT64.nullable(),
    data_change: z.boolean().nullable(),
  }),
);

export const HISTORY_ROW = component<HistoryRow>(
  "Commit",
  "One version of a table.",
)(
  COMMIT.extend({
    files: z
      .array(FILE_ACTION)
      .nullable()
      .optional()
      .describe("Present where asked for. Null where pruned or never read."),
  }),
);

const SCHEMA_CHANGE = component<SchemaChange>(
  "SchemaChange",
  "A change to a table's columns.",
)(
  z.object({
    change: STRING,
    column_name: STRING.nullable(),
    previous_name: STRING.nullable(),
    data_type: STRING.nullable(),
    previous_type: STRING.nullable(),
    value: STRING.nullable(),
    previous_value: STRING.nullable(),
  }),
);

const PROPERTY_CHANGE = component<PropertyChange>(
  "PropertyChange",
  "Null is a property that is not set.",
)(z.object({ name: STRING, before: STRING.nullable(), after: STRING.nullable() }));

const CHANGES = {
  schema_changes: z.array(SCHEMA_CHANGE).nullable().describe("Null where the schema before or after is unknown."),
  property_changes: z.array(PROPERTY_CHANGE).nullable(),
};

const SOURCE = component<SourceRow>(
  "Source",
  "A table that a commit read.",
)(
  z.object({
    source_table_id: INTEGER.nullable(),
    source_table: STRING,
    source_version: INTEGER.nullable(),
    earliest_possible_version: INTEGER.nullable(),
    changes_from_version: INTEGER.nullable(),
    evidence: STRING,
    certainty: CERTAINTY,
  }),
);

const JSON_OBJECT = z.record(STRING, z.unknown()) as z.ZodType<JsonObject>;

export const AUDIT = component<Audit>(
  "Audit",
  "Who made a version, how, and from what.",
)(
  COMMIT.extend({
    location: STRING,
    modified_at: TIME.nullable(),
    user_id: STRING.nullable(),
    unconfirmed_user: STRING.nullable().describe("The user in a stamp that is not known to be this commit's."),
    txn_app_id: STRING.nullable(),
    txn_version: INT64.nullable(),
    job_name: STRING.nullable(),
    job_version: STRING.nullable(),
    notebook: STRING.nullable(),
    cluster_id: STRING.nullable(),
    query_id: STRING.nullable(),
    note: STRING.nullable(),
    parameters: JSON_OBJECT,
    metrics: JSON_OBJECT,
    ...CHANGES,
    sources: z
      .array(SOURCE)
      .nullable()
      .describe("Empty where it read no other table. Null where that is not recorded."),
    caveats: CAVEATS,
  }),
);

export const FILE_ROW = component<FileRow>(
  "File",
  "A data file of a version.",
)(
  z.object({
    path: STRING,
    size_bytes: INT64.nullable(),
    num_records: INT64.nullable(),
    live_rows: INT64.nullable().describe("`num_records`, less the rows that a deletion vector hides."),
    partition_values: z.record(STRING, STRING.nullable()).nullable(),
    added_in_version: INTEGER.nullable(),
    deletion_vector_id: STRING.nullable(),
  }),
);

const TOTALS = component<VersionTotals>(
  "VersionTotals",
  "The size of a version.",
)(z.object({ version: INTEGER, files: INTEGER.nullable(), bytes: INT64.nullable(), rows: INT64.nullable() }));

export const DIFF = component<DiffPage>(
  "Diff",
  "What changed between two versions.",
)(
  z.object({
    table_id: INTEGER,
    table_name: STRING,
    from: TOTALS,
    to: TOTALS,
    files_added: z.array(FILE_ROW).nullable(),
    files_removed: z.array(FILE_ROW).nullable(),
    files_added_total: INTEGER.nullable().describe("The added files on all pages."),
    files_removed_total: INTEGER.nullable().describe("The removed files on all pages."),
    next_offset: PAGE_FIELDS.next_offset,
    ...CHANGES,
    caveats: CAVEATS,
  }),
);
