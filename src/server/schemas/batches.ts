import { z } from "zod";
import type { Batch } from "../../questions/batch/types.js";
import { CAVEATS, component, INT64, INTEGER, STRING, TIME, USER_SOURCE } from "./common.js";

const OF_BATCH = z.object({
  batch_id: STRING,
  table_id: INTEGER.nullable(),
  table_name: STRING.nullable(),
  message: STRING.nullable(),
  origin: STRING,
});

const LOAD = OF_BATCH.extend({
  job_id: STRING.nullable(),
  domain: STRING.nullable(),
  entity: STRING.nullable(),
  started_at: TIME.nullable(),
  ended_at: TIME.nullable(),
  status: STRING.nullable(),
  rows_in: INT64.nullable(),
  rows_out: INT64.nullable(),
  from_version: INTEGER.nullable(),
  to_version: INTEGER.nullable(),
});

const EVENT = OF_BATCH.extend({
  job_id: STRING.nullable(),
  event: STRING.nullable(),
  occurred_at: TIME.nullable(),
  severity: STRING.nullable(),
});

const API_CALL = OF_BATCH.extend({
  endpoint: STRING.nullable(),
  method: STRING.nullable(),
  http_status: INTEGER.nullable(),
  retries: INTEGER.nullable(),
  duration_ms: z.number().nullable(),
  called_at: TIME.nullable(),
});

const VERSION = z.object({
  table_id: INTEGER,
  table_name: STRING,
  version: INTEGER,
  committed_at: TIME,
  operation: STRING.nullable(),
  user_name: STRING.nullable(),
  user_source: USER_SOURCE.nullable(),
  rows_added: INT64.nullable(),
});

export const BATCH = component<Batch>(
  "Batch",
  "What is known of one run. An empty list means that nothing tells.",
)(
  z.object({
    batch_id: STRING,
    loads: z.array(LOAD),
    events: z.array(EVENT),
    api_calls: z.array(API_CALL),
    versions: z.array(VERSION),
    caveats: CAVEATS,
  }),
);
