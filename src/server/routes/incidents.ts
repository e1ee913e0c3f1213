import { z } from "zod";
import { groupBy } from "../../core/collections.js";
import type { Suspect } from "../../questions/blame/types.js";
import { IMPACT_OPTIONS, PLANNED_CHANGE } from "../../questions/impact/options.js";
import { INSIGHT_KINDS } from "../../questions/insights/types.js";
import { TAG } from "../../questions/labels/options.js";
import type { SpreadPage, TagInUse } from "../../questions/labels/types.js";
import { SPREAD_WAYS } from "../../questions/labels/types.js";
import type { PlanPage, SuspectPage } from "../../questions/overview/types.js";
import { TAINT_OPTIONS, TAINT_ORIGIN } from "../../questions/taint/options.js";
import type { TaintOptions, TaintOrigin } from "../../questions/taint/types.js";
import { doubtsOf } from "../../questions/taint/words.js";
import { pageOf, pageOfLists, placedPageOf } from "../paging.js";
import { PAGING, parameters, repeated, route, type Route, TEXT, TURNING, WHOLE } from "../route.js";

const MOST_LANES = 50;
const OPTIONAL = TEXT.optional();

const INCIDENT = z.strictObject({
  ...parameters({ ...TAINT_ORIGIN, column: TAINT_OPTIONS.column, fixed_in: TAINT_OPTIONS.fixedIn }),
  ...PAGING,
});
const CHANGE = z.strictObject(parameters({ ...PLANNED_CHANGE, ...IMPACT_OPTIONS }));
const SPREAD = z.strictObject({ ...parameters({ tag: TAG }), ...PAGING });

function incidentOf({ table, run, job, column, fixed_in }: z.output<typeof INCIDENT>): [TaintOrigin, TaintOptions] {
  return [
    { table, run, job },
    { column, fixedIn: fixed_in },
  ];
}

