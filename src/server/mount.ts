/** Serves declared routes, within limits on their time and number. */
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { Context, Hono } from "hono";
import pLimit from "p-limit";
import { facadesFor } from "../api/served.js";
import { DeltaLineageError } from "../model/errors.js";
import { counted } from "../model/words.js";
import type { Environment, ServerOptions } from "./context.js";
import { CLIENT_LEFT, refuse, serverBusy } from "./failures.js";
import { inParameterWords, parametersOf, readBody, readQuery } from "./parameters.js";
import type { Route } from "./route.js";

export const DEFAULT_QUERY_TIMEOUT = 30;
const MOST_RUNNING = 64;
const MOST_WAITING = 192;
/** Below this, packing takes longer than it saves on most networks. */
const PACKED_FROM = 128 * 1024;

const pack = promisify(gzip);

export function mountRoutes(
  app: Hono<Environment>,
  routes: readonly Route[],
  { place, changes, queryTimeout = DEFAULT_QUERY_TIMEOUT }: ServerOptions,
): void {
  const admit = pLimit(MOST_RUNNING);
  for (const route of routes) {
    const parameters = parametersOf(route);
    app.on(route.body ? "POST" : "GET", route.path, async (c) => {
      const query = readQuery(route, parameters, c.req.queries());
      const body = route.body && readBody(route.body, await c.req.text());
      if (admit.pendingCount >= MOST_WAITING)
        return serverBusy(c, `The server has ${MOST_RUNNING + MOST_WAITING} questions to answer already.`);

      const { signal, ended, release } = watch(c, queryTimeout);
      // A question keeps its place until it has really stopped.
      const work = admit(async () => {
        signal.throwIfAborted();
        return route.run({ ...facadesFor(place, signal, changes), query, body, caller: c.var.caller });
      });
      try {
        // A write cannot be called back, so its caller hears how it ended.
        return await answer(c, await (route.body ? work : Promise.race([work, ended])));
      } catch (error) {
        if (signal.aborted) return c.env.outgoing.destroyed ? c.body(null, CLIENT_LEFT) : tooSlow(c, queryTimeout);
        if (!(error instanceof DeltaLineageError)) throw error;
        throw new DeltaLineageError(error.code, error.message, inParameterWords(error.hint, parameters), error);
      } finally {
        release();
      }
    });
  }
}

/** Ends a question when its time is up, or its client has gone. */
function watch({ env }: Context<Environment>, seconds: number) {
  const controller = new AbortController();
  let end = (): void => {};
  const ended = new Promise<never>((_, reject) => {
    end = () => {
      controller.abort();
      reject(controller.signal.reason as Error);
    };
  });
  ended.catch(() => {});
  const timer = setTimeout(end, Math.min(seconds * 1000, 2 ** 31 - 1));
  env.outgoing.once("close", end);
  const release = (): void => {
    clearTimeout(timer);
    env.outgoing.off("close", end);
  };
  return { signal: controller.signal, ended, release };
}

async function answer(c: Context, result: unknown): Promise<Response> {
  const text = JSON.stringify(result);
  const headers = { "Content-Type": "application/json" };
  if (
    text.length < PACKED_FROM ||
    !/\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))/.test(c.req.header("Accept-Encoding") ?? "")
  )
    return c.body(text, 200, headers);
  const packed = new Uint8Array(await pack(text, { level: 1, chunkSize: 1 << 18 }));
  return c.body(packed, 200, { ...headers, "Content-Encoding": "gzip", Vary: "Accept-Encoding" });
}

function tooSlow(c: Context, seconds: number): Response {
  const cause = `The question was stopped after the limit of ${counted(seconds, "second")}.`;
  const fix = "Ask for less, such as a lower depth or a shorter period, or raise server.query_timeout.";
  return refuse(c, 504, "query-timeout", cause, fix);
}
