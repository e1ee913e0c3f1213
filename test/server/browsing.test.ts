import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { SearchOptions } from "../../src/index.js";
import type { CommitLine } from "../../src/questions/overview/types.js";
import { browsingLake } from "../support/browsing-lake.js";
import { runEvent } from "../support/events.js";
import { stamp, testLake } from "../support/lake.js";
import { startServer } from "../support/server.js";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "delta-lineage-test-")));
let lake: Awaited<ReturnType<typeof browsingLake>>;
let server: Awaited<ReturnType<typeof startServer>>;

beforeAll(async () => {
  lake = await browsingLake(folder);
  server = await startServer(lake.db);
});
afterAll(async () => {
  await server.stop();
  rmSync(folder, { recursive: true });
});

const body = async (path: string) => (await server.ask(path)).body;
const found = async (text: string, options?: SearchOptions) =>
  (await lake.registry.search(text, options)).rows.map(
    ({ kind, name, table_name, match }) => `${kind} ${kind === "column" ? `${table_name}.` : ""}${name} ${match}`,
  );

describe("search", () => {
  test("ranks exact, prefix, word and substring, in any letter case", async () => {
    expect(await found(" ORDERS ")).toEqual([
      "table orders exact",
      "table orders_archive prefix",
      "table raw_orders word",
      "job load_orders word",
      "table reorders substring",
    ]);
  });

  test.each([
    ["raw orders", "table raw_orders word"],
    ["raw_orders.order_id", "column raw_orders.order_id exact"],
    ["orders.amo", "column orders.amount prefix"],
    ["orders.shipping.city", "column orders.shipping.city exact"],
    ["city", "column orders.shipping.city exact"],
    ["archive order_id", "column orders_archive.order_id word"],
    ["shop.purchases", "table orders exact"],
    ["shop.purchases.amount", "column orders.amount exact"],
    ["cold gappy", "table gappy word"],
    ["invoices", "object billing.invoices exact"],
    ["alice", "user alice@example.com prefix"],
    ["odrers", "table orders near"],
    ["amuont", "column orders.amount near"],
  ])("%s finds %s first", async (text, first) => {
    expect((await found(text))[0]).toBe(first);
  });

  test("finds a table by its location, and says so", async () => {
    const location = join(lake.root, "cold/gappy");
    expect((await lake.registry.search(`${location}/`)).rows).toMatchObject([{ name: "gappy", matched: location }]);
  });

  test("takes wildcards and quotes as text", async () => {
    expect(await found("%")).toEqual(["table 100%_done substring"]);
    expect(await found("a_b")).toEqual([]);
    expect(await found("'; DROP --")).toEqual([]);
  });

  test("knows the users and jobs that the commits view has, with their counts", async () => {
    const writers = await lake.values(
      `SELECT user_name, count(*) FROM commits WHERE user_name IS NOT NULL GROUP BY 1
       UNION ALL SELECT job_id, commits FROM jobs`,
    );
    expect(writers).toHaveLength(5);
    for (const [name, commits] of writers) {
      const [row] = (await lake.registry.search(name as string, { kinds: ["user", "job"] })).rows;
      expect([row?.name, Number.parseInt(row?.detail ?? "")]).toEqual([name, commits]);
    }
    expect(await found("overruled")).toEqual([]);
  });

  test("a column that most tables have crowds out nothing", async () => {
    const rows = await found("order", { limit: 100 });
    expect(rows.indexOf("table raw_orders word")).toBeLessThan(rows.indexOf("column orders.order_id prefix"));
    expect(rows.slice(-2)).toEqual(["table reorders substring", expect.stringMatching(/order_id prefix$/)]);
  });

  test("refuses what it cannot search for", async () => {
    const wrong: [string, object][] = [
      [" ", {}],
      ["x".repeat(501), {}],
      ["x", { limit: -1 }],
      ["x", { kinds: ["file"] }],
    ];
    for (const [text, options] of wrong)
      await expect(lake.registry.search(text, options)).rejects.toMatchObject({ code: "usage" });
  });

  test("sees a new publish, with external columns, requests, and each job and user once", async () => {
    const { table, crawl, registry } = testLake();
    table("first").create();
    await crawl();
    expect((await registry.search("second")).total).toBe(0);
    const sql = "SELECT gross_fare AS id FROM pg.rides";
    table("second")
      .create(["id"], 0, stamp({ sql, job_id: "Nightly", user: "Ana" }))
      .appends(1, 2, stamp({ sql, job_id: "nightly", user: "ana" }))
      .appends(3, 3, { userName: "ana ", job: { jobId: " nightly" } });
    await crawl();
    expect((await registry.search("second")).total).toBe(1);

    await registry.import({ kind: "openlineage", events: [{ ...runEvent("nightly"), outputs: [] }] });
    const { id } = await registry.createChange("first", { change: "drop-table", description: "Unused", as: "bo" });
    const expected: [text: string, row: object, options?: SearchOptions][] = [
      ["gross_fare", { kind: "column", table_name: "pg.rides", table_id: null }],
      ["rides.gross", { kind: "column", name: "gross_fare" }],
      ["nightly", { kind: "job", name: "nightly", detail: "4 commits" }],
      ["nightly", { kind: "object", type: "job" }, { kinds: ["object"] }],
      ["ana", { kind: "user", name: "ana", detail: "4 commits" }],
      [id.toUpperCase(), { kind: "request", name: id, detail: "drop table first (pending-analysis)" }],
      [id.slice(3, 8), { kind: "request", name: id }],
    ];
    for (const [text, row, options] of expected)
      expect(await registry.search(text, options), text).toMatchObject({ total: 1, rows: [row] });
    for (const filter of [{ user: "ana" }, { user: "ana " }, { job: "nightly" }])
      expect((await registry.history(filter)).rows).toHaveLength(4);
  });

  test("is paged over HTTP", async () => {
    const { rows } = await lake.registry.search("orders", { kinds: ["table"] });
    const page = (offset: number) => body(`api/v1/search?q=orders&kind=table&limit=3&offset=${offset}`);
    expect(await page(0)).toMatchObject({ rows: rows.slice(0, 3), total: 4, next_offset: 3 });
    expect(await page(3)).toMatchObject({ rows: rows.slice(3), next_offset: null });
    expect((await server.ask("api/v1/search")).status).toBe(400);
  });
});

