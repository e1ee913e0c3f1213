import {
  CHANGE_STATES,
  type ChangeDraft,
  type ChangeFilter,
  type StepOptions,
  type UnapprovedOptions,
} from "./types.js";
import { PLANNED_CHANGE } from "../questions/impact/options.js";
import { BOOLEAN, choices, NUMBER, type Shape, STRING, TABLE, timeOption } from "../core/options.js";

/** Keys that only the server has a use for, so that no hint offers them. */
const INTERNAL = { internal: true };

export const STEP_OPTIONS = {
  as: STRING.optional(),
  reason: STRING.optional(),
  signedIn: BOOLEAN.optional().meta(INTERNAL),
  steps: NUMBER.optional().meta(INTERNAL),
  notify: BOOLEAN.optional().meta(INTERNAL),
} satisfies Shape<StepOptions>;

export const CHANGE_DRAFT = {
  change: PLANNED_CHANGE.change,
  description: STRING,
  column: STRING.optional(),
  newName: STRING.optional(),
  type: STRING.optional(),
  as: STEP_OPTIONS.as,
  signedIn: STEP_OPTIONS.signedIn,
  key: STRING.optional().meta(INTERNAL),
  // Programs pass the route's body as a draft. Its table is ignored, since the first argument names that.
  table: STRING.optional().meta(INTERNAL),
} satisfies Shape<ChangeDraft & { table?: string }>;

export const CHANGE_FILTER = {
  table: TABLE.optional(),
  states: choices(CHANGE_STATES).optional().describe("Only those in this state."),
} satisfies Shape<ChangeFilter>;

export const UNAPPROVED_OPTIONS = {
  table: TABLE.optional(),
  since: timeOption("Only those made or first seen from this time on"),
  limit: NUMBER.optional(),
  offset: NUMBER.optional().meta(INTERNAL),
} satisfies Shape<UnapprovedOptions>;
