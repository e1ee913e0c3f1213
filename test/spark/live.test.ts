import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, run } from "../support/cli.js";
import { testLake } from "../support/lake.js";
import { expectSparkTruth } from "../support/spark-truth.js";

test("a lake that Spark writes now agrees with its own data and history", { timeout: 3_600_000 }, async () => {
  const lake = testLake();
  const folder = join(lake.folder, "spark");
  const built = await run(join(ROOT, ".tools/spark-venv/bin/python"), [
    join(ROOT, "fixtures/make_spark_lake.py"),
    folder,
  ]);
  expect(built.code, built.stderr.slice(-4000)).toBe(0);
  expect(await lake.registry.crawl(join(folder, "lake"))).toMatchObject({ errors: 0 });
  expect((await expectSparkTruth(lake.registry, folder)).length).toBeGreaterThan(20);
});
