import { createHash } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { readConfiguration } from "../../src/config/configuration.js";
import { openRegistry } from "../../src/index.js";
import { loadTokens } from "../../src/server/tokens.js";
import { cli, FIXTURE_LAKE } from "../support/cli.js";
import { runEvent } from "../support/events.js";
import { startServer } from "../support/server.js";

const [WRITER, READER, HASHED] = ["writer-0123456789abcdef", "reader-0123456789abcdef", "hashed-0123456789abcdef"];
const JOB = "events-0123456789abcdef";
const folder = mkdtempSync(join(tmpdir(), "delta-lineage-test-"));
const db = join(folder, "lineage.duckdb");
let [open, guarded]: Awaited<ReturnType<typeof startServer>>[] = [];

function saved(name: string, text: string) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

/** Unlike fetch, this sends any Host, and can come from another loopback address. */
function send(server: { url: string }, path: string, headers = {}, { from = "127.0.0.1", body = [] as string[] } = {}) {
  return new Promise<{ status?: number; headers: any; body: any }>((resolve, reject) => {
    const options = { method: body.length > 0 ? "POST" : "GET", headers, localAddress: from, agent: false };
    const outgoing = request(server.url, { ...options, path: `/${path}` }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      resolve({
        status: response.statusCode,
        headers: response.headers,
        body: text.startsWith("{") ? JSON.parse(text) : text,
      });
    });
    for (const part of body) outgoing.write(part);
    outgoing.on("error", reject).end();
  });
}
const status = async (...args: Parameters<typeof send>) => (await send(...args)).status;
const bearer = (token: string) => ({ Authorization: `Bearer ${token}` });

beforeAll(async () => {
  await openRegistry(db).crawl(FIXTURE_LAKE);
  saved("reader.txt", `\uFEFF${READER}\r\n`);
  const config = saved(
    "guarded.yaml",
    `server:
  allowed_hosts: https://Lineage.example.com/
  tokens:
    - {name: spark, env: SPARK_TOKEN}
    - {name: nightly, sha256: ${createHash("sha256").update(JOB).digest("hex")}, events_only: true}
    - {name: viewer, file: reader.txt, read_only: true}
    - {name: steward, sha256: ${createHash("sha256").update(HASHED).digest("hex")}}
  proxy: {user_header: X-Forwarded-User, addresses: 127.0.8.0/24, writers: [Steward@example.com]}`,
  );
  [open, guarded] = await Promise.all([
    startServer(db),
    startServer(db, ["--config", config], { SPARK_TOKEN: WRITER }),
  ]);
});

afterAll(async () => {
  expect(await Promise.all([open.stop(), guarded.stop("SIGINT")])).toEqual([0, 0]);
  rmSync(folder, { recursive: true });
});

