/** The OpenAPI document, made from the routes as they are declared. */
import { readFileSync } from "node:fs";
import type { Hono } from "hono";
import { z } from "zod";
import type { Environment } from "./context.js";
import { parametersOf } from "./parameters.js";
import type { Route } from "./route.js";

const PATH = "/api/v1/openapi.json";

const FAILURES = {
  400: ["BadRequest", "A parameter or the body is wrong, or a name is ambiguous."],
  401: ["SignInNeeded", "The server has sign-in, and the request has no known token."],
  403: ["Forbidden", "The Host or Origin is not this server's, or the caller may only read, or only post events."],
  404: ["NotFound", "The registry has no such table, column, version or change request."],
  409: ["Refused", "The step is out of order, is not the caller's to take, or rests on an impact that has grown."],
  413: ["TooLarge", "The body is over the limit."],
  503: ["Unavailable", "There is no registry yet, it cannot be used for now, or the server is flooded."],
  504: ["TimedOut", "The question ran past the time limit."],
  default: ["Failed", "Any other failure."],
} as const;
type FailureStatus = keyof typeof FAILURES;

export function mountDocument(app: Hono<Environment>, routes: readonly Route[], needsToken: boolean): void {
  let document: object | undefined;
  app.get(PATH, (c) => c.json((document ??= documentOf(routes, needsToken))));
}

function documentOf(routes: readonly Route[], needsToken: boolean): object {
  const json = (schema: object): object => ({ "application/json": { schema } });
  const named = (name: string): object => ({ $ref: `#/components/schemas/${name}` });
  const responses = (content: object, ...statuses: FailureStatus[]): object => ({
    200: { description: "The answer.", content },
    ...Object.fromEntries(
      [401 as const, 403 as const, ...statuses, "default" as const].map((status) => [
        status,
        { $ref: `#/components/responses/${FAILURES[status][0]}` },
      ]),
    ),
  });
  const paths: Record<string, Record<string, object>> = {};
  const add = (method: "get" | "post", path: string, summary: string, operation: object): void => {
    const words = path.replace(/^\/api\/v1|\.json$/g, "");
    const operationId = method + words.replace(/\W+(\w)/g, (_, letter: string) => letter.toUpperCase());
    (paths[path] ??= {})[method] = { operationId, summary, ...operation };
  };

  for (const route of routes.filter(({ path }) => path.startsWith("/api/v1/"))) {
    if (!route.response) throw new Error(`${route.path} has no response schema`);
    add(route.body ? "post" : "get", route.path, route.summary, {
      parameters: [...parametersOf(route)].map(([name, parameter]) => {
        const { description, ...schema } = parameter.schema;
        return { name, in: "query", required: parameter.required, description, schema };
      }),
      requestBody: route.body && { required: true, content: json(jsonSchemaOf(route.body)) },
      responses: responses(
        json(named(route.response)),
        400,
        404,
        ...(route.mayConflict ? [409 as const] : []),
        503,
        route.body ? 413 : 504,
      ),
    });
  }
  const event = named("OpenLineageEvent");
  const receiving = (body: object, answer: string): object => ({
    description: "The answer comes once the events are durable. The body may have `Content-Encoding: gzip`.",
    requestBody: { required: true, content: json(body) },
    responses: responses(json(named(answer)), 400, 413, 503),
  });
  add("post", "/api/v1/lineage", "Take one OpenLineage event", receiving(event, "Accepted"));
  add(
    "post",
    "/api/v1/lineage/batch",
    "Take several OpenLineage events",
    receiving({ type: "array", items: event }, "BatchAnswer"),
  );
  add("get", PATH, "This document", {
    responses: responses(json(jsonSchemaOf(z.looseObject({ openapi: z.string() })))),
  });
  add("get", "/healthz", "Whether the server runs", {
    security: [],
    responses: responses(json(jsonSchemaOf(z.object({ status: z.literal("ok") })))),
  });
  add("get", "/metrics", "Metrics for Prometheus", {
    responses: responses({ "text/plain": { schema: { type: "string" } } }),
  });

  const failures = Object.values(FAILURES).map(
    ([name, description]) => [name, { description, content: json(named("Failure")) }] as const,
  );
  return {
    openapi: "3.1.0",
    info: {
      title: "delta-lineage",
      version: "1",
      description:
        "Versions and lineage of Delta Lake tables. Times are in UTC. Null means unknown unless a field says otherwise, and `caveats` say what an answer could not see. Fields may be added.",
    },
    // Relative to this document, so that it holds behind a proxy's prefix too.
    servers: [{ url: "../.." }],
    security: needsToken ? [{ token: [] }] : [{}, { token: [] }],
    paths,
    components: {
      schemas: JSON.parse(readFileSync(new URL("../components.json", import.meta.url), "utf8")) as unknown,
      responses: Object.fromEntries(failures),
      securitySchemes: { token: { type: "http", scheme: "bearer", description: "One of the configured tokens." } },
    },
  };
}

function jsonSchemaOf(schema: z.ZodType): object {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, {
    io: "input",
    // zod bounds every integer by JavaScript's own limits, which say nothing to a client.
    override({ jsonSchema }) {
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return rest;
}
