import { z } from "zod";
import { BLAME_OPTIONS } from "../../questions/blame/options.js";
import { BLAME_DEPTH } from "../../questions/blame/types.js";
import { LABELLED } from "../../questions/labels/options.js";
import { PATH_OPTIONS, SUBJECT, TRACE_OPTIONS } from "../../questions/trace/options.js";
import { DEFAULT_DEPTH, type Hop } from "../../questions/trace/types.js";
import { asPage, pageOf } from "../paging.js";
import { DEPTH, MAX_DEPTH, PAGING, parameters, route, type Route } from "../route.js";

const VIEW = parameters({ at: PATH_OPTIONS.at, direct_only: PATH_OPTIONS.directOnly });

function tracing(name: string, summary: string, ...directions: Hop["direction"][]): Route {
  return route({
    path: `/api/v1/${name}`,
    summary,
    query: z.strictObject({
      ...parameters({ subject: SUBJECT, column: TRACE_OPTIONS.column }),
      depth: DEPTH.default(DEFAULT_DEPTH).describe("How many steps to follow."),
      ...VIEW,
      ...parameters({ type: TRACE_OPTIONS.types, ranges: TRACE_OPTIONS.ranges }),
      ...PAGING,
    }),
    response: "WalkPage",
    async run({ explorer, query }) {
      const { subject, column, depth, at, direct_only: directOnly, ranges } = query;
      const types = query.type?.length ? query.type : undefined;
      const hops = await explorer.hops(subject, directions, { column, depth, at, directOnly, types, ranges }, query);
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
    query: z.strictObject({ ...parameters({ subject: LABELLED }), ...PAGING }),
    response: "LabelPage",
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
    query: z.strictObject({ ...parameters({ from: SUBJECT, to: SUBJECT }), ...VIEW, ...PAGING }),
    response: "HopPage",
    run: async ({ registry, query }) =>
      pageOf(await registry.path(query.from, query.to, { at: query.at, directOnly: query.direct_only }), query),
  }),
  route({
    path: "/api/v1/blame",
    summary: "What changed upstream, likely causes first",
    query: z.strictObject({
      ...parameters({ subject: SUBJECT, ...BLAME_OPTIONS }),
      depth: DEPTH.optional().describe(`How many steps to follow. The default is ${BLAME_DEPTH}.`),
      ...PAGING,
    }),
    response: "SuspectPage",
    run: async ({ registry, query }) => pageOf(await registry.blame(query.subject, query), query),
  }),
  labels("tags", "The tags of tables and columns"),
  labels("owners", "The owners of tables and other objects"),
  route({
    path: "/api/v1/aliases",
    summary: "Other names for tables and locations",
    query: z.strictObject(PAGING),
    response: "AliasPage",
    run: async ({ registry, query }) => pageOf(await registry.aliases(), query),
  }),
];
