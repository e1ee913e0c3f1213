/** Who has signed in with a token. The cookie holds a random key and never the token, so signing out ends it for good. */
import { hash, randomBytes } from "node:crypto";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { Token } from "./types.js";

const SECONDS = 12 * 3600;
const MOST_FOR_A_TOKEN = 1000;
/** A browser shares one host's cookies among the servers at its ports and path prefixes. */
const COOKIE = `delta-lineage-${randomBytes(4).toString("hex")}`;

export class SignIns {
  private readonly byKey = new Map<string, { token: Token; until: number }>();

  start(c: Context, token: Token): void {
    this.byKey.delete(keyOf(c));
    const own = [...this.byKey].filter(([, each]) => each.token === token);
    for (const [key] of own.slice(0, 1 - MOST_FOR_A_TOKEN)) this.byKey.delete(key);
    const key = randomBytes(32).toString("base64url");
    this.byKey.set(hash("sha256", key), { token, until: Date.now() + SECONDS * 1000 });
    // TLS ends at a proxy, so only the browser can say that it is in use.
    const secure = c.req.header("Origin")?.startsWith("https:") ?? false;
    setCookie(c, COOKIE, key, { httpOnly: true, sameSite: "Strict", secure, maxAge: SECONDS });
  }

  tokenOf(c: Context): Token | undefined {
    const found = this.byKey.get(keyOf(c));
    return found && found.until > Date.now() ? found.token : undefined;
  }

  end(c: Context): void {
    this.byKey.delete(keyOf(c));
    deleteCookie(c, COOKIE);
  }
}

const keyOf = (c: Context): string => hash("sha256", getCookie(c, COOKIE) ?? "");
