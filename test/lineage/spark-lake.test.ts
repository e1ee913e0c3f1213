import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.js";
import { testLake } from "../support/lake.js";
import { expectSparkTruth } from "../support/spark-truth.js";

const FOLDER = join(ROOT, "fixtures/spark");

test("the lake that Spark wrote: every recorded edge is found and right, and no other", async () => {
  const lake = testLake();
  const root = join(FOLDER, "lake");
  const { errors, problems } = await lake.registry.crawl(root, { lineage: { mounts: { "/lake": root } } });
  expect([errors, problems.map((problem) => [problem.code, problem.table_name])]).toEqual([
    0,
    [
      ["stale-stamp", "bystander"],
      ["unknown-schema", "silver.customers"],
    ],
  ]);
  const edges = await expectSparkTruth(lake.registry, FOLDER);
  expect(new Set(edges.map((edge) => edge["evidence"]))).toEqual(
    new Set(["clone", "restore", "stream", "sql", "declared"]),
  );
  expect(
    edges.filter(
      (edge) => edge["certainty"] === "inferred" && edge["earliest_possible_version"] !== edge["source_version"],
    ),
  ).not.toEqual([]);
  expect(
    await lake.values(
      "SELECT DISTINCT source_column, target_column, expression FROM column_lineage WHERE evidence = 'generated'",
    ),
  ).toEqual([["amount", "amount_cents", "amount * 100"]]);
});
