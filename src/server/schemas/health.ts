import { z } from "zod";
import type { ProblemRow } from "../../core/answers.js";
import type { Coverage, Diagnosis } from "../../questions/doctor/types.js";
import type { RunRow, Status } from "../../questions/status/types.js";
import { CAVEATS, component, INTEGER, STRING, TIME } from "./common.js";

export const SEVERITY = z.enum(["error", "warning"]);

export const PROBLEM = component<ProblemRow>(
  "Problem",
  "What could not be read (an error), or limits answers (a warning).",
)(
  z.object({
    location: STRING,
    version: INTEGER.nullable(),
    code: STRING,
    message: STRING,
    severity: SEVERITY,
    table_id: INTEGER.nullable(),
    table_name: STRING.nullable(),
    file: STRING.nullable(),
    acknowledged_at: TIME.nullable(),
    acknowledged_by: STRING.nullable(),
    note: STRING.nullable(),
  }),
);

const RUN = component<RunRow>(
  "CrawlRun",
  "One run of the crawler.",
)(
  z.object({
    run_id: INTEGER,
    started_at: TIME,
    finished_at: TIME.nullable(),
    roots: z.array(STRING),
    status: z.enum(["completed", "partial", "running", "interrupted", "died"]),
    tables: INTEGER,
    new_tables: INTEGER,
    new_commits: INTEGER,
    new_edges: INTEGER,
    errors: INTEGER,
    warnings: INTEGER,
    mode: z.enum(["once", "watch", "table"]),
    shard: STRING.nullable(),
    published_at: TIME,
    checked_at: TIME.nullable(),
  }),
);

export const STATUS = component<Status>(
  "Status",
  "How fresh and how complete the registry is.",
)(
  z.object({
    checked_at: TIME.nullable().describe("Every table has been looked at since then."),
    age_seconds: INTEGER.nullable(),
    stale: z.boolean().nullable().describe("Null where no `max_age` was given."),
    tables: INTEGER,
    commits: INTEGER,
    edges: INTEGER,
    errors: INTEGER.describe("Those that are not acknowledged."),
    warnings: INTEGER.describe("Those that are not acknowledged."),
    acknowledged: INTEGER,
    size_bytes: INTEGER,
    roots: z.array(z.object({ root: STRING, checked_at: TIME.nullable() })),
    last_run: RUN.nullable(),
    storage_calls: z.array(
      z.object({
        run_id: INTEGER,
        storage: z.enum(["disk", "s3"]),
        call_type: STRING,
        status: STRING,
        calls: INTEGER,
        retries: INTEGER,
        total_ms: z.number(),
        bytes: INTEGER,
      }),
    ),
    caveats: CAVEATS,
  }),
);

const COUNTS = {
  commits: INTEGER,
  with_user: INTEGER,
  with_source: INTEGER,
  with_exact_version: INTEGER,
  with_columns: INTEGER,
};

interface DiagnosisPage extends Diagnosis {
  readonly by_writer_total: number;
  readonly by_table_total: number;
  readonly expiring_total: number;
  readonly names_total: number;
  readonly next_offset: number | null;
}

export const DIAGNOSIS = component<DiagnosisPage>(
  "Diagnosis",
  "How much of the history is explained, and what would help most. Four lists are cut by the same `limit` and `offset`.",
)(
  z.object({
    total: component<Coverage>("Coverage", "Counts of commits that changed data.")(z.object(COUNTS)),
    by_writer: z.array(z.object({ writer: STRING.nullable(), ...COUNTS })),
    by_table: z.array(z.object({ table_id: INTEGER, table_name: STRING, ...COUNTS })),
    crawl_interval_seconds: z.number(),
    expiring: z.array(z.object({ table_id: INTEGER, table_name: STRING, retention: STRING, crawl_by: TIME })),
    names: z.array(
      z.object({
        name: STRING,
        kind: z.enum(["ambiguous", "near-miss", "external"]),
        commits: INTEGER,
        candidates: z.array(z.object({ table_name: STRING, location: STRING })),
      }),
    ),
    advice: z.array(z.object({ action: STRING, commits: INTEGER, tables: z.array(STRING), snippet: STRING })),
    by_writer_total: INTEGER,
    by_table_total: INTEGER,
    expiring_total: INTEGER,
    names_total: INTEGER,
    next_offset: INTEGER.nullable().describe("The `offset` of the next page. Null once all four lists have ended."),
    caveats: CAVEATS,
  }),
);
