/** Serves declared routes. */
import type { Context, Hono } from "hono";
import type { z } from "zod";
import { openExplorer } from "../api/explorer.js";
import { partsOf } from "../api/parts.js";
import { readerOf } from "../api/reading.js";
import { openRegistry } from "../api/registry.js";
import { DeltaLineageError } from "../model/errors.js";
import type { Environment, ServerOptions } from "./context.js";
import type { Route } from "./route.js";

export function mountRoutes(
  app: Hono<Environment>,
  routes: readonly Route[],
  { place, queryTimeout = 30 }: ServerOptions,
): void {
  for (const route of routes) {
    app.on(route.body ? "POST" : "GET", route.path, async (c) => {
      const signal = AbortSignal.timeout(queryTimeout * 1000);
      const result = await route.run({
        registry: openRegistry(place.file, { ...place, signal }),
        explorer: openExplorer(place, signal),
        parts: partsOf(readerOf(place, signal)),
        query: checked(route.query, parametersOf(c)),
        body: route.body && checked(route.body, await c.req.json()),
        caller: c.var.caller,
      });
      return c.json(result);
    });
  }
}

function parametersOf(c: Context): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(c.req.queries()).map(([name, all]) => [name, all.length > 1 ? all : all[0]]),
  );
}

function checked<Value>(schema: z.ZodType<Value>, input: unknown): Value {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  const [issue] = error.issues;
  throw new DeltaLineageError(
    "usage",
    `${issue?.path.join(".")}: ${issue?.message}.`,
    "/api/v1/openapi.json describes each route.",
  );
}
