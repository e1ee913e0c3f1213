/** Every failure is answered as `{ error: { code, message, hint } }`. */
import type { Context } from "hono";
import type { RouterRoute } from "hono/types";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { unique } from "../model/collections.js";
import { DeltaLineageError, type ErrorCode, messageOf } from "../model/errors.js";
import type { Failure } from "../model/serving.js";
import { oneOf } from "../model/words.js";

const STATUS: Partial<Record<ErrorCode, ContentfulStatusCode>> = {
  usage: 400,
  "bad-input": 400,
  "ambiguous-table": 400,
  "not-found": 404,
  "unknown-table": 404,
  "unknown-column": 404,
  "unknown-version": 404,
  "unknown-state": 404,
  "no-registry": 503,
  "registry-busy": 503,
};

export function refuse(
  c: Context,
  status: ContentfulStatusCode,
  code: string,
  message: string,
  hint: string,
): Response {
  return c.json({ error: { code, message, hint } } satisfies Failure, status);
}

export function noRoute(c: Context, routes: readonly RouterRoute[]): Response {
  const { method, path } = c.req;
  const allowed = unique(
    routes.filter((route) => route.path === path && route.method !== "ALL").map((route) => route.method),
  );
  if (allowed.length === 0)
    return refuse(c, 404, "no-route", `There is no route ${path}.`, "/api/v1/openapi.json lists the routes.");
  c.header("Allow", allowed.flatMap((each) => (each === "GET" ? [each, "HEAD"] : each)).join(", "));
  return refuse(c, 405, "wrong-method", `${path} does not take ${method}.`, `Use ${oneOf(allowed)}.`);
}

export function answerFailure(c: Context, error: unknown, log: (message: string) => void): Response {
  if (error instanceof DeltaLineageError && error.code === "registry-busy") c.header("Retry-After", "5");
  const status = error instanceof DeltaLineageError ? STATUS[error.code] : undefined;
  if (status === undefined) log(`error: ${c.req.method} ${c.req.path}: ${messageOf(error)}`);
  return error instanceof DeltaLineageError
    ? refuse(c, status ?? 500, error.code, error.message, error.hint)
    : refuse(c, 500, "unexpected", "The server failed to answer.", "Its log has the cause.");
}
