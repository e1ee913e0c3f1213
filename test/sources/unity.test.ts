import { readFileSync } from "node:fs";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Unity } from "../../src/sources/unity/client.js";
import { cli } from "../support/cli.js";
import { jsonServer } from "../support/json-server.js";
import { stamp, testLake } from "../support/lake.js";
import { unityServer, unityTable } from "../support/unity.js";
import { viewRows } from "../support/views.js";

const TOKEN = "dapi-planted-token";
const VIEW_EDGES = "SELECT source_table, target_table FROM object_lineage ORDER BY ALL";
const view = (name: string, columns: string[], view_definition?: string, extra = {}) =>
  unityTable(name, columns, { table_type: "VIEW", data_source_format: undefined, view_definition, ...extra });
const reading = (...names: string[]) => ({
  view_dependencies: { dependencies: names.map((table_full_name) => ({ table: { table_full_name } })) },
});

beforeEach(() => {
  for (const name of ["DATABRICKS_HOST", "DATABRICKS_TOKEN", "DELTA_LINEAGE_UNITY_TOKEN"]) vi.stubEnv(name, undefined);
});
afterEach(() => {
  vi.unstubAllEnvs();
});

test("Databricks' names, owners and views resolve, through a rename and a forbidden schema", async () => {
  const lake = testLake();
  lake.table("0a1b2c3d-0001").create(["id", "amount"]);
  lake.table("0a1b2c3d-0002").create(["id", "amount"]);
  lake.table("0a1b2c3d-0003").create(["total"], 1, stamp("SELECT sum(amount) AS total FROM main.sales.orders"));
  lake.table("0a1b2c3d-0004").create(["id"], 1);
  await lake.crawl();
  const at = (n: number) => ({ storage_location: `file://${lake.root}/0a1b2c3d-000${n}/` });
  const orders = unityTable("main.sales.orders", ["id", "amount"], { ...at(1), owner: "sales_team" });
  const unity = await unityServer("databricks", [
    orders,
    unityTable("dev.sales.orders", ["id", "amount"], at(2)),
    unityTable("main.gold.totals", ["total"], at(3)),
    unityTable("main.gold.ids", ["id"], {
      ...at(4),
      table_type: "STREAMING_TABLE",
      view_definition: "SELECT id FROM STREAM sales.orders",
    }),
    view("main.sales.big", ["order_id", "value"], "SELECT id, amount * 2 FROM orders WHERE amount > 5", {
      owner: "bi",
      comment: "Big orders",
      ...reading("main.sales.orders"),
    }),
    view("dev.sales.elsewhere", ["total"], "SELECT * FROM totals", {
      table_type: "MATERIALIZED_VIEW",
      properties: {
        "view.catalogAndNamespace.numParts": "2",
        "view.catalogAndNamespace.part.0": "main",
        "view.catalogAndNamespace.part.1": "gold",
      },
    }),
    view("main.gold.kpis", ["n"], "version: 0.1\nsource: main.sales.big", {
      table_type: "METRIC_VIEW",
      ...reading("main.sales.big"),
    }),
    view("main.gold.hidden", ["n"]),
    unityTable("main.information_schema.tables", ["x"]),
    unityTable("system.access.audit", ["x"]),
  ]);
  const source = { kind: "unity", url: `${unity.url}/?o=1`, token: TOKEN } as const;

  const first = await lake.registry.import(source);
  expect(first).toMatchObject({ records: 8, rejected: 0 });
  expect(first.caveats.join()).toContain("no definition for 1 view");
  expect(await lake.values("SELECT source_table, target_table, evidence FROM lineage ORDER BY 2")).toEqual([
    ["main.sales.orders", "ids", "catalog"],
    ["main.sales.orders", "totals", "sql"],
  ]);
  expect(await lake.values(VIEW_EDGES)).toEqual([
    ["main.sales.big", "main.gold.kpis"],
    ["main.sales.orders", "ids"],
    ["main.sales.orders", "main.sales.big"],
    ["totals", "dev.sales.elsewhere"],
  ]);
  expect(
    await lake.values(
      "SELECT source_column, target_column FROM column_graph WHERE target_table = 'main.sales.big' AND kind = 'direct' ORDER BY 1",
    ),
  ).toEqual([
    ["amount", "value"],
    ["id", "order_id"],
  ]);
  expect(await lake.values("SELECT table_name, owner FROM owners ORDER BY 1")).toEqual([
    ["main.sales.big", "bi"],
    ["main.sales.orders", "sales_team"],
  ]);
  expect(await lake.registry.import(source)).toMatchObject({ new_records: 0 });

  orders.name = "purchases";
  unity.tables = unity.tables.filter(({ name }) => name !== "big" && name !== "kpis");
  unity.fault = (url) =>
    url.searchParams.get("schema_name") === "gold" && url.searchParams.has("page_token")
      ? { status: 403, body: { error_code: "PERMISSION_DENIED", message: TOKEN } }
      : undefined;
  const { code, stdout, stderr } = await cli(["import", "catalog", "unity", "--url", unity.url, "--db", lake.db], {
    env: { DELTA_LINEAGE_UNITY_TOKEN: TOKEN },
  });
  expect([code, stderr]).toEqual([3, expect.stringContaining("The schema main.gold was left as it was")]);
  expect(await lake.column("SELECT name FROM objects WHERE type = 'view' ORDER BY 1")).toEqual([
    "dev.sales.elsewhere",
    "main.gold.hidden",
    "main.gold.kpis",
  ]);
  expect(await lake.registry.who("main.sales.orders")).toMatchObject({ table_name: "purchases" });
  expect(await lake.column("SELECT source_table FROM lineage WHERE evidence = 'sql'")).toEqual(["purchases"]);

  expect(new Set(unity.requests.map(({ authorization }) => authorization))).toEqual(new Set([`Bearer ${TOKEN}`]));
  expect(stdout + stderr + JSON.stringify(await lake.rows("FROM _raw.documents"))).not.toContain(TOKEN);
  const before = await viewRows(lake.registry);
  await lake.registry.rebuild();
  expect(await viewRows(lake.registry)).toEqual(before);
});

