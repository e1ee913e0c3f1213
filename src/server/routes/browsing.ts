import { z } from "zod";
import type { ProblemRow } from "../../core/answers.js";
import { DESCRIBED } from "../../questions/describe/options.js";
import { DIRECTORY_ORDERS, DIRECTORY_PARTS, PROBLEM_PARTS, type ShortDiff } from "../../questions/overview/types.js";
import { SEARCH_OPTIONS, SEARCH_TEXT } from "../../questions/search/options.js";
import { placedPageOf } from "../paging.js";
import { PAGING, parameters, type Route, route, SWITCH, TEXT, TURNING, WHOLE } from "../route.js";

const FILES_SHOWN = 50;
const DEEPEST_MATCH = 10_000;
const OPTIONAL = TEXT.optional();
/** Spaces alone filter nothing. */
const TYPED = TEXT.transform((text) => (text.trim() ? text : undefined)).optional();

const IS_IN: Record<(typeof PROBLEM_PARTS)[number], (problem: ProblemRow) => boolean> = {
  losses: (problem) => problem.is_loss && problem.acknowledged_at === null,
  rewritten: (problem) => problem.code === "log-rewritten",
  errors: (problem) => problem.severity === "error" && problem.acknowledged_at === null,
  acknowledged: (problem) => problem.acknowledged_at !== null,
};

export const BROWSING_ROUTES: readonly Route[] = [
  route({
    path: "/api/v1/table",
    summary: "What a table or other object is, with its columns at a version",
    query: z.strictObject(parameters(DESCRIBED)),
    response: "Description",
    run: ({ registry, query: { table, ...choice } }) => registry.describe(table, choice),
  }),
  route({
    path: "/api/v1/search",
    summary: "The tables, other objects, columns, jobs, users and change requests that match, the best first",
    query: z.strictObject({
      ...parameters({ q: SEARCH_TEXT, kind: SEARCH_OPTIONS.kinds }),
      ...PAGING,
      offset: WHOLE.max(DEEPEST_MATCH).default(0).describe("How many rows to skip."),
    }),
    response: "SearchRowPage",
    run: async ({ registry, query: { q, kind, limit, offset } }) => {
      const end = offset + limit;
      const { rows, total, caveats } = await registry.search(q, { kinds: kind, limit: end });
      return {
        rows: rows.slice(offset),
        total,
        next_offset: end < total && end <= DEEPEST_MATCH ? end : null,
        caveats,
      };
    },
  }),
  route({
    path: "/page/tables",
    summary: "Tables and other objects, filtered and sorted",
    query: z.object({
      filter: OPTIONAL,
      show: z.enum(DIRECTORY_PARTS).optional(),
      sort: z.enum(DIRECTORY_ORDERS).default("name"),
      ...TURNING,
    }),
    run: async ({ explorer, query }) =>
      placedPageOf(await explorer.directory(query), (row) => String(row.table_id ?? row.table_name), query),
  }),
  route({
    path: "/page/problems",
    summary: "Problems, or one part of them",
    query: z.object({ show: z.enum(PROBLEM_PARTS).optional(), ...TURNING }),
    async run({ registry, query }) {
      const { rows, caveats } = await registry.problems();
      return placedPageOf(
        { rows: query.show ? rows.filter(IS_IN[query.show]) : rows, caveats },
        ({ code, table_id, location, version }) => [code, table_id ?? location, version].join("."),
        query,
      );
    },
  }),
  route({
    path: "/page/activity",
    summary: "The lake's commits, newest first",
    query: z.object({
      user: TYPED,
      job: TYPED,
      operation: TYPED,
      since: OPTIONAL,
      schema: SWITCH.optional(),
      per_table: SWITCH.optional(),
      ...TURNING,
    }),
    run: ({ explorer, query }) => explorer.activity(query),
  }),
  route({
    path: "/page/coverage",
    summary: "How much of the lake's history is explained",
    query: z.object({}),
    run: ({ explorer }) => explorer.coverage(),
  }),
  route({
    path: "/page/timeline",
    summary: "A table's commits and the gaps between them, newest first",
    query: z.object({
      table: TEXT,
      version: OPTIONAL,
      start: WHOLE.optional(),
      limit: PAGING.limit,
      offset: WHOLE.optional(),
    }),
    run: ({ explorer, query }) => explorer.timeline(query),
  }),
  route({
    path: "/page/schema-history",
    summary: "A table's schema changes, newest first",
    query: z.object({ table: TEXT, ...TURNING }),
    run: async ({ explorer, query }) =>
      placedPageOf(await explorer.schemaHistory(query.table), (row) => String(row.version), query),
  }),
  route({
    path: "/page/diff",
    summary: "The difference between two versions, with the first of its files",
    query: z.object({ table: TEXT, from: TEXT, to: TEXT }),
    run: async ({ registry, query: { table, from, to } }): Promise<ShortDiff> => {
      const { files_added, files_removed, ...diff } = await registry.diff(table, from, to);
      return {
        ...diff,
        files_added: files_added?.slice(0, FILES_SHOWN) ?? null,
        files_removed: files_removed?.slice(0, FILES_SHOWN) ?? null,
        added: files_added?.length ?? null,
        removed: files_removed?.length ?? null,
      };
    },
  }),
];
