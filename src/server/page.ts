/** The built page, from memory. Only the files that the build wrote have a route. */
import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import type { Handler, Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import type { Environment } from "./context.js";
import { PAGES } from "./types.js";

const FOLDER = new URL("../../dist/web/", import.meta.url);

export function mountPage(app: Hono<Environment>): void {
  const index = fileHandler("index.html", "no-cache");
  for (const page of PAGES) app.get(`/${page}`, index);
  // An asset's name holds a hash of its content.
  for (const name of readdirSync(new URL("assets", FOLDER)))
    app.get(`/assets/${name}`, fileHandler(`assets/${name}`, "max-age=31536000, immutable"));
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
