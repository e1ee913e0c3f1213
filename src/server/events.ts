import type { Hono } from "hono";
import type { Environment, ServerOptions } from "./context.js";

/** Returns what to call when the server stops. */
export function mountEvents(_app: Hono<Environment>, _options: ServerOptions): () => Promise<void> {
  return async () => {};
}
