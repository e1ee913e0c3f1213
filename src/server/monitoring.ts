import type { Hono } from "hono";
import type { Environment, ServerOptions } from "./context.js";

export function mountMonitoring(app: Hono<Environment>, _options: ServerOptions): void {
  app.get("/healthz", (c) => c.json({ status: "ok" }));
}
