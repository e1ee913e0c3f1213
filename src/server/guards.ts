/** What every request passes, and every answer carries. */
import { isIP } from "node:net";
import { hostname } from "node:os";
import type { Context, Hono, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { grouped } from "../core/words.js";
import type { Environment, ServerOptions } from "./context.js";
import { refuse } from "./failures.js";

export const LARGEST_BODY = 10 * 2 ** 20;

const HEADERS = Object.entries({
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "Cache-Control": "no-store",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
});

/** Takes an address, or a URL's host name. */
export function isLoopback(host: string): boolean {
  return /^(?:localhost\.?|(?:::ffff:)?127(?:\.\d+){3}|::1|\[::1\])$/i.test(host);
}

export function mountGuards(
  app: Hono<Environment>,
  { host = "", allowedHosts = [] }: ServerOptions,
  hasSignIn: boolean,
): void {
  const names = new Set([...allowedHosts, host, hostname()].map((name) => name.toLowerCase()));
  // Another site can point a name of its own at this server (DNS rebinding). It cannot do that with an address.
  const isOwn = (name: string): boolean =>
    isLoopback(name) || (hasSignIn && (names.has(name) || isIP(name.replace(/^\[|\]$/g, "")) !== 0));

  app.use(async (c, next) => {
    // On Node's own response they reach every answer, whoever makes it, and a handler's own win.
    for (const [name, value] of HEADERS) c.env.outgoing.setHeader(name, value);
    // Probes come by a service's name or by none, and the answer holds nothing.
    if (c.req.path === "/healthz") return next();
    const asked = urlOf(`http://${c.req.header("Host") ?? ""}`);
    if (!asked || !isOwn(asked.hostname)) {
      const fix = hasSignIn
        ? "Add it to server.allowed_hosts."
        : "Use localhost, or configure sign-in and server.allowed_hosts.";
      return refuse(c, 403, "wrong-host", `This server does not go by the name "${asked?.hostname ?? ""}".`, fix);
    }
    if (isFromElsewhere(c, asked, allowedHosts)) {
      const fix =
        "Open the explorer itself. If a proxy changes the Host header, add the public name to server.allowed_hosts.";
      return refuse(c, 403, "wrong-origin", "This request comes from another site's page.", fix);
    }
    return next();
  });
}

function isFromElsewhere(c: Context, asked: URL, allowedHosts: readonly string[]): boolean {
  const origin = c.req.header("Origin");
  // A link from a chat is welcome. An image or a script that asks a question is not.
  const isEmbedded = /^(?:cross|same)-site$/.test(c.req.header("Sec-Fetch-Site") ?? "");
  if (isEmbedded && (c.req.method !== "GET" || c.req.header("Sec-Fetch-Dest") !== "document")) return true;
  if (origin === undefined) return false;
  const from = urlOf(origin);
  if (!from) return true;
  // A proxy may drop the port, or put another name in the Host header.
  const isProxied = allowedHosts.includes(from.hostname) && (asked.port === "" || asked.hostname !== from.hostname);
  return from.host !== asked.host && !isProxied;
}

function urlOf(text: string): URL | null {
  const url = URL.canParse(text) ? new URL(text) : null;
  return url?.username === "" && url.pathname === "/" ? url : null;
}

export function tooLarge(c: Context, maxSize: number): Response {
  const cause = `The request is over the limit of ${grouped(maxSize)} bytes.`;
  return refuse(c, 413, "too-large", cause, "Send less at once.");
}

export function limitBody(maxSize: number): MiddlewareHandler {
  const limit = bodyLimit({ maxSize, onError: (c) => tooLarge(c, maxSize) });
  return (c, next) => (c.req.method === "GET" ? next() : limit(c, next));
}
