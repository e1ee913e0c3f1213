import { z } from "zod";
import {
  CHANGE_EVENTS,
  CHANGE_STATES,
  type ChangeEventRow,
  type ChangeMessageRow,
  type ChangeRequest,
  type ChangeRequestRow,
  type RemainingReader,
  type UnapprovedChange,
} from "../../changes/types.js";
import { IMPACT_LEVELS } from "../../questions/impact/types.js";
import { CAVEATS, CERTAINTY, component, INTEGER, OBJECT_TYPE, STRING, TIME, USER_SOURCE } from "./common.js";
import { CHANGE_KIND, IMPACT } from "./incidents.js";

export const CHANGE_STATE = z.enum(CHANGE_STATES);
const [EVENT, LEVEL] = [z.enum(CHANGE_EVENTS), z.enum(IMPACT_LEVELS)];

const REQUEST_FIELDS = {
  id: STRING,
  state: CHANGE_STATE,
  table_id: INTEGER,
  table_name: STRING,
  change: CHANGE_KIND,
  column_name: STRING.nullable(),
  new_name: STRING.nullable(),
  data_type: STRING.nullable(),
  description: STRING,
  requested_by: STRING,
  requested_at: TIME,
  level: LEVEL.nullable().describe("Of the newest analysis."),
  affected: INTEGER.nullable(),
  approved_by: STRING.nullable(),
  approved_at: TIME.nullable(),
  version: INTEGER.nullable().describe("The version that made the change."),
  updated_at: TIME,
  reason: STRING.nullable().describe("Of the step that gave it its state."),
};

export const CHANGE_REQUEST_ROW = component<ChangeRequestRow>(
  "ChangeRequestRow",
  "A change request in its present state.",
)(z.object(REQUEST_FIELDS));

const CHANGE_EVENT = component<ChangeEventRow>(
  "ChangeEventRow",
  "One step.",
)(
  z.object({
    request_id: STRING,
    sequence: INTEGER,
    event: EVENT,
    state: CHANGE_STATE,
    actor: STRING.nullable(),
    actor_source: z.enum(["claimed", "system", "sign-in", "crawl"]),
    occurred_at: TIME,
    reason: STRING.nullable(),
    level: LEVEL.nullable(),
    version: INTEGER.nullable(),
    ddl: STRING.nullable(),
    output: STRING.nullable().describe("The end of what the executor wrote."),
  }),
);

const MESSAGE = component<ChangeMessageRow>(
  "ChangeMessageRow",
  "A message for a webhook.",
)(
  z.object({
    request_id: STRING,
    event: EVENT,
    webhook: STRING,
    owners: z.array(STRING),
    queued_at: TIME,
    attempts: INTEGER,
    delivered_at: TIME.nullable(),
    error: STRING.nullable(),
  }),
);

const READER = component<RemainingReader>(
  "RemainingReader",
  "What used the removed column or table, and has not been seen to do without it.",
)(
  z.object({
    type: OBJECT_TYPE,
    name: STRING,
    table_id: INTEGER.nullable(),
    job_id: STRING.nullable(),
    refers: z.enum(["yes", "possibly"]),
    evidence: STRING,
    certainty: CERTAINTY,
    owner: STRING.nullable(),
  }),
);

export const CHANGE_REQUEST = component<ChangeRequest>(
  "ChangeRequest",
  "A change request with its report and history.",
)(
  z.object({
    ...REQUEST_FIELDS,
    ddl: STRING.nullable(),
    report: IMPACT.nullable(),
    remaining_readers: z.array(READER).nullable(),
    events: z.array(CHANGE_EVENT),
    messages: z.array(MESSAGE),
    caveats: CAVEATS,
  }),
);

export const UNAPPROVED_CHANGE = component<UnapprovedChange>(
  "UnapprovedChange",
  "A breaking change that matches no approved request.",
)(
  z.object({
    table_id: INTEGER,
    table_name: STRING,
    version: INTEGER.nullable(),
    committed_at: TIME.nullable(),
    user_name: STRING.nullable(),
    user_source: USER_SOURCE.nullable(),
    job_id: STRING.nullable(),
    change: CHANGE_KIND,
    column_name: STRING.nullable(),
    detail: STRING,
    level: LEVEL.describe("By the lineage as it stood just before."),
    affected: INTEGER,
    owners: z.array(STRING),
  }),
);
