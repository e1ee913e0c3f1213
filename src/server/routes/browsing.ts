import { z } from "zod";
import { type Route, route, TEXT } from "../route.js";
import { DESCRIPTION } from "../schemas/browsing.js";

export const BROWSING_ROUTES: readonly Route[] = [
  route({
    path: "/api/v1/table",
    summary: "What a table or other object is, with its columns at a version",
    query: z.strictObject({ table: TEXT, version: TEXT.optional(), at: TEXT.optional() }),
    response: DESCRIPTION,
    run: ({ registry, query: { table, ...choice } }) => registry.describe(table, choice),
  }),
];
