import type { Hono } from "hono";
import { editionOf } from "../api/edition.js";
import type { Session } from "../model/serving.js";
import type { Environment, ServerOptions } from "./context.js";

export function mountAccess(app: Hono<Environment>, { place }: ServerOptions): void {
  app.use((c, next) => {
    c.set("caller", { name: null, can_write: true, via: "loopback" });
    return next();
  });
  app.get("/page/session", async (c) => c.json({ ...c.var.caller, edition: await editionOf(place) } satisfies Session));
}
