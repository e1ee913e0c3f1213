import { mkdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { BulkWriter } from "../../src/duckdb/bulk.js";
import { Database } from "../../src/duckdb/database.js";
import { scratchFolder } from "../support/lake.js";

test("any text, number and time comes back as it went in, in a folder of any name", async () => {
  const folder = join(scratchFolder(), "a=b [1] *'x");
  mkdirSync(folder);
  const database = await Database.open(join(folder, "bulk.duckdb"));
  onTestFinished(() => database.close());
  await database.run("CREATE TABLE t (n INTEGER, text VARCHAR, big BIGINT, flag BOOLEAN, time TIMESTAMPTZ)");
  const awkward = [
    "",
    " ",
    "\0",
    "\x1f",
    '\x1b"a"',
    "a\r\nb",
    '"',
    "\\",
    "\\N",
    "NULL",
    "#",
    "\ufeff",
    "\uffff",
    "\ud800",
    "é".repeat(3e6),
  ];
  const texts = [null, ...awkward, ...fc.sample(fc.string({ unit: "binary" }), { seed: 1, numRuns: 500 })];
  const rows = texts.map((text, n) => ({
    n,
    text,
    big: [null, -1, "9223372036854775807"][n % 3],
    flag: [true, false, null][n % 3],
    time: n * 1001,
  }));

  const writer = await BulkWriter.open(database, "t");
  for (const row of rows) writer.add(row);
  await writer.close();
  expect(await database.all("SELECT * REPLACE (epoch_ms(time) AS time) FROM t ORDER BY n")).toEqual(
    rows.map((row) => ({ ...row, text: row.text?.toWellFormed() ?? null })),
  );
});
