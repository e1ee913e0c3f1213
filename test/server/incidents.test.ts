import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { shellWord } from "../../src/core/shell-word.js";
import { openRegistry } from "../../src/index.js";
import { TimeAxis } from "../../src/questions/taint/time-axis.js";
import type { Lanes } from "../../src/questions/taint/types.js";
import { startServer } from "../support/server.js";

const folder = mkdtempSync(join(tmpdir(), "delta-lineage-test-"));
const db = join(folder, "lineage.duckdb");
const registry = openRegistry(db);
let server: Awaited<ReturnType<typeof startServer>>;
const get = async (path: string) => (await server.ask(path)).body;

beforeAll(async () => {
  await registry.crawl("fixtures/lake");
  await registry.addTags("raw_orders.total_price", ["money"]);
  server = await startServer(db);
});
afterAll(async () => {
  await server?.stop();
  rmSync(folder, { recursive: true, force: true });
});

test("the routes give the library's answers, a page at a time", async () => {
  const taint = await registry.taint("raw_orders@v6", { fixedIn: ["v7"] });
  expect(await get("api/v1/taint?table=raw_orders@v6&fixed_in=v7")).toMatchObject(taint);
  expect(await get("api/v1/taint?table=raw_orders@v6&fixed_in=v7&limit=1&offset=1")).toMatchObject({
    rows: [taint.rows[1]],
    plan: [taint.plan[1]],
    total: taint.rows.length,
    next_offset: 2,
  });
  expect(await get("api/v1/impact?table=raw_orders&change=drop-column&column=total_price")).toMatchObject(
    await registry.impact("raw_orders", "drop-column", { column: "total_price" }),
  );
  expect(await get("api/v1/spread?tag=money")).toMatchObject(await registry.spread("money"));
  expect(await get("api/v1/insights")).toMatchObject(await registry.insights());
  expect(await server.ask("api/v1/taint?table=raw_orders")).toMatchObject({ status: 400 });
});

test("lanes tell which version carried it, and who ended it", async () => {
  const [raw, clean] = (await get("page/lanes?table=raw_orders@v6&fixed_in=v7&limit=5")).rows;
  expect(raw.bands).toMatchObject([{ from: { version: 6 }, next: { version: 7 }, ending: "fixed" }]);
  expect(clean.bands).toMatchObject([{ carrier: { table_id: raw.table_id, version: 6 }, ending: "open" }]);
});

test("a page of lanes begins at a table, and says so where that is no longer affected", async () => {
  const lanes = (query: string) => get(`page/lanes?table=raw_orders@v6&${query}`);
  const ids = (page: Lanes) => page.rows.map(({ table_id }) => table_id);
  const [bad, second, third] = ids(await lanes("limit=50"));
  const page = await lanes(`limit=1&start=${second}`);
  expect([ids(page), page.place]).toMatchObject([[bad, second], { offset: 1, next: String(third), is_lost: false }]);
  expect((await lanes("limit=1&start=1")).place).toMatchObject({ offset: 0, is_lost: true });
});

test("a second has room on the axis beside a year", () => {
  const axis = new TimeAxis([0, 1000, 365 * 86_400_000]);
  expect(axis.x(1000)).toBeGreaterThan(0.1);
  expect(axis.x(1000)).toBeLessThan(0.5);
});

test.each(["it's $(echo x) `y`", "a\u0003\n'\\!\u202e"])("a shell reads %j back as it was", (text) => {
  expect(shellWord(text)).not.toMatch(/[\p{Cc}\p{Cf}]/u);
  expect(execFileSync("bash", ["-c", `printf %s ${shellWord(text)}`], { encoding: "utf8" })).toBe(text);
});

test("the verdict is sure only of tables whose lane ends certain", async () => {
  const { rows, plan } = await registry.taint("raw_orders@v6");
  const now = rows.filter(({ to_version }) => to_version === null).map(({ certainty }) => certainty);
  expect(new Set(now).size).toBeGreaterThan(1);
  expect(await get("page/lanes?table=raw_orders@v6&limit=5")).toMatchObject({
    still_affected: plan.length,
    still_certain: now.filter((certainty) => certainty === "certain").length,
  });
});