test("the open-source server: filters withdraw nothing outside them, and redaction holds", async () => {
  const lake = testLake();
  const unity = await unityServer("open-source", [
    view("unity.a.v", ["id"], "SELECT id FROM t WHERE name = 'planted'", { properties: { password: "planted" } }),
    view("unity.a.m", ["id"], "filter: planted", { table_type: "METRIC_VIEW" }),
    unityTable("unity.a.t", ["id", "name"], {
      data_source_format: "CSV",
      storage_location: "s3://files/t/day=planted",
    }),
    unityTable("unity.b.u", ["id"], { storage_location: "s3://key:planted@files/u" }),
  ]);
  const source = { kind: "unity", url: `${unity.url}/api/2.1/unity-catalog` } as const;
  unity.fault = ({ pathname }) => (pathname.endsWith("unity.a.v") ? { status: 403 } : undefined);
  await lake.registry.import(source, { redact: true });
  expect(JSON.stringify(await lake.rows("FROM _raw.documents"))).not.toContain("planted");
  expect(await lake.values(VIEW_EDGES)).toEqual([["unity.a.t", "unity.a.v"]]);

  const bytes = readFileSync(lake.db);
  unity.fault = () => ({ body: { status: "a proxy's own page" } });
  await expect(lake.registry.import(source)).rejects.toThrow("did not answer as Unity Catalog");
  expect(readFileSync(lake.db).equals(bytes)).toBe(true);

  unity.fault = () => undefined;
  unity.tables = unity.tables.slice(2, 3);
  const { rejections } = await lake.registry.import({ ...source, schemas: ["UNITY.a*", "typo"] });
  expect(rejections).toMatchObject([{ message: expect.stringContaining('matches "typo"') }]);
  expect(await lake.column("SELECT name FROM objects ORDER BY 1")).toEqual(["unity.a.t", "unity.b.u"]);
  await lake.registry.import(source);
  expect(await lake.column("SELECT name FROM objects")).toEqual(["unity.a.t"]);
});

test("a password in a view's SQL is not kept, even without redaction", async () => {
  const lake = testLake();
  const sql = "SELECT id FROM t WHERE id IN (SELECT id FROM read_kafka(subscribe => 'a', password => 'planted'))";
  const unity = await unityServer("open-source", [view("unity.a.v", ["id"], sql)]);
  await lake.registry.import({ kind: "unity", url: `${unity.url}/api/2.1/unity-catalog` });
  const stored = JSON.stringify(await lake.rows("FROM _raw.documents"));
  expect([stored.includes("read_kafka"), stored.includes("planted")]).toEqual([true, false]);
});

test("throttling and stalls are tried again, and endless answers are not", async () => {
  const unity = await unityServer("open-source", [unityTable("a.b.c", [])]);
  const client = new Unity({ kind: "unity", url: unity.url, timeout: 1 });
  const faults = [{ status: 429, headers: { "retry-after": "0.5" } }, null];
  unity.fault = () => faults.shift();
  expect(await client.list("catalogs")).toEqual([{ name: "a" }]);
  expect(unity.requests[1].time - unity.requests[0].time).toBeGreaterThanOrEqual(490);

  const patient = new Unity({ kind: "unity", url: unity.url });
  for (const [reply, message] of [
    [{ status: 429, headers: { "retry-after": "0" } }, "kept throttling"],
    [{ status: 429, headers: { "retry-after": "3600" } }, "kept throttling"],
    [{ body: { next_page_token: "same" } }, "pages without end"],
    [{ status: 302, headers: { location: "/again" } }, "lead nowhere"],
    [{ status: 401 }, "needs a token"],
  ] as const) {
    unity.fault = () => reply;
    await expect(patient.list("catalogs")).rejects.toThrow(message);
  }
});

test("the token goes to its own server only", async () => {
  const unity = await unityServer("open-source", []);
  const seen: (string | undefined)[] = [];
  const other = await jsonServer((request) => {
    seen.push(request.headers.authorization);
    return { status: 401 };
  });
  vi.stubEnv("DATABRICKS_TOKEN", `${TOKEN}\n`);
  unity.fault = ({ pathname }) => ({ status: 307, headers: { location: pathname === "/moved" ? other : "/moved" } });
  await expect(new Unity({ kind: "unity", url: unity.url }).list("catalogs")).rejects.toThrow("gets no token");
  expect(unity.requests.map(({ authorization }) => authorization)).toEqual(Array(2).fill(`Bearer ${TOKEN}`));

  vi.stubEnv("DATABRICKS_HOST", unity.url);
  await expect(new Unity({ kind: "unity", url: other }).list("catalogs")).rejects.toThrow("none is set for it");
  expect(seen).toEqual([undefined, undefined]);
  expect(() => new Unity({ kind: "unity", url: other, token: "two\nlines" })).toThrow(/^The token holds a space/);
  expect(() => new Unity({ kind: "unity", url: other.replace("//", `//token:${TOKEN}@`) })).toThrow(
    /^The URL holds credentials\.$/,
  );
});