describe("with no sign-in", () => {
  test("it listens on 127.0.0.1 alone, and answers to loopback names alone", async () => {
    await expect(send({ url: open.url.replace("127.0.0.1", "127.0.0.2") }, "healthz")).rejects.toThrow("ECONNREFUSED");
    for (const Host of ["localhost:1", "[::1]", "127.0.0.1"])
      expect(await status(open, "api/v1/tables", { Host }), Host).toBe(200);
    for (const Host of ["rebound.example.com", "localhost.example.com", "127.0.0.1.example.com", "0.0.0.0"]) {
      for (const path of ["", "api/v1/tables"])
        expect((await send(open, path, { Host })).body.error.code, Host).toBe("wrong-host");
    }
  });

  test("another site's page can link to it, and do nothing else", async () => {
    for (const Origin of ["https://example.com", "null", "http://127.0.0.1:1"]) {
      expect(await status(open, "api/v1/tables", { Origin }), Origin).toBe(403);
      expect(await status(open, "api/v1/lineage", { Origin }, { body: ["{}"] }), Origin).toBe(403);
    }
    expect(await status(open, "api/v1/tables", { Origin: open.url.slice(0, -1) })).toBe(200);
    const from = (destination: string) => ({ "Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination });
    expect([await status(open, "graph", from("document")), await status(open, "api/v1/tables", from("image"))]).toEqual(
      [200, 403],
    );
  });

  test("every answer has the content security policy, and only the page's files may be cached", async () => {
    const [asset] = /assets\/[^"]+\.js/.exec((await send(open, "")).body) ?? [];
    const answers = await Promise.all([
      send(open, `${asset}`),
      send(open, "api/v1/tables"),
      send(open, "nothing"),
      send(open, "", { Host: "example.com" }),
    ]);
    for (const { headers } of answers)
      expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; (?!.*unsafe)/);
    expect(answers.map(({ headers }) => headers["cache-control"].endsWith("immutable"))).toEqual([
      true,
      false,
      false,
      false,
    ]);
  });

  test("there is no route to files or to SQL", async () => {
    for (const path of [
      "assets/../../../package.json",
      "assets/..%2f..%2findex.js",
      "lineage.duckdb",
      "api/v1/sql?query=FROM+tables",
    ])
      expect(await status(open, path), path).toBe(404);
  });

  test("a large body is refused, whether or not it gives its length", async () => {
    expect(await status(open, "api/v1/lineage", { "Content-Length": 11 << 20 }, { body: ["{"] })).toBe(413);
    expect(await status(open, "page/sign-in", {}, { body: Array(20).fill(" ".repeat(1000)) })).toBe(413);
  });
});

describe("with sign-in", () => {
  test("only the page's files and the health check need none", async () => {
    for (const path of ["", "taint", "healthz"]) expect(await status(guarded, path), path).toBe(200);
    for (const path of ["api/v1/tables", "metrics", "page/anything", "healthz/../metrics"])
      expect(await status(guarded, path), path).toBe(401);
    expect((await send(guarded, "page/session")).body).toEqual({ caller: null, takes_tokens: true });
  });

  test("a token gives its name and its rights, wherever it is kept", async () => {
    const callers = [WRITER, READER, HASHED].map(
      async (token) => (await send(guarded, "page/session", bearer(token))).body.caller,
    );
    expect((await Promise.all(callers)).map(({ name, can_write }) => [name, can_write])).toEqual([
      ["spark", true],
      ["viewer", false],
      ["steward", true],
    ]);
    for (const token of [WRITER.slice(0, -1), `${WRITER}0`, "", createHash("sha256").update(HASHED).digest("hex")])
      expect(await status(guarded, "api/v1/tables", bearer(token)), token).toBe(401);
    expect(await status(guarded, "api/v1/tables", bearer(READER))).toBe(200);
    expect((await send(guarded, "api/v1/lineage", bearer(READER), { body: ["{}"] })).body.error.code).toBe("read-only");
  });

  test("a job's token posts events, and is refused by every other route", async () => {
    const event = JSON.stringify(runEvent("nightly"));
    expect(await status(guarded, "api/v1/lineage", bearer(JOB), { body: [event] })).toBe(200);
    expect(await status(guarded, "api/v1/lineage/batch", bearer(JOB), { body: [`[${event}]`] })).toBe(200);
    expect(await status(guarded, "healthz", bearer(JOB))).toBe(200);

    const { paths } = (await send(guarded, "api/v1/openapi.json", bearer(READER))).body;
    const routes = Object.entries<object>(paths)
      .filter(([path]) => !/^\/(?:healthz|api\/v1\/lineage)/.test(path))
      .flatMap(([path, methods]) => Object.keys(methods).map((method) => `${method} ${path}`));
    expect(routes).toContain("post /api/v1/changes/approve");
    for (const route of [...routes, "get /api/v1/lineage", "get /page/session", "get /page/tables"]) {
      const [method, path = ""] = route.split(" /");
      const answer = await send(guarded, path, bearer(JOB), { body: method === "post" ? ["{}"] : [] });
      expect([answer.status, answer.body.error.code], route).toEqual([403, "events-only"]);
    }
    const signIn = await send(guarded, "page/sign-in", {}, { body: [JSON.stringify({ token: JOB })] });
    expect([signIn.status, signIn.headers["set-cookie"]]).toEqual([403, undefined]);
    expect(signIn.body.error.message).toContain("nightly may only post OpenLineage events");
  });

  test("a browser's mistyped path gets a page that leads home, and a program's keeps its JSON", async () => {
    const browser = { Accept: "text/html,application/xhtml+xml,*/*;q=0.8" };
    for (const [path, home] of [
      ["tabels", "./"],
      ["tables/", "../"],
      ["api/v1/tabels", "../../"],
    ] as const) {
      const answer = await send(guarded, path, browser);
      expect([answer.status, answer.body]).toEqual([404, expect.stringContaining(`href="${home}">Go to the home`)]);
    }
    const { body } = await send(guarded, "%3Cscript%3E%E2%80%AE", browser);
    expect(body).toContain("&lt;script&gt;\\u202e");
    expect(await status(guarded, "api/v1/tables", browser)).toBe(401);
    for (const [path, Accept] of [
      ["tabels", "*/*"],
      ["api/v1/tabels", "text/html, image/gif, */*; q=.2"],
    ] as const)
      expect((await send(guarded, path, { ...bearer(READER), Accept })).body.error.code).toBe("no-route");
  });

  test("a sign-in's cookie is not the token, and is worthless after signing out", async () => {
    const signIn = (token: string, headers = {}) =>
      send(guarded, "page/sign-in", headers, { body: [JSON.stringify({ token })] });
    expect((await signIn("wrong")).status).toBe(401);
    const [cookie] = (await signIn(` ${READER}\n`, { Origin: "https://lineage.example.com" })).headers["set-cookie"];
    expect(cookie).toMatch(/HttpOnly; Secure; SameSite=Strict/);
    expect(cookie + guarded.output.stderr).not.toContain(READER);
    const headers = { Cookie: cookie.split(";")[0] };
    expect(await status(guarded, "api/v1/tables", headers)).toBe(200);
    await send(guarded, "page/sign-out", headers, { body: ["{}"] });
    expect(await status(guarded, "api/v1/tables", headers)).toBe(401);
  });

  test("the user header counts only from the proxy, and only alone", async () => {
    const caller = async (name: string | string[], from = "127.0.8.3") =>
      (await send(guarded, "page/session", { "X-Forwarded-User": name, ...bearer("the-proxy's-own") }, { from })).body
        .caller;
    expect(await caller("steward@example.com")).toEqual({ name: "steward@example.com", can_write: true, via: "proxy" });
    expect(await caller(Buffer.from("équipe").toString("latin1"))).toMatchObject({ name: "équipe", can_write: false });
    expect([await caller("steward@example.com", "127.0.0.1"), await caller(["a", "b"]), await caller("")]).toEqual([
      null,
      null,
      null,
    ]);
  });

  test("it answers to its configured names and to addresses", async () => {
    const hosts = ["lineage.example.com", "10.1.2.3:7410", "other.example.com"];
    expect(await Promise.all(hosts.map((Host) => status(guarded, "", { Host })))).toEqual([200, 200, 403]);
    const neighbour = {
      Host: "lineage.example.com:7410",
      Origin: "http://lineage.example.com:8888",
      ...bearer(READER),
    };
    expect(await status(guarded, "api/v1/tables", neighbour)).toBe(403);
  });
});

test("a probe needs no known name, or any, and nothing else is let through with it", async () => {
  expect(await status(guarded, "healthz", { Host: "lineage.data.svc" })).toBe(200);
  const withNoHost = async (path: string) => {
    const socket = connect(Number(new URL(open.url).port), "127.0.0.1");
    socket.write(`GET ${path} HTTP/1.0\r\n\r\n`);
    return Buffer.concat(await socket.toArray())
      .toString()
      .split(" ")[1];
  };
  expect([await withNoHost("/healthz"), await withNoHost("/api/v1/tables")]).toEqual(["200", "403"]);
});

test("a right token that is sent in a wrong way is not called unknown", async () => {
  for (const Authorization of [READER, `Token ${READER}`, `Basic ${btoa(`viewer:${READER}`)}`, "Bearer"]) {
    const { status, body } = await send(guarded, "api/v1/tables", { Authorization });
    expect([status, body.error.message]).toEqual([401, "The Authorization header holds no bearer token."]);
  }
});

test("two servers behind one name do not share a cookie", async () => {
  const other = await startServer(db, ["--config", join(folder, "guarded.yaml")], { SPARK_TOKEN: WRITER });
  onTestFinished(() => other.stop());
  const cookieAt = async (server: { url: string }) => {
    const body = [JSON.stringify({ token: READER })];
    const { headers } = await send(server, "page/sign-in", { Host: "lineage.example.com" }, { body });
    return headers["set-cookie"][0].split("=")[0];
  };
  expect(await cookieAt(other)).not.toBe(await cookieAt(guarded));
});

describe("it refuses to start", () => {
  const serve = (...args: string[]) => cli(["serve", "--db", db, "--port", "0", ...args]);

  test("beyond loopback with no sign-in", async () => {
    const named = saved("named.yaml", "server: {allowed_hosts: [lineage.example.com]}");
    for (const args of [
      ["--host", "0.0.0.0"],
      ["--host", "::"],
      ["--config", named],
    ])
      expect(await serve(...args)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("server.tokens or server.proxy"),
      });
    expect(await serve("--host", "")).toMatchObject({ code: 2, stderr: expect.stringContaining("is no address") });
  });

  test("on a port that is taken, or a file that is no registry", async () => {
    expect(await serve("--port", new URL(open.url).port)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Another program has port"),
    });
    expect(await serve("--db", saved("notes.txt", "some notes ".repeat(2000)))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not a delta-lineage registry"),
    });
  });

  test("with a token that is missing, short or shared", async () => {
    const token = (name: string, text: string) => ({ name, file: saved(name, text), readOnly: false });
    await expect(loadTokens([{ name: "a", env: "NO_SUCH_TOKEN", readOnly: false }])).rejects.toThrow(
      "NO_SUCH_TOKEN is not set",
    );
    await expect(loadTokens([token("a", "hunter2")])).rejects.toThrow("shorter than 16");
    await expect(loadTokens([token("a", WRITER), token("b", WRITER)])).rejects.toThrow("a and b have the same token");
  });

  test.each([
    [`tokens: [{name: a, token: ${WRITER}}]`, "secrets do not belong"],
    [`tokens: ${WRITER}`, "secrets do not belong"],
    ["tokens: [{name: a, env: A, read_only: true, events_only: true}]", "could do nothing"],
    ["tokens: [{name: a}]", "a token needs one source"],
    ["proxy: {user_header: X-User}", "server.proxy.addresses: it is missing"],
    ["proxy: {user_header: X-User, addresses: 0.0.0.0/0}", "anyone could then claim any name"],
    ['allowed_hosts: "*"', "not a host's name"],
  ])("with %s", (text, cause) => {
    expect(() => readConfiguration(saved("bad.yaml", `server: {${text}}`))).toThrow(cause);
  });
});
