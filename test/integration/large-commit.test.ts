import { closeSync, linkSync, openSync, statSync, truncateSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { add, lines, padded, testLake } from "../support/lake.js";

const SMALL_HEAP = { env: { NODE_OPTIONS: "--max-old-space-size=512" } };

test("a commit of 1 GB is streamed through a heap of half that", { timeout: 600_000 }, async () => {
  const lake = testLake();
  const table = lake.table("t").create();
  const stats = JSON.stringify({ numRecords: 2, minValues: { text: "x".repeat(2600) } });
  const batch = lines(Array.from({ length: 1000 }, (_, index) => add(`part-BATCH-${index}.parquet`, null, { stats })));
  const file = openSync(table.path(1), "w");
  for (let number = 0; number < 400; number++) writeSync(file, batch.replaceAll("BATCH", String(number)));
  closeSync(file);
  expect(statSync(table.path(1)).size).toBeGreaterThan(2 ** 30);

  expect(await cli(["crawl", lake.root, "--db", lake.db], SMALL_HEAP)).toMatchObject({ code: 0 });
  expect(await lake.values("SELECT files_added, rows_added FROM commits WHERE version = 1")).toEqual([
    [400_000, 800_000],
  ]);
});

test("30,000 stray files are passed over, and an endless line costs only its own commit", async () => {
  const lake = testLake();
  const table = lake.table("t").create().appends(2, 2).file("stray", "not JSON");
  for (let index = 0; index < 30_000; index++) {
    const names = [`.${padded(index)}.json.crc`, `${padded(index)}.json.tmp`, `_commit_${index}.json`];
    linkSync(join(table.log, "stray"), join(table.log, names[index % 3]));
  }
  // A sparse file, far larger than could be read before the test's time is up.
  table.file(`${padded(1)}.json`, '{"add":{"path":"');
  truncateSync(table.path(1), 2 ** 40);

  expect(await cli(["crawl", lake.root, "--db", lake.db], SMALL_HEAP)).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("longer than the limit of 64 MB"),
  });
  expect(await lake.column("SELECT version FROM commits ORDER BY version")).toEqual([0, 2]);
  expect(await lake.column("SELECT version FROM problems")).toEqual([1]);
});
