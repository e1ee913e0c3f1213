import { describe, expect, test } from "vitest";
import { extractSqlLineage } from "../../src/sql/extract.js";
import { SCHEMAS } from "./case-files.js";

async function edges(sql: string): Promise<string[]> {
  const { columns } = await extractSqlLineage(sql, { schemas: SCHEMAS });
  return columns.map((edge) => `${edge.source.column} ${edge.kind} ${edge.transformation}: ${edge.expression}`);
}

test.for<[string, ...string[]]>([
  ["SELECT s.qty n FROM sales s", "qty direct identity: qty"],
  ["SELECT SUM( qty ) /* all */\n  + 1 n FROM sales", "qty direct aggregation: SUM(qty) + 1"],
  ["WITH a AS (SELECT SUM(qty) n FROM sales) SELECT n total FROM a", "qty direct aggregation: SUM(qty)"],
  ["SELECT n * 2 d FROM (SELECT qty + 1 n FROM sales)", "qty direct transformation: (qty + 1) * 2"],
  ["SELECT abs(n) d FROM (SELECT qty + 1 n FROM sales)", "qty direct transformation: abs(qty + 1)"],
  ["SELECT max(n) d FROM (SELECT qty n FROM sales)", "qty direct aggregation: max(qty)"],
  ["SELECT qty n FROM sales UNION ALL SELECT -v FROM pair", "qty direct identity: qty", "v direct transformation: -v"],
  [
    "SELECT if(qty > 1, price, 0) n FROM sales",
    "qty indirect conditional: if(qty > 1, price, 0)",
    "price direct transformation: if(qty > 1, price, 0)",
  ],
  [
    "SELECT sum(c) n FROM (SELECT CASE sku WHEN 'a' THEN 1 END c FROM sales)",
    "sku indirect conditional: sum(CASE sku WHEN 'a' THEN 1 END)",
  ],
  ["SELECT rank() OVER w n FROM sales WINDOW w AS (ORDER BY day)", "day indirect window: rank() OVER (ORDER BY day)"],
  ["SELECT rank() OVER (ORDER BY day) n FROM sales", "day indirect window: rank() OVER (ORDER BY day)"],
  [
    "SELECT 1 n FROM sales WHERE qty BETWEEN 1 AND 2 AND sku = 'a'",
    "qty indirect filter: qty BETWEEN 1 AND 2",
    "sku indirect filter: sku = 'a'",
  ],
  [
    "SELECT 1 n FROM sales WHERE id AND qty OR id",
    "id indirect filter: id AND qty OR id",
    "qty indirect filter: id AND qty OR id",
  ],
  ["SELECT 1 n FROM sales JOIN pair ON k = id", "id indirect join: k = id", "k indirect join: k = id"],
  ["SELECT geo.city FROM events", "geo.city direct identity: geo.city"],
])("%s", async ([sql, ...expected]) => {
  expect(await edges(sql)).toEqual(expected);
});

test("a problem counts lines and characters, after literals and comments", async () => {
  const { problems } = await extractSqlLineage("/* a\nb */ SELECT '😀😀', 12345, gone FROM pair", { schemas: SCHEMAS });
  expect(problems).toMatchObject([{ code: "unknown-column", line: 2, column: 26 }]);
  expect(problems[0]?.message).toMatch(/^Line 2, column 26: .*gone/);
});

describe("schemas", () => {
  const sources = async (table: string, schemas: Record<string, string[]>) =>
    (await extractSqlLineage(`SELECT * FROM ${table}`, { schemas })).columns.map((edge) => edge.source.column);

  test("match in any letter case and by suffix", async () => {
    expect(await sources("ORDERS", { "Main.Sales.Orders": ["Id"] })).toEqual(["Id"]);
    expect(await sources("main.sales.orders", { orders: ["a"], "sales.orders": ["b"] })).toEqual(["b"]);
  });

  test("do not match when ambiguous or contradicted", async () => {
    expect(await sources("orders", { "a.orders": ["a"], "b.orders": ["b"] })).toEqual([]);
    expect(await sources("a.orders", { "b.orders": ["b"] })).toEqual([]);
  });
});
