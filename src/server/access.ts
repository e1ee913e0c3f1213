/** Finds out who is calling, and lets on only those who may. */
import type { Context, Hono } from "hono";
import { z } from "zod";
import { editionOf } from "../api/served.js";
import type { Environment, ServerOptions } from "./context.js";
import { EVENT_PATHS } from "./events.js";
import { refuse } from "./failures.js";
import { limitBody } from "./guards.js";
import { SignIns } from "./sign-ins.js";
import { proxyCallers } from "./sign-on-proxy.js";
import { loadTokens } from "./tokens.js";
import type { Caller, ServerSettings, Session, Token } from "./types.js";

const SIGN_IN = z.object({ token: z.string().trim() });

/** Once either is configured it holds on loopback too, where a proxy may pass on anyone's requests. */
export function needsSignIn({ tokens = [], proxy }: ServerSettings): boolean {
  return tokens.length > 0 || proxy !== undefined;
}

export async function mountAccess(app: Hono<Environment>, options: ServerOptions): Promise<void> {
  const { tokens = [], proxy, address, log } = options;
  const [findToken, fromProxy, signIns] = [await loadTokens(tokens), proxy && proxyCallers(proxy), new SignIns()];
  const holderOf = (token: Token | undefined, via: Caller["via"]): Caller | undefined =>
    token && { name: token.name, can_write: !token.readOnly, via };
  const bearerToken = (c: Context): Token | undefined => {
    const bearer = bearerOf(c);
    return bearer === undefined ? undefined : findToken(bearer);
  };
  const callerOf = (c: Context<Environment>): Caller | undefined => {
    if (!needsSignIn(options)) return { name: null, can_write: true, via: "loopback" };
    // A proxy may pass on a bearer token of its own, so an unknown one refuses nobody.
    return holderOf(bearerToken(c), "token") ?? fromProxy?.(c.env.incoming) ?? holderOf(signIns.tokenOf(c), "cookie");
  };

  // Ahead of every route that has data, so that one added later is closed to a job too.
  app.use(async (c, next) => {
    const { method, path } = c.req;
    const isAllowed = path === "/healthz" || (method === "POST" && Object.values(EVENT_PATHS).includes(path));
    const token = isAllowed ? undefined : bearerToken(c);
    return token?.eventsOnly ? eventsOnly(c, token) : next();
  });
  app.get("/page/session", async (c) => {
    const caller = callerOf(c);
    const session: Session = caller
      ? { caller, edition: await editionOf(address) }
      : { caller: null, takes_tokens: tokens.length > 0 };
    return c.json(session);
  });
  app.post("/page/sign-in", limitBody(1 << 14), async (c) => {
    const { data } = SIGN_IN.safeParse(await c.req.json().catch(() => null));
    const token = data && findToken(data.token);
    const from = c.env.incoming.socket.remoteAddress;
    if (token?.eventsOnly) {
      log(`A sign-in from ${from} was refused: the token of ${token.name} is for events only.`, "warning");
      return eventsOnly(c, token);
    }
    if (token) log(`${token.name} signed in from ${from}.`);
    else log(`A sign-in failed from ${from}.`, "warning");
    if (!token) return unknownCaller(c, "That token is not known.", "Ask whoever runs this server for yours.");
    signIns.start(c, token);
    return c.json({});
  });
  app.post("/page/sign-out", (c) => {
    signIns.end(c);
    return c.json({});
  });

  app.use(async (c, next) => {
    if (c.req.path === "/healthz") return next();
    const caller = callerOf(c);
    if (!caller) {
      const cause = !c.req.header("Authorization")
        ? "This server needs a sign-in."
        : bearerOf(c) === undefined
          ? "The Authorization header holds no bearer token."
          : "That token is not known.";
      const fix =
        tokens.length > 0
          ? "Send `Authorization: Bearer TOKEN`, with a configured token."
          : "Go through its sign-on proxy.";
      return unknownCaller(c, cause, fix);
    }
    if (!caller.can_write && c.req.method !== "GET" && c.req.method !== "HEAD") {
      const fix =
        caller.via === "proxy" ? "Have the name added to server.proxy.writers." : "Use a token that is not read-only.";
      return refuse(c, 403, "read-only", `${caller.name} may only read.`, fix);
    }
    c.set("caller", caller);
    return next();
  });
}

function bearerOf(c: Context): string | undefined {
  return /^bearer +(.+)$/i.exec(c.req.header("Authorization") ?? "")?.[1];
}

function eventsOnly(c: Context, { name }: Token): Response {
  const cause = `The token of ${name} may only post OpenLineage events, to ${EVENT_PATHS.one} or ${EVENT_PATHS.batch}.`;
  return refuse(c, 403, "events-only", cause, "For anything else, use a token without events_only.");
}

function unknownCaller(c: Context, cause: string, fix: string): Response {
  c.header("WWW-Authenticate", 'Bearer realm="delta-lineage"');
  return refuse(c, 401, "sign-in-needed", cause, fix);
}
