import { z } from "zod";
import { SIDES } from "../../questions/scene/types.js";
import { pageOf } from "../paging.js";
import { PAGING, type Route, repeated, route, SWITCH, TEXT, WHOLE } from "../route.js";

/** Nodes' keys, with dots between them. */
const KEYS = z
  .string()
  .max(4000)
  .default("")
  .transform((text) => text.split(".").filter(Boolean));

const SCENE = z.object({
  subject: TEXT,
  version: TEXT.optional(),
  follow: SWITCH.optional(),
  column: TEXT.optional(),
  of: TEXT.optional(),
  direct: SWITCH.optional(),
  upstream: KEYS,
  downstream: KEYS,
  open: KEYS,
  pin: KEYS,
});

export const GRAPH_ROUTES: readonly Route[] = [
  route({
    path: "/page/graph",
    summary: "The nodes and edges to draw",
    query: SCENE,
    run: ({ explorer, query }) => explorer.scene(query),
  }),
  route({
    path: "/page/graph/svg",
    summary: "The same nodes and edges as a picture",
    query: SCENE.extend({ find: repeated(TEXT) }),
    run: async ({ explorer, query }) => ({ svg: await explorer.sceneSvg(query, query.find) }),
  }),
  route({
    path: "/page/graph/neighbours",
    summary: "All the sources or readers of a node",
    query: SCENE.extend({ node: TEXT, side: z.enum(SIDES), filter: TEXT.optional(), ...PAGING }),
    run: async ({ explorer, query }) => pageOf(await explorer.neighbours(query, query), query),
  }),
  route({
    path: "/page/graph/edge",
    summary: "The writes that made an edge",
    query: SCENE.extend({
      subject: TEXT.optional(),
      source: TEXT,
      source_id: WHOLE.optional(),
      target: TEXT,
      target_id: WHOLE.optional(),
      at: TEXT.optional(),
      write: TEXT.optional(),
      limit: PAGING.limit,
      offset: WHOLE.optional(),
    }),
    run: ({ explorer, query: { subject, ...query } }) =>
      explorer.edgeStory({
        ...query,
        source: query.source_id ?? query.source,
        target: query.target_id ?? query.target,
        along: subject === undefined ? undefined : { ...query, subject },
      }),
  }),
  route({
    path: "/page/graph/versions",
    summary: "The versions at which the graph can be drawn",
    query: z.object({ subject: TEXT, version: TEXT.optional() }),
    run: ({ explorer, query }) => explorer.versionStrip(query.subject, query.version),
  }),
];
