/** Every failure is answered as `{ error: { code, message, hint } }`. */
import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { DeltaLineageError, type ErrorCode, messageOf } from "../model/errors.js";
import type { Failure } from "../model/serving.js";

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

export function answerFailure(c: Context, error: unknown, log: (message: string) => void): Response {
  const status = error instanceof DeltaLineageError ? STATUS[error.code] : undefined;
  if (status === undefined) log(`error: ${c.req.method} ${c.req.path}: ${messageOf(error)}`);
  return error instanceof DeltaLineageError
    ? refuse(c, status ?? 500, error.code, error.message, error.hint)
    : refuse(c, 500, "unexpected", "The server failed to answer.", "Its log has the cause.");
}