describe("describe", () => {
  test("gives the columns of a version, with today's names and labels", async () => {
    const table = await lake.registry.describe("orders@v3");
    expect(table).toMatchObject({
      type: "table",
      status: "active",
      owner: "shop-team",
      version: 3,
      latest_version: 61,
    });
    expect(table.columns).toMatchObject([
      { column_name: "order_id", data_type: "long", description: "One for each order.", owner: null },
      { column_name: "price", current_name: "amount", tags: ["money"] },
      { column_name: "shipping", parent_column: null },
      { column_name: "shipping.city", parent_column: "shipping" },
      { column_name: "shipping.zip" },
      { column_name: "day", is_partition: true },
      { column_name: "fax", current_name: null },
    ]);
    expect(await body("api/v1/table?table=shop.purchases&version=3")).toEqual(table);
  });

  test("does not take an unknown schema for an empty one", async () => {
    expect(await body("api/v1/table?table=billing.invoices")).toMatchObject({
      table_id: null,
      status: null,
      columns: null,
    });
  });

  test.each([
    ["table=odrers", "unknown-table", "Did you mean orders"],
    ["table=orders.amount", "unknown-table", "Ask about orders"],
    ["table=gappy&version=2", "unknown-version", "not in the log"],
  ])("explains %s", async (query, code, hint) => {
    expect(await server.ask(`api/v1/table?${query}`)).toMatchObject({
      status: 404,
      body: { error: { code, hint: expect.stringContaining(hint) } },
    });
  });
});

describe("the pages' lists", () => {
  test("the timeline opens at the page of the chosen version, and has its gaps", async () => {
    const page = await body("page/timeline?table=orders&limit=10&version=41");
    expect([page.offset, page.total, page.rows[0].version]).toEqual([20, 62, 41]);
    const gaps = async (offset: number) => (await body(`page/timeline?table=gappy&limit=2&offset=${offset}`)).gaps;
    expect([await gaps(0), await gaps(2)]).toEqual([[[1, 4]], []]);
  });

  test("a schema change in a gap is pinned on no one", async () => {
    const { rows, caveats } = await body("page/schema-history?table=gappy");
    expect(rows[0]).toMatchObject({ column_name: "late", earliest_possible_version: 1, committed_at: null });
    expect(caveats).toEqual([expect.stringContaining("v1 to v3 is unknown")]);
  });

  test("activity agrees with history", async () => {
    for (const filter of [{ user: "alice" }, { job: "load_orders", since: "2024-01-03" }, { operation: "delete" }]) {
      const { rows } = await lake.registry.history(filter);
      const page = await body(`page/activity?${new URLSearchParams(Object.entries(filter))}`);
      expect(rows.length).toBeGreaterThan(0);
      expect(page).toMatchObject({
        total: rows.length,
        rows: rows.map(({ table_id, version }) => ({ table_id, version })),
      });
    }
  });

  test.each(["activity", "tables"])("%s turns by first rows through the whole list, and back", async (list) => {
    const { rows } = await body(`page/${list}?limit=1000`);
    const limit = Math.floor(rows.length / 4);
    const pageAt = (start: string | null) =>
      body(`page/${list}?limit=${limit}${start ? `&start=${encodeURIComponent(start)}` : ""}`);
    const pages = [await pageAt(null)];
    while (pages.at(-1).place.next) pages.push(await pageAt(pages.at(-1).place.next));
    expect(pages.flatMap((page) => page.rows)).toEqual(rows);
    for (const at of [1, 2]) expect(await pageAt(pages[at].place.previous)).toEqual(pages[at - 1]);
    expect(await body(`page/${list}?limit=${limit}&offset=999`)).toEqual(pages.at(-1));
    for (const gone of ["1.0", "nonsense"])
      expect(await pageAt(gone)).toMatchObject({ rows: pages[0].rows, place: { is_lost: true } });
  });

  test("activity ignores the spaces around a name", async () => {
    const { total } = await body("page/activity?user=%20alice%20&job=load_orders%20&operation=%20");
    expect(total).toBe(59);
  });

  test("activity can keep to each table's newest commit", async () => {
    const { rows } = await body("page/activity?per_table=true");
    const newest = await lake.values("SELECT table_name, max(version) FROM commits GROUP BY 1");
    expect(rows).toHaveLength(newest.length);
    expect(rows.map((row: CommitLine) => [row.table_name, row.version])).toEqual(expect.arrayContaining(newest));
  });

  test("coverage agrees with doctor", async () => {
    const { total, advice } = await lake.registry.doctor();
    expect(await body("page/coverage")).toMatchObject({ total, advice });
  });

  test("a diff counts the files that it leaves out", async () => {
    const diff = await body("page/diff?table=orders&from=0&to=59");
    expect([diff.added, diff.files_added.length]).toEqual([59, 50]);
  });
});
