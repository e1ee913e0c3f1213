import { expect, test } from "vitest";
import { command } from "../support/command.js";
import { add, field, info, metaData, protocol, stamp, type TestTable, testLake } from "../support/lake.js";
import { crawledOnce } from "../support/shared-lake.js";

const DAYS = 12;
const mapped = (name: string) =>
  field(name, "double", { "delta.columnMapping.id": 1, "delta.columnMapping.physicalName": "c1" });

/** A load a day at `hour`, whose one column goes up to about `top`. With no top it has no statistics. */
function daily(
  table: TestTable,
  hour: number,
  top: (day: number) => number | null,
  {
    days = DAYS,
    sql = () => null,
    name = () => "amount",
  }: { days?: number; sql?: (day: number) => string | null; name?: (day: number) => string } = {},
) {
  for (let day = 0; day < days; day++) {
    const max = top(day);
    const stats = max && {
      minValues: { c1: max / 40 + day / 100 },
      maxValues: { c1: max + day },
      nullCount: { c1: 0 },
    };
    const configuration = { "delta.columnMapping.mode": "name" };
    const text = sql(day);
    table.commit(
      day,
      info(24 * day + hour, text === null ? {} : stamp(text)),
      ...(day === 0 ? [protocol({ minReaderVersion: 2, minWriterVersion: 5 })] : []),
      ...(day === 0 || name(day) !== name(day - 1)
        ? [metaData(table.location, [mapped(name(day))], { configuration })]
        : []),
      add(`f${day}`, null, { stats: JSON.stringify({ numRecords: 100, ...stats }) }),
    );
  }
}

const crawled = crawledOnce((lake) => {
  const cents = (day: number) => (day === 9 ? 8900 : 87);
  const name = (day: number) => (day < 8 ? "price" : "amount");
  daily(lake.table("raw"), 1, cents, { name });
  daily(lake.table("clean"), 2, cents, { sql: (day) => `SELECT ${name(day)} AS amount FROM raw` });
  daily(lake.table("gold"), 3, cents, { sql: () => "SELECT max(amount) AS amount FROM clean" });
  daily(lake.table("quiet"), 1, () => 87);
  daily(lake.table("scaled"), 2, () => null, {
    sql: (day) => `SELECT amount${day < 9 ? "" : " * 100"} AS amount FROM quiet`,
  });
  daily(lake.table("renamed"), 2, () => null, { days: 10, name: (day) => (day < 9 ? "price" : "amount") });
  daily(lake.table("restored"), 2, () => null, { days: 9 });
  lake.table("restored").commit(9, info(24 * 9 + 2, { operation: "RESTORE", operationParameters: { version: "3" } }));
  for (const source of ["scaled", "renamed", "restored"])
    daily(lake.table(`of_${source}`), 3, cents, { sql: () => `SELECT * FROM ${source}` });
  daily(lake.table("turkish"), 1, cents, { name: () => "İNDİRİM" });
  daily(lake.table("batched"), 2, () => 87, { sql: (day) => `SELECT amount FROM quiet WHERE amount > ${day}` });
  daily(lake.table("edited"), 2, () => 87, { sql: (day) => `SELECT amount FROM quiet WHERE amount > ${day && 5}` });
  daily(lake.table("bare"), 1, () => null);
  daily(lake.table("stopped"), 1, () => 87, { days: DAYS - 2 });
  daily(lake.table("stale"), 2, () => 87, { sql: () => "SELECT amount FROM stopped" });
});

async function suspects(subject: string, since?: string) {
  const { rows } = await (await crawled()).registry.blame(subject, { since });
  return rows.map((row) => `${row.table_name}@v${row.version} ${row.finding} ${row.echo_of ?? ""}`.trim());
}

const CHAIN = ["raw@v9 values", "clean@v9 values raw@v9", "gold@v9 values raw@v9"];

test("the furthest upstream commit comes first, across a rename, and its echoes follow", async () => {
  expect((await suspects("gold.amount")).slice(0, 3)).toEqual(CHAIN);
  expect((await suspects("gold")).slice(0, 3)).toEqual(CHAIN);
});

test("a cause is named even where it came before the period, but not after the version that is asked about", async () => {
  expect(await suspects("gold.amount", "2024-01-10T02:30")).toEqual([CHAIN[0], CHAIN[2]]);
  expect(await suspects("gold.amount", "2024-01-11")).toEqual([]);
  expect(await suspects("gold@v7.amount")).toEqual([]);
});

test.each([
  ["scaled", "expression", expect.stringContaining("100")],
  ["renamed", "schema", expect.stringContaining("price")],
  ["restored", "restore", "restored to v3"],
])("a change to %s just before the period is named as the cause", async (table_name, finding, detail) => {
  const { rows } = await (await crawled()).registry.blame(`of_${table_name}`, { since: "2024-01-10T02:30" });
  expect(rows.slice(0, 2)).toMatchObject([
    { table_name, version: 9, finding, detail },
    { finding: "values", echo_of: `${table_name}@v9` },
  ]);
});

test("a column's values are checked in any alphabet", async () => {
  expect(await suspects("turkish.İNDİRİM")).toEqual(["turkish@v9 values"]);
});

test("in an old lake, a load is missing only where others went on", async () => {
  expect(await suspects("stale")).toEqual(["stopped@v9 missing"]);
  expect(await suspects("quiet")).toEqual([]);
});

test("a literal that changes at a job's second run counts only if it then stays", async () => {
  expect(await suspects("batched", "2024-01-01")).toEqual([]);
  expect(await suspects("edited", "2024-01-01")).toEqual(["edited@v1 expression"]);
});

test("nor does a running number count once redaction has hashed it", async () => {
  const lake = testLake();
  daily(lake.table("raw"), 1, () => 87, { days: 4 });
  daily(lake.table("t"), 2, () => 87, { days: 4, sql: (day) => `SELECT amount FROM raw WHERE amount > ${900 + day}` });
  await lake.crawl({ redact: true });
  expect(await lake.registry.blame("t.amount")).toMatchObject({ rows: [], unchecked: ["t", "raw"] });
});

test("a table's first loads get a caveat, and a table with no later one counts as unchecked", async () => {
  const { registry } = await crawled();
  expect(await registry.blame("quiet", { since: "2024-01-01" })).toMatchObject({
    unchecked: [],
    caveats: expect.arrayContaining([expect.stringMatching(/^The first 4 loads of quiet /)]),
  });
  expect(await registry.blame("quiet@v2")).toMatchObject({
    unchecked: ["quiet"],
    caveats: expect.arrayContaining([expect.stringMatching(/^The timing of loads was not checked in quiet/)]),
  });
});

test("with no statistics, the headline says that values were not checked", async () => {
  const { db } = await crawled();
  expect((await command(["blame", "quiet", "--db", db])).stdout).toMatch(/^Nothing unusual/);
  const { stdout } = await command(["blame", "bare.amount", "--db", db]);
  expect(stdout).toMatch(/^No suspect was found, but values were not checked.* in bare\./);
  expect(stdout).toContain("crawl --full");
});
