import { z } from "zod";
import { OBJECT_TYPES } from "../../core/object-types.js";
import type { Hop } from "../../questions/trace/types.js";
import { asPage, pageOf } from "../paging.js";
import { DEPTH, MAX_DEPTH, PAGING, repeated, route, type Route, SWITCH, TEXT, timeParameter } from "../route.js";
import { pageSchema } from "../schemas/common.js";
import { ALIAS, HOP, LABEL, SUSPECT, WALK_PAGE } from "../schemas/lineage.js";

const SUBJECT = TEXT.describe("`TABLE`, `TABLE@v2`, `TABLE.column`, or an object such as `report:Sales`.");
const WALK = {
  subject: SUBJECT,
  column: TEXT.optional().describe("For a name that could be either a table or a column."),
  depth: DEPTH.default(5).describe("How many steps to follow."),
};
const VIEW = {
  at: timeParameter("The graph as it stood at this time"),
  direct_only: SWITCH.optional().describe("Follow a column only where its value flows, not where it filters or joins."),
};

function tracing(name: string, summary: string, ...directions: Hop["direction"][]): Route {
  return route({
    path: `/api/v1/${name}`,
    summary,
    query: z.strictObject({
      ...WALK,
      ...VIEW,
      type: repeated(z.enum(OBJECT_TYPES))
        .optional()
        .describe("Only the steps that reach this type. It may be repeated."),
      ...PAGING,
    }),
    response: WALK_PAGE,
    async run({ parts, query }) {
      const { subject, column, depth, at, direct_only: directOnly } = query;
      const types = query.type?.length ? query.type : undefined;
      const hops = await parts.hops(subject, directions, { column, depth, at, directOnly, types }, query);
      // The depth has a limit here.
      const advice = depth < MAX_DEPTH ? "raise the depth" : "ask again from the farthest steps";
      const caveats = hops.caveats.map((caveat) => caveat.replace("raise the depth, or give all", advice));
      return asPage({ ...hops, caveats }, query);
    },
  });
}

function labels(name: "tags" | "owners", summary: string): Route {
  return route({
    path: `/api/v1/${name}`,
    summary,
    query: z.strictObject({
      subject: TEXT.optional().describe("A table, column or other object. The default is all."),
      ...PAGING,
    }),
    response: pageSchema(LABEL),
    run: async ({ registry, query }) => pageOf(await registry[name](query.subject), query),
  });
}

export const LINEAGE_ROUTES: readonly Route[] = [
  tracing("upstream", "What a table, version or column was made from", "upstream"),
  tracing("downstream", "What was made from a table, version or column", "downstream"),
  tracing("lineage", "Upstream, then downstream", "upstream", "downstream"),
  route({
    path: "/api/v1/path",
    summary: "Every step on any way from one subject to another",
    query: z.strictObject({ from: SUBJECT, to: SUBJECT, ...VIEW, ...PAGING }),
    response: pageSchema(HOP),
    run: async ({ registry, query }) =>
      pageOf(await registry.path(query.from, query.to, { at: query.at, directOnly: query.direct_only }), query),
  }),
  route({
    path: "/api/v1/blame",
    summary: "What changed upstream, nearest and most unusual first",
    query: z.strictObject({
      ...WALK,
      since: timeParameter("From this time on, and by default from a week before the table's newest commit"),
      ...PAGING,
    }),
    response: pageSchema(SUSPECT),
    run: async ({ registry, query }) => pageOf(await registry.blame(query.subject, query), query),
  }),
  labels("tags", "The tags of tables and columns"),
  labels("owners", "The owners of tables and other objects"),
  route({
    path: "/api/v1/aliases",
    summary: "Other names for tables and locations",
    query: z.strictObject(PAGING),
    response: pageSchema(ALIAS),
    run: async ({ registry, query }) => pageOf(await registry.aliases(), query),
  }),
];
