import { closeSync, openSync, statSync, writeSync } from "node:fs";
import { expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { add, lines, testLake } from "../support/lake.js";

test("a commit larger than any string, and than the heap, is streamed", { timeout: 600_000 }, async () => {
  const lake = testLake();
  const table = lake.table("t").create();
  const stats = JSON.stringify({ numRecords: 2, minValues: { text: "x".repeat(1400) } });
  const file = openSync(table.path(1), "w");
  for (let batch = 0; batch < 400; batch++) {
    writeSync(
      file,
      lines(Array.from({ length: 1000 }, (_, index) => add(`part-${batch}-${index}.parquet`, null, { stats }))),
    );
  }
  closeSync(file);
  expect(statSync(table.path(1)).size).toBeGreaterThan(2 ** 29);

  const env = { NODE_OPTIONS: "--max-old-space-size=192" };
  expect(await cli(["crawl", lake.root, "--db", lake.db], { env })).toMatchObject({ code: 0 });
  expect(await lake.values("SELECT files_added, rows_added FROM commits WHERE version = 1")).toEqual([
    [400_000, 800_000],
  ]);
});
