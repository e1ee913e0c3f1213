import { Hono } from "hono";
import { mountAccess, needsSignIn } from "./access.js";
import type { Environment, ServerOptions } from "./context.js";
import { mountEvents } from "./events.js";
import { failureHandler, noRoute } from "./failures.js";
import { LARGEST_BODY, limitBody, mountGuards } from "./guards.js";
import { measureRequests, mountMonitoring } from "./monitoring.js";
import { mountRoutes } from "./mount.js";
import { mountDocument } from "./openapi.js";
import { mountPage } from "./page.js";
import { BROWSING_ROUTES } from "./routes/browsing.js";
import { CHANGE_ROUTES } from "./routes/changes.js";
import { GRAPH_ROUTES } from "./routes/graph.js";
import { INCIDENT_ROUTES } from "./routes/incidents.js";
import { QUESTION_ROUTES } from "./routes/questions.js";

const ROUTES = [...QUESTION_ROUTES, ...BROWSING_ROUTES, ...GRAPH_ROUTES, ...INCIDENT_ROUTES, ...CHANGE_ROUTES];

export async function createApp(
  options: ServerOptions,
): Promise<{ app: Hono<Environment>; close: () => Promise<void> }> {
  const app = new Hono<Environment>();
  const metrics = measureRequests(app);
  mountGuards(app, options, needsSignIn(options));
  // The page's own files hold no data, and are needed to sign in.
  mountPage(app);
  await mountAccess(app, options);
  // These routes limit their own bodies, as they come.
  const close = await mountEvents(app, metrics, options, needsSignIn(options));
  app.use(limitBody(LARGEST_BODY));
  mountMonitoring(app, metrics, options);
  mountDocument(app, ROUTES, needsSignIn(options));
  mountRoutes(app, ROUTES, options);
  app.notFound((c) => noRoute(c, app.routes));
  app.onError(failureHandler(options.log, needsSignIn(options)));
  return { app, close };
}
