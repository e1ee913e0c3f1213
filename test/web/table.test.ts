import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import type { SeriesPoint } from "../../src/questions/column-series/types.js";
import { periodOf } from "../../src/web/incident/period.js";
import { columnOffers, commandName, diffOffers, type Offer, versionOffers } from "../../src/web/parts/commands.js";
import { comparedPair, versionFault } from "../../src/web/table/known-versions.js";
import { axisTexts, nullsText, rangeText, scaleOf, shareText, valueText } from "../../src/web/table/series.js";

const TABLE = { table_id: 7, table_name: "it's $(x)", status: "active" };

/** The arguments that a shell would pass. */
function argumentsOf([, command]: Offer) {
  const script = command.replace("delta-lineage", String.raw`printf '%s\0'`).replace(" < values.txt", "");
  return execFileSync("bash", ["-c", script], { encoding: "utf8" }).split("\0").slice(0, -1);
}

test("a shell passes the names in an offered command as they are", () => {
  const columns = [
    { column_name: "s.t", parent_column: null },
    { column_name: 's.t.a."b\u202e', parent_column: "s.t" },
  ];
  expect(columnOffers({ ...TABLE, columns }, 's.t.a."b\u202e', [1, 2], true).map(argumentsOf)).toEqual([
    ["rows", TABLE.table_name, "--where", '"s.t"."a.""b\u202e" IS NULL', "--from", "v1", "--to", "v2"],
    ["erasure", `${TABLE.table_name}.s.t.a."b\u202e`, "-"],
  ]);
  expect(diffOffers(TABLE, 5, 2).map(argumentsOf)).toEqual([
    ["diff", TABLE.table_name, "v5", "v2", "--rows"],
    ["rows", TABLE.table_name, "--where", "true", "--from", "v3", "--to", "v5"],
  ]);
});

test("an erasure is offered for any column that its name still means", () => {
  const table = { ...TABLE, columns: [{ column_name: "km/h", parent_column: null }] };
  const offered = (column: string, versions: [number, number] | null) =>
    columnOffers(table, column, versions, false).map((offer) => argumentsOf(offer)[0]);
  expect([offered("km/h", [1, 1]), offered("dropped", null), offered("km/h", null)]).toEqual([
    ["rows", "erasure"],
    ["erasure"],
    [],
  ]);
});

test("a version's rows are not asked for with a diff across a gap", () => {
  expect([null, 2, 4].map((before) => versionOffers(TABLE, 5, before).flatMap(argumentsOf)[0])).toEqual([
    "rows",
    "rows",
    "diff",
  ]);
});

test.each([{ table_name: "-x" }, { table_name: "2024" }, { table_name: "a@v2" }, { status: "replaced" }])(
  "a command names the table %j by its id",
  (change) => expect(commandName({ ...TABLE, ...change })).toBe("7"),
);

test("Compare steps over gaps, and has no pair for an only version", () => {
  const ranges = [
    [3, 3],
    [6, 8],
  ] as const;
  expect([3, 6, 8].map((version) => comparedPair(ranges, version))).toEqual([
    [3, 6],
    [3, 6],
    [7, 8],
  ]);
  expect(comparedPair([[0, 0]], 0)).toBeNull();
});

test("a version's fault says why it cannot be chosen", () => {
  const known = { commits: [[4, 5]], versions: [[3, 5]], unread_version: 7, caveats: [] } as const;
  expect(["v3", "6", "latest", "8", "-1"].map((text) => versionFault(known, text)?.split(". ")[0])).toEqual([
    undefined,
    "v6 has not been read",
    "v7 has not been read",
    "v8 was never seen",
    '"-1" is not a version',
  ]);
  expect(versionFault(known, "3", known.commits)).toContain("only from a checkpoint");
});

test("a period starts at an absolute time, which is always among its choices", () => {
  const end = "2024-03-10T12:00:00.000Z";
  const week = "2024-03-03T12:00:00.000Z";
  const periods = [null, "2024-02-01", "7d", "2024-04-01"].map((given) => periodOf(given, end));
  expect(periods.map(({ since, fault }) => [since, fault !== null])).toEqual([
    [week, false],
    ["2024-02-01T00:00:00.000Z", false],
    [week, true],
    [week, true],
  ]);
  for (const { since, choices } of periods) expect(choices.map(([value]) => value)).toContain(since);
});

const point = (figures: Partial<SeriesPoint>): SeriesPoint => ({
  from: 1,
  to: 1,
  from_time: 0,
  to_time: 0,
  unseen: 0,
  absent: 0,
  loads: 0,
  min: null,
  max: null,
  without_range: 0,
  nulls: null,
  rows: null,
  without_nulls: 0,
  ...figures,
});

test.each([
  [{ loads: 1, without_range: 1 }, "unknown: no statistics"],
  [{ unseen: 1 }, "unknown: its commit was not read"],
  [{ absent: 1 }, "no such column then"],
  [{}, "no rows added"],
  [{ loads: 1, nulls: 4, rows: 4 }, "only nulls"],
  [{ to: 3, loads: 2, min: 0, max: 0, without_range: 1, unseen: 1 }, "0; unknown in 2 versions"],
])("the range of %j is %s", (figures, text) => expect(rangeText(point(figures), "number")).toBe(text));

test("figures claim no more than is known", () => {
  expect(nullsText(point({ loads: 1, without_nulls: 1 }))).toBe("unknown: no statistics");
  expect([1e-6, 0.9999, 0, 1].map(shareText)).toEqual(["under 0.1%", "over 99.9%", "0%", "100%"]);
  expect([2 ** 63, -1234.5678, 0.1 + 0.2].map((value) => valueText(value, "number"))).toEqual([
    "about 9.22337203685478e+18",
    "-1,234.5678",
    "0.3",
  ]);
  expect([valueText(-86_400_000, "date"), valueText(1500, "timestamp")]).toEqual([
    "1969-12-31",
    "1970-01-01 00:00:01.500 UTC",
  ]);
});

test("a scale holds the widest range, and one that is a single value", () => {
  const wide = scaleOf([point({ min: -Number.MAX_VALUE, max: Number.MAX_VALUE })], "number");
  expect([wide?.place(0), wide?.place(Number.MAX_VALUE)]).toEqual([0.5, 1]);
  expect(scaleOf([point({ min: 3, max: 3 })], "number")?.place(3)).toBe(0.5);
  expect(scaleOf([point({})], "number")).toBeNull();
});

test("an axis is rounded, but not so far that its ends read the same", () => {
  expect(axisTexts({ min: 5.00295467520177, max: 561_260.801 }, "number")).toEqual(["5.003", "561,261"]);
  expect(axisTexts({ min: 59.91271, max: 59.91274 }, "number")).toEqual(["59.91271", "59.91274"]);
  expect(axisTexts({ min: 0, max: 86_400_000 }, "date")).toEqual(["1970-01-01", "1970-01-02"]);
});
