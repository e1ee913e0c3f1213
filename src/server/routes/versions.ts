import { z } from "zod";
import type { StoredFileRow } from "../../data/types.js";
import { BATCH_ID } from "../../questions/batch/options.js";
import { TWO_VERSIONS } from "../../questions/diff/options.js";
import type { FileRow } from "../../questions/files/types.js";
import { HISTORY_FILTER } from "../../questions/history/options.js";
import { TABLE, VERSION_CHOICE } from "../../core/options.js";
import { asPage } from "../paging.js";
import { PAGING, parameters, type Route, route, TEXT, WHOLE } from "../route.js";

const ONE_VERSION = parameters({ table: TABLE, ...VERSION_CHOICE });

export const VERSION_ROUTES: readonly Route[] = [
  route({
    path: "/api/v1/tables",
    summary: "The tables",
    query: z.strictObject({
      q: z.string().max(2000).optional().describe("A part of the name or location, in any letter case."),
      sort: z.enum(["name", "newest"]).default("name").describe("By name, or the newest commit first."),
      ...PAGING,
    }),
    response: "TablePage",
    run: async ({ explorer, query }) => asPage(await explorer.tables(query, query), query),
  }),
  route({
    path: "/api/v1/history",
    summary: "The commits of one table or of the whole lake, newest first",
    query: z.strictObject({ ...parameters(HISTORY_FILTER), ...PAGING }),
    response: "CommitPage",
    run: async ({ explorer, query }) => asPage(await explorer.history(query, query), query),
  }),
  route({
    path: "/api/v1/who",
    summary: "Who made a version, how, and from what",
    query: z.strictObject(ONE_VERSION),
    response: "Audit",
    run: ({ registry, query: { table, ...choice } }) => registry.who(table, choice),
  }),
  route({
    path: "/api/v1/files",
    summary: "The data files of a version",
    query: z.strictObject({ ...ONE_VERSION, ...PAGING }),
    response: "FilePage",
    async run({ registry, query }) {
      const { table, version, at, limit, offset } = query;
      const rows: FileRow[] = [];
      let total = 0;
      // A table may have millions, so only the page is kept.
      const onRows = (files: StoredFileRow[]): void => {
        for (const { gone: _, ...file } of files) if (total++ >= offset && rows.length < limit) rows.push(file);
      };
      const { caveats } = await registry.storedFiles(table, { version, at, offline: true, onRows });
      return asPage({ rows, total, caveats }, query);
    },
  }),
  route({
    path: "/api/v1/diff",
    summary: "What changed between two versions",
    query: z.strictObject({
      ...parameters(TWO_VERSIONS),
      limit: PAGING.limit.describe("How many files to give in each of the two lists."),
      offset: PAGING.offset,
    }),
    response: "Diff",
    async run({ registry, query: { table, from, to, limit, offset } }) {
      const diff = await registry.diff(table, from, to);
      const { files_added: added, files_removed: removed } = diff;
      const end = offset + limit;
      return {
        ...diff,
        files_added: added?.slice(offset, end) ?? null,
        files_removed: removed?.slice(offset, end) ?? null,
        files_added_total: added?.length ?? null,
        files_removed_total: removed?.length ?? null,
        next_offset: end < Math.max(added?.length ?? 0, removed?.length ?? 0) ? end : null,
      };
    },
  }),
  route({
    path: "/api/v1/batch",
    summary: "One run's loads, events and API calls, and the versions that it wrote",
    query: z.strictObject(parameters({ id: BATCH_ID })),
    response: "Batch",
    run: ({ registry, query }) => registry.batch(query.id),
  }),
  route({
    path: "/page/versions",
    summary: "Which versions of a table are known, and whether the last is its newest",
    query: z.strictObject({ table: TEXT }),
    run: ({ explorer, query }) => explorer.knownVersions(query.table),
  }),
  route({
    path: "/page/column",
    summary: "A column's range and nulls by version",
    query: z.strictObject({
      table: TEXT,
      column: TEXT,
      version: WHOLE.optional(),
      first: WHOLE.optional(),
      last: WHOLE.optional(),
    }),
    run: ({ explorer, query }) => explorer.columnSeries(query),
  }),
];
