import { z } from "zod";
import { type Affected, CHANGE_KINDS, type Impact, IMPACT_LEVELS, type Risk } from "../../questions/impact/types.js";
import { type Insight, INSIGHT_KINDS } from "../../questions/insights/types.js";
import { SPREAD_WAYS, type SpreadRow } from "../../questions/labels/types.js";
import type { RepairStep, TaintPage, TaintReach, TaintRow } from "../../questions/taint/types.js";
import { CAVEATS, CERTAINTY, component, INTEGER, OBJECT_TYPE, PAGE_FIELDS, STRING } from "./common.js";

const TAINT_CERTAINTY = z.enum(["certain", "likely", "possible"]).meta({ id: "TaintCertainty" });
const OWNER = STRING.nullable().describe("Null where none is set.");
const PATH = z.array(STRING).describe("The tables or columns on the way, from where it starts.");

export const CHANGE_KIND = z.enum(CHANGE_KINDS);
export const SPREAD_WAY = z.enum(SPREAD_WAYS);
export const INSIGHT_KIND = z.enum(INSIGHT_KINDS);

const TAINT_ROW = component<TaintRow>(
  "TaintRow",
  "A run of versions that are affected equally surely.",
)(
  z.object({
    table_id: INTEGER,
    table_name: STRING,
    from_version: INTEGER,
    to_version: INTEGER.nullable().describe("Null while the newest version is affected."),
    certainty: TAINT_CERTAINTY,
    reason: STRING,
    owner: OWNER,
  }),
);

const TAINT_REACH = component<TaintReach>(
  "TaintReach",
  "A view, report or the like that the bad data got to.",
)(
  z.object({
    type: OBJECT_TYPE,
    name: STRING,
    table_id: INTEGER.nullable().describe("Set for a crawled table that a run wrote after its newest known commit."),
    certainty: TAINT_CERTAINTY,
    reason: STRING,
    owner: OWNER,
  }),
);

const REPAIR_STEP = component<RepairStep>(
  "RepairStep",
  "A table that is still affected, and how to repair it.",
)(
  z.object({
    table_id: INTEGER,
    table_name: STRING,
    owner: OWNER,
    last_clean_version: INTEGER.nullable().describe("Null where no known version is clean."),
    can_restore: z.enum(["yes", "no", "unknown"]),
    restore_note: STRING,
    jobs: z.array(STRING).describe("The jobs that wrote it since."),
    has_unnamed_writes: z.boolean(),
  }),
);

export const TAINT_PAGE = component<TaintPage>(
  "TaintPage",
  "Three lists, each cut by the same `limit` and `offset`.",
)(
  z.object({
    rows: z.array(TAINT_ROW),
    reached: z.array(TAINT_REACH),
    plan: z.array(REPAIR_STEP).describe("Sources before their readers."),
    ...PAGE_FIELDS,
    reached_total: INTEGER,
    plan_total: INTEGER,
    next_offset: INTEGER.nullable().describe("The `offset` of the next page. Null once all three lists have ended."),
  }),
);

const AFFECTED = component<Affected>(
  "Affected",
  "A table, job, report or the like that a change would hit.",
)(
  z.object({
    type: OBJECT_TYPE,
    name: STRING,
    table_id: INTEGER.nullable(),
    effect: z.enum(["breaks", "other-data", "possible"]).describe("`possible` where a step has no column lineage."),
    distance: INTEGER,
    path: PATH,
    evidence: STRING,
    certainty: CERTAINTY,
    owner: OWNER,
  }),
);

const RISK = component<Risk>(
  "Risk",
  "A reason for care, and what to do about it.",
)(
  z.object({
    kind: z.enum(["business", "system", "overall"]),
    level: z.literal("high"),
    reason: STRING,
    recommendation: STRING,
  }),
);

export const IMPACT = component<Impact>(
  "Impact",
  "Who a change to a table would hit.",
)(
  z.object({
    table_name: STRING,
    change: CHANGE_KIND,
    column: STRING.nullable(),
    level: z.enum(IMPACT_LEVELS),
    rows: z.array(AFFECTED),
    risks: z.array(RISK),
    caveats: CAVEATS,
  }),
);

export const IMPACT_PAGE = IMPACT.extend(PAGE_FIELDS).meta({
  id: "ImpactPage",
  description: "The level and the risks are of all the rows, whatever the page.",
});

export const SPREAD_ROW = component<SpreadRow>(
  "SpreadRow",
  "A column that a tagged one flows into.",
)(
  z.object({
    table_id: INTEGER.nullable(),
    table_name: STRING,
    type: OBJECT_TYPE,
    column_name: STRING.nullable(),
    how: SPREAD_WAY.describe(
      "The most revealing way that it gets there. `unknown` is a reader with no column lineage.",
    ),
    distance: INTEGER,
    path: PATH,
    evidence: STRING.nullable(),
    certainty: CERTAINTY.nullable(),
    owner: OWNER,
  }),
);

export const INSIGHT = component<Insight>(
  "Insight",
  "Something worth knowing about a table.",
)(z.object({ insight: INSIGHT_KIND, table_id: INTEGER, table_name: STRING, detail: STRING }));
