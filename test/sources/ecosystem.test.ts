import { expect, test } from "vitest";
import { ROOT } from "../support/cli.js";
import { testLake } from "../support/lake.js";

test("a column's impact reaches a dbt model, a view, a dashboard and an API, and a report goes back to Postgres", async () => {
  const { registry } = testLake();
  const fixture = (path: string) => `${ROOT}fixtures/${path}`;
  await registry.crawl([fixture("lake"), fixture("dbt/warehouse")]);
  await registry.import({ kind: "dbt", path: fixture("dbt/targets/first-build") });
  await registry.import({ kind: "sql", paths: [fixture("repository")] });
  await registry.import({ kind: "definitions", paths: [fixture("repository/lineage.yaml")] });

  const { rows } = await registry.impact("raw_orders.total_price", "drop-column");
  expect(rows.map(({ type, name, owner }) => [type, name, owner])).toEqual(
    expect.arrayContaining([
      ["job", "model.shop.order_facts", "analytics-engineering"],
      ["view", "daily_revenue", "analytics"],
      ["dashboard", "Sales overview", "sales-ops"],
      ["api", "GET /orders", "storefront"],
    ]),
  );
  const sources = (await registry.upstream("Weekly sales", { depth: "all" })).rows;
  expect(sources).toContainEqual(
    expect.objectContaining({ source_table: "postgres.shop.orders", source_table_id: null }),
  );
  expect(sources.filter((hop) => hop.target_table === "postgres.shop.orders")).toEqual([]);
});
