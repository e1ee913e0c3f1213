/** What every request passes, and every answer carries. */
import type { Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import type { Environment, ServerOptions } from "./context.js";

const SELF = ["'self'"];
const NONE = ["'none'"];

export function mountGuards(app: Hono<Environment>, _options: ServerOptions): void {
  app.use(
    secureHeaders({
      contentSecurityPolicy: {
        defaultSrc: NONE,
        scriptSrc: SELF,
        styleSrc: SELF,
        imgSrc: SELF,
        connectSrc: SELF,
        baseUri: NONE,
        formAction: NONE,
        frameAncestors: NONE,
      },
      strictTransportSecurity: false,
    }),
  );
}
