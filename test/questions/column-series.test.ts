import { expect, test } from "vitest";
import { openExplorer } from "../../src/api/explorer.js";
import { readerOf } from "../../src/api/registry.js";
import { writeRegistry } from "../../src/registry/publish/publish.js";
import { addWithStats } from "../support/incident-lake.js";
import { add, field, hour, info, metaData, protocol, testLake } from "../support/lake.js";
import { crawledOnce } from "../support/shared-lake.js";

const explorerOf = (file: string) => openExplorer(readerOf({ file }));
const load = (version: number, name: string, min: unknown, max: unknown, nulls = 0) =>
  addWithStats(`f${version}`, { [name]: min }, { [name]: max }, { [name]: nulls });
const mapped = (name: string, id: number) =>
  field(name, "long", { "delta.columnMapping.id": id, "delta.columnMapping.physicalName": `c${id}` });
const mapping = (...columns: object[]) =>
  metaData("m", columns, { configuration: { "delta.columnMapping.mode": "name" } });

const crawled = crawledOnce((lake) => {
  lake
    .table("mixed")
    .commit(0, info(0), protocol(), metaData("x", ["id"]), add("f0"))
    .commit(1, info(1), metaData("x", ["id", field("day", "date")]), load(1, "day", "1969-12-31", "2024-01-01", 3))
    .commit(2, info(2), add("f2", null))
    .commit(3, info(3, { operation: "OPTIMIZE" }), add("f3", 10, { dataChange: false }))
    .commit(4, info(4), addWithStats("f4", {}, {}, { day: 100, id: 7 }))
    .file("00000000000000000005.json", "{");
  lake
    .table("renamed")
    .commit(0, info(0), protocol(), mapping(mapped("a", 1), mapped("b", 2)), load(0, "c1", 1, 2))
    .commit(1, info(1), mapping(mapped("b", 1)), load(1, "c1", 3, 4))
    .commit(2, info(2), mapping(mapped("b", 1), mapped("c", 3)), load(2, "c3", 5, 6))
    .commit(3, info(3), mapping(mapped("b", 1)));
  const long = lake
    .table("long")
    .commit(0, info(0), protocol(), metaData("l", [field("n", "long")]), load(0, "n", 0, 0));
  for (let version = 1; version < 125; version++)
    long.commit(version, info(version), load(version, "n", -version, version, 1));
});

const series = async (table: string, column: string, window = {}) =>
  explorerOf((await crawled()).db).columnSeries({ table, column, ...window });

test("a column that is absent, has no statistics, gets no rows, is all null or is unread is never zero", async () => {
  const { kind, points } = await series("mixed", "day");
  const none = { min: null, max: null, nulls: null };
  expect(kind).toBe("date");
  expect(points).toMatchObject([
    { ...none, absent: 1, loads: 0 },
    { min: -86_400_000, max: hour(0), nulls: 3, rows: 100, without_range: 0, without_nulls: 0 },
    { ...none, loads: 1, without_range: 1, without_nulls: 1 },
    { ...none, loads: 0, without_range: 0, without_nulls: 0 },
    { min: null, nulls: 100, rows: 100, without_range: 0 },
    { ...none, from: 5, unseen: 1 },
  ]);
  expect(await series("mixed", "id", { first: 4, last: 4 })).toMatchObject({
    kind: "other",
    points: [{ min: null, nulls: 7 }],
  });
});

test("a column is followed through a rename, and not taken for the one that had its name", async () => {
  expect((await series("renamed", "b")).points.map(({ min }) => min)).toEqual([1, 3, null, null]);
  expect((await series("renamed", "a")).column).toBe("b");
  const dropped = await series("renamed", "c");
  expect([dropped.is_dropped, dropped.points.map(({ min, absent }) => min ?? absent)]).toEqual([true, [1, 1, 5, 1]]);
});

test("a name is read at the version that is given, where it may be another column's", async () => {
  expect(await series("renamed", "b", { version: 0 })).toMatchObject({
    is_dropped: true,
    names: [{ from: 0, to: 0, name: "b" }],
  });
  expect(await series("renamed", "a", { version: 0 })).toMatchObject({
    column: "b",
    names: [
      { from: 0, to: 0, name: "a" },
      { from: 1, name: "b" },
    ],
  });
});

test("a long history is summed up, and a window is kept within it", async () => {
  const { points } = await series("long", "n");
  expect(points).toHaveLength(42);
  expect(points.at(-1)).toMatchObject({ from: 123, to: 124, min: -124, max: 124, nulls: 2, rows: 200, unseen: 0 });
  expect((await series("long", "n", { first: 123, last: 999 })).points.map(({ max }) => max)).toEqual([123, 124]);
  expect((await series("long", "n", { first: 9, last: 2 })).points.map(({ from }) => from)).toEqual([2]);
});

test("a page of versions begins at a version, and names the pages beside it", async () => {
  const { rows, place } = await explorerOf((await crawled()).db).timeline({ table: "long", limit: 10, start: 120 });
  expect([rows[0]?.version, rows.length, place]).toEqual([
    120,
    10,
    { offset: 4, previous: "124", next: "110", is_lost: false },
  ]);
});

test("answers that go by the newest version say that a newer one is unread", async () => {
  const { registry } = await crawled();
  const [described, blamed, taint] = [
    await registry.describe("mixed"),
    await registry.blame("mixed"),
    await registry.taint("mixed@v1"),
  ];
  expect(described.caveats.join()).toContain("log goes up to v5, but nothing after v4 has been read");
  for (const { caveats } of [blamed, taint]) expect(caveats.join()).toContain("mixed (up to v5) have not been read");
  expect(taint.plan[0]?.warnings.join()).toContain("up to v5, have not been read");
});

test("a redacted registry has nulls and no range, and an unfinished crawl makes no version the newest for sure", async () => {
  const lake = testLake();
  lake.table("t").commit(0, info(0), protocol(), metaData("t", [field("n", "long")]), load(0, "n", 5, 9, 2));
  await lake.crawl({ redact: true });
  const explorer = explorerOf(lake.db);
  expect(await explorer.columnSeries({ table: "t", column: "n" })).toMatchObject({
    points: [{ min: null, max: null, without_range: 1, nulls: 2 }],
    caveats: [expect.stringContaining("redacted")],
  });
  expect((await explorer.knownVersions("t")).caveats).toEqual([]);
  await writeRegistry({ file: lake.db }, { create: false }, (db) =>
    db.run("UPDATE _raw.crawl_runs SET checked_at = NULL"),
  );
  expect((await explorer.knownVersions("t")).caveats).toEqual([expect.stringContaining("has not finished")]);
});