export const INCIDENT_ROUTES: readonly Route[] = [
  route({
    path: "/api/v1/taint",
    summary: "Which versions of which tables hold a bad write's data, and how to repair them",
    query: INCIDENT,
    response: "TaintPage",
    async run({ explorer, query }) {
      const taint = await explorer.taint(...incidentOf(query));
      const page = pageOf(taint, query);
      const lists = pageOfLists(taint, ["reached", "plan"], query);
      return { ...lists, ...page, next_offset: page.next_offset ?? lists.next_offset };
    },
  }),
  route({
    path: "/api/v1/impact",
    summary: "Who a change to a table would hit",
    query: CHANGE.extend(PAGING),
    response: "ImpactPage",
    async run({ explorer, query }) {
      const impact = await explorer.impact(query.table, query.change, query.column);
      return { ...impact, ...pageOf(impact, query) };
    },
  }),
  route({
    path: "/api/v1/spread",
    summary: "Every column that a tagged one flows into, and how",
    query: SPREAD,
    response: "SpreadRowPage",
    run: async ({ explorer, query }) => pageOf(await explorer.spread(query.tag), query),
  }),
  route({
    path: "/api/v1/insights",
    summary: "Key tables, unread ones, duplicate pipelines, stale tables and load trends",
    query: z.strictObject({ insight: z.enum(INSIGHT_KINDS).optional().describe("Only this kind."), ...PAGING }),
    response: "InsightPage",
    async run({ explorer, query }) {
      const { rows, caveats } = await explorer.insights();
      return pageOf({ rows: rows.filter((row) => row.insight === (query.insight ?? row.insight)), caveats }, query);
    },
  }),
  route({
    path: "/page/lanes",
    summary: "A taint's tables on one time axis",
    query: INCIDENT.extend({ ...TURNING, limit: WHOLE.min(1).max(MOST_LANES), find: OPTIONAL }),
    run: ({ explorer, query }) => explorer.lanes(...incidentOf(query), query),
  }),
  route({
    path: "/page/suspects",
    summary:
      "What changed in a table or column and upstream of it; with `own_up_to`, only in the table up to that version",
    query: z.strictObject({
      subject: TEXT,
      column: OPTIONAL,
      since: OPTIONAL,
      own_up_to: WHOLE.optional(),
      ...TURNING,
    }),
    async run({ explorer, query }): Promise<SuspectPage> {
      const { subject, column, since, own_up_to: last } = query;
      const { rows, caveats, unchecked } = await explorer.blame(subject, { column, since });
      const isOdd = (row: Suspect): number => Number(row.finding === "values");
      // A chart takes only the first page, and other findings must not crowd out those about values.
      const own = rows
        .filter((row) => row.distance === 0 && row.version <= (last ?? -1))
        .sort((a, b) => isOdd(b) - isOdd(a));
      const wanted = { rows: last === undefined ? rows : own, caveats };
      return { ...placedPageOf(wanted, (row) => `${row.table_id}.${row.version}.${row.finding}`, query), unchecked };
    },
  }),
  route({
    path: "/page/incident",
    summary: "Which values of an incident cannot be used, and why",
    query: z.strictObject({
      table: OPTIONAL,
      version: OPTIONAL,
      to: OPTIONAL,
      run: OPTIONAL,
      job: OPTIONAL,
      column: OPTIONAL,
      fixed_in: repeated(TEXT),
    }),
    run: ({ explorer, query }) => explorer.checkIncident(query),
  }),
  route({
    path: "/page/plan",
    summary: "A repair plan's steps, and what the whole plan costs",
    query: INCIDENT.extend(TURNING),
    async run({ explorer, query }): Promise<PlanPage> {
      const { rows, plan, caveats } = await explorer.taint(...incidentOf(query));
      const page = placedPageOf({ rows: plan, caveats }, (step) => String(step.table_id), query);
      const doubts = doubtsOf(rows);
      const restores = plan.filter((step) => step.method === "restore");
      return {
        ...page,
        rows: page.rows.map((step) => ({ ...step, doubt: doubts.get(step.table_id) ?? null })),
        undone: restores.reduce((sum, step) => sum + step.undoes.length, 0),
        reviving: restores.filter((step) => step.revives.length > 0).length,
        warned: plan.filter((step) => step.warnings.length > 0).length,
      };
    },
  }),
  route({
    path: "/page/runs",
    summary: "A taint's runs of affected versions",
    query: INCIDENT.extend(TURNING),
    run: async ({ explorer, query }) =>
      placedPageOf(await explorer.taint(...incidentOf(query)), (row) => `${row.table_id}.${row.from_version}`, query),
  }),
  route({
    path: "/page/reached",
    summary: "The objects with no versions that a taint reached",
    query: INCIDENT.extend(TURNING),
    async run({ explorer, query }) {
      const { reached } = await explorer.taint(...incidentOf(query));
      return placedPageOf({ rows: reached, caveats: [] }, (row) => `${row.type}:${row.name}`, query);
    },
  }),
  route({
    path: "/page/insights",
    summary: "The insights of one kind",
    query: z.strictObject({ insight: z.enum(INSIGHT_KINDS), ...TURNING }),
    async run({ explorer, query }) {
      const { rows, caveats } = await explorer.insights();
      const wanted = { rows: rows.filter((row) => row.insight === query.insight), caveats };
      return placedPageOf(wanted, (row) => String(row.table_id), query);
    },
  }),
  route({
    path: "/page/impact",
    summary: "A whole impact report",
    query: CHANGE,
    run: ({ explorer, query }) => explorer.impact(query.table, query.change, query.column),
  }),
  route({
    path: "/page/tags",
    summary: "The tags in use, the most used first",
    query: z.strictObject({}),
    async run({ registry }): Promise<TagInUse[]> {
      const groups = groupBy((await registry.tags()).rows, (row) => row.value.toLowerCase());
      return [...groups]
        .map(([key, rows]) => ({ tag: rows[0]?.value ?? key, uses: rows.length }))
        .sort((a, b) => b.uses - a.uses);
    },
  }),
  route({
    path: "/page/spread",
    summary: "A tag's spread by one way or all, and how many columns each way has",
    query: SPREAD.extend({ how: z.enum(SPREAD_WAYS).optional(), ...TURNING }),
    async run({ explorer, query }): Promise<SpreadPage> {
      const { rows, caveats } = await explorer.spread(query.tag);
      const ways = groupBy(rows, (row) => row.how);
      return {
        ...placedPageOf(
          { rows: query.how ? (ways.get(query.how) ?? []) : rows, caveats },
          (row) => `${row.table_id ?? row.table_name}.${row.column_name}`,
          query,
        ),
        ways: Object.fromEntries([...ways].map(([how, { length }]) => [how, length])),
      };
    },
  }),
];
