/** The built page, from memory. Only the files that the build wrote have a route. */
import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { closest, distance } from "fastest-levenshtein";
import type { Context, Handler, Hono } from "hono";
import { html } from "hono/html";
import { getMimeType } from "hono/utils/mime";
import { shortened, visible } from "../core/visible.js";
import type { Environment } from "./context.js";
import { PAGES } from "./types.js";

const FOLDER = new URL("../../dist/web/", import.meta.url);

export function mountPage(app: Hono<Environment>): void {
  const index = fileHandler("index.html", "no-cache");
  for (const page of PAGES) app.get(`/${page}`, index);
  // An asset's name holds a hash of its content.
  const assets = readdirSync(new URL("assets", FOLDER)).map((name) => `assets/${name}`);
  for (const name of assets) app.get(`/${name}`, fileHandler(name, "max-age=31536000, immutable"));
  // Ahead of the sign-in, which would answer a mistyped address in JSON too.
  app.use(async (c, next) =>
    isBrowsing(c) && !app.routes.some(({ path }) => path === c.req.path) ? noPage(c, assets) : next(),
  );
}

function isBrowsing({ req }: Context): boolean {
  // Java's own client asks for HTML too, but only a browser asks for XHTML.
  const wanted = /^\/(?:api|page)\//.test(req.path) ? "application/xhtml+xml" : "text/html";
  return req.method === "GET" && (req.header("Accept") ?? "").includes(wanted);
}

/** It has no script, since the explorer finds the server by relative addresses, and those fail from a deeper path. */
function noPage(c: Context, assets: readonly string[]): Response | Promise<Response> {
  const { pathname, search } = new URL(c.req.url);
  const parts = pathname.split("/").slice(1);
  const home = "../".repeat(parts.length - 1) || "./";
  const typed = (parts.find(Boolean) ?? "").toLowerCase().slice(0, 30);
  const near = closest(typed, PAGES.filter(Boolean));
  const styles = assets.filter((name) => name.endsWith(".css"));
  const page = html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>No such page · delta-lineage</title>
    <link rel="icon" href="${home}${assets.find((name) => name.startsWith("assets/logo"))}" />
    ${styles.map((name) => html`<link rel="stylesheet" href="${home}${name}" />`)}
  </head>
  <body>
    <main class="card lone">
      <h1>There is no such page</h1>
      <p class="muted">Nothing is at <code>${visible(shortened(c.req.path, 120))}</code>. The address may be mistyped or cut short.</p>
      <div class="row">
        <a class="button primary" href="${home}">Go to the home page</a>
        ${distance(typed, near) <= 2 && html`<a class="button" href="${home}${near}${search}">Open /${near}</a>`}
      </div>
    </main>
  </body>
</html>`;
  return c.html(page, 404);
}

function fileHandler(name: string, caching: string): Handler<Environment> {
  const plain = new Uint8Array(readFileSync(new URL(name, FOLDER)));
  const packed = new Uint8Array(gzipSync(plain));
  const headers = {
    "Content-Type": getMimeType(name) ?? "text/plain",
    "Cache-Control": caching,
    Vary: "Accept-Encoding",
  };
  return (c) =>
    /\bgzip\b/.test(c.req.header("Accept-Encoding") ?? "")
      ? c.body(packed, 200, { ...headers, "Content-Encoding": "gzip" })
      : c.body(plain, 200, headers);
}
