import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { command } from "../support/command.js";
import { add, field, info, metaData, protocol, remove, stamp, streamCheckpoint, streamed } from "../support/lake.js";
import { sharedLake } from "../support/shared-lake.js";

const COLUMNS = [field("id", "long"), "email", field("day", "date")];
const ODD = "we`ird; DROP TABLE x";
const day = (n: number) => ({ partitionValues: { day: `2024-01-0${n}` } });
const job = (name: string, run: string, extra = {}) => stamp({ job: name, run_id: run, sources: [], ...extra });
const overwrite = (predicate?: string) => ({ operationParameters: { mode: "Overwrite", predicate } });
const deletion = (predicate: string, extra = {}) => ({
  operation: "DELETE",
  operationParameters: { predicate: JSON.stringify([predicate]) },
  ...extra,
});

const crawled = sharedLake(async (lake) => {
  const loaded = (name: string) =>
    lake
      .table(name)
      .create(COLUMNS)
      .commit(1, info(1, job("load", "r1")), add("bad"));
  const erase = (name: string, predicate: string) =>
    loaded(name).commit(2, info(2, deletion(predicate, { userName: "dpo" })), remove("f0"), add("rest"));
  erase("erased", "(email#12 = o'neil@example.com)").commit(3, info(3, job("load", "r3")), add("f3"));
  erase("opaque", "(lower(email#12) = a\nDROP TABLE x; ${y})");
  erase(ODD, "id#1L IN (7,8)");
  loaded("one_run").commit(2, info(2, job("load", "r1")), add("f2"));
  loaded("gap").commit(3, info(3, job("load", "r3")), add("f3"));
  loaded("cleared")
    .commit(2, info(2, { ...deletion("(id#1L = 1)"), ...job("load", "r2") }), remove("f0"))
    .commit(3, info(3, job("load", "r2")), add("f3"))
    .commit(4, info(4, { ...deletion("(id#1L = 7)"), ...job("erasure", "e1") }), remove("f3"), add("f4"))
    .commit(5, info(5), add("by hand"));
  const checked = lake.table("checked");
  const constrained = (configuration) => metaData(`id-${checked.location}`, [...COLUMNS, "late"], { configuration });
  loaded("checked").commit(
    2,
    info(2, { operation: "ADD CONSTRAINT" }),
    constrained({ "delta.constraints.evil": "id > 0); DROP TABLE x; --" }),
  );
  loaded("wiped").commit(2, info(2, { ...overwrite(), ...job("load", "r2") }), remove("f0"), remove("bad"), add("f2"));

  const byDay = (name: string) =>
    lake
      .table(name)
      .commit(
        0,
        info(0, { operation: "CREATE TABLE" }),
        protocol(),
        metaData(name, COLUMNS, { partitionColumns: ["day"] }),
      );
  // A day of `events` is bad, and is then run again in both tables.
  const events = byDay("events");
  const daily = byDay("daily");
  const summarize = (version: number, n: number, source: number, ...removed: object[]) => {
    const sql = `SELECT * FROM events VERSION AS OF ${source} WHERE day = '2024-01-0${n}'`;
    const logged = { ...overwrite(`(day#1 = 2024-01-0${n})`), ...stamp({ job: "daily", sql }) };
    daily.commit(version, info(version + 0.5, logged), ...removed, add(`d${version}`, 10, day(n)));
  };
  for (const n of [1, 2]) {
    events.commit(n, info(n, job("ingest", `r${n}`)), add(`e${n}`, 10, day(n)));
    summarize(n, n, n);
  }
  const rerun = { ...overwrite("(day#1 = 2024-01-01)"), ...job("ingest", "r3") };
  events.commit(3, info(3, rerun), remove("e1", day(1)), add("e3", 10, day(1)));
  summarize(3, 1, 3, remove("d1", day(1)));

  byDay("dropped_days")
    .commit(1, info(1), add("a", 10, day(1)))
    .commit(2, info(2, overwrite()), remove("a", day(1)), add("b", 10, day(2)));
  const missing = stamp("SELECT * FROM dropped_days VERSION AS OF 2 WHERE day = '2024-01-01'");
  lake.table("misses_rows").create(COLUMNS).commit(1, info(3, missing), add("m"));

  erase("ranged", "(id#1L = 7)").commit(3, info(3, job("load", "r3")), add("f3"));
  const restore = (version: number) => ({ operation: "RESTORE", operationParameters: { version } });
  erase("taken_back", "(id#1L = 7)").commit(3, info(3, restore(1)), remove("rest"), add("f0"));
  erase("half_done", "(id#1L = 7)").commit(3, info(3, restore(0)), remove("rest"), remove("bad"), add("f0"));
  loaded("brought_back")
    .commit(2, info(2, restore(0)), remove("bad"))
    .commit(3, info(3, restore(1)), add("bad"));
  loaded("blanked").commit(2, info(2, { ...overwrite("id = 7"), ...job("erasure", "e2") }), remove("f0"));
  loaded("quiet_day").commit(2, info(2, { ...overwrite("id = 7"), ...job("load", "r2") }), remove("f0"));
  loaded("rewritten").commit(2, info(2, overwrite()), remove("f0"), remove("bad"), add("f2"));
  lake
    .table("twice")
    .create(COLUMNS)
    .commit(1, info(1, job("two", "t1")), add("a"))
    .commit(2, info(2, job("two", "t1")), add("b"));
  lake
    .table("twice_log")
    .create(COLUMNS)
    .commit(1, info(1, job("two", "t1")), add("a"));
  lake
    .table("converted")
    .commit(0, info(0, { operation: "CONVERT" }), protocol(), metaData("converted", COLUMNS), add("a"));
  const altered = loaded("altered");
  const alter = (version: number, configuration: object, columns = COLUMNS) =>
    altered.commit(
      version,
      info(version, { operation: "ALTER" }),
      metaData(`id-${altered.location}`, columns, { configuration }),
    );
  alter(2, { "delta.constraints.named": "email <> ''" });
  alter(3, { "delta.appendOnly": "true" });
  alter(
    4,
    { "delta.appendOnly": "true" },
    COLUMNS.filter((column) => column !== "email"),
  );
  const firstDay = overwrite("(day#1 = 2024-01-01)");
  byDay("first_day")
    .commit(1, info(1, firstDay), add("a", 10, day(1)))
    .commit(2, info(2, firstDay), remove("a", day(1)), add("b", 10, day(1)))
    .commit(3, info(3), add("c", 10, day(2)));
  byDay("topped_up")
    .commit(1, info(1), add("a", 10, day(2)))
    .commit(2, info(2, overwrite("(day#1 = 2024-01-01) AND (id#2L = 1)")), add("b", 10, day(1)))
    .commit(3, info(3), add("c", 10, day(1)));
  byDay("backfilled")
    .commit(1, info(1, overwrite()), add("a", 10, day(1)), add("b", 10, day(2)))
    .commit(2, info(2), add("c", 10, day(2)));

  loaded("scripted_from");
  lake.table("scripted").create(COLUMNS).appends(1, 2);
  mkdirSync(join(lake.folder, "sql"));
  writeFileSync(join(lake.folder, "sql/nightly.sql"), "INSERT INTO scripted SELECT * FROM scripted_from");

  lake
    .table("clicks")
    .create(COLUMNS)
    .commit(1, ...streamed(1, "q1", 4))
    .commit(2, ...streamed(2, "q1", 5));
  const kafka = (offset: number) => [JSON.stringify({ clicks: { 0: offset } })];
  streamCheckpoint(join(lake.root, "checkpoint"), "q1", { 3: kafka(3), 4: kafka(4), 5: kafka(5) });
  await lake.crawl();
  await lake.registry.import({ kind: "sql", paths: [join(lake.folder, "sql")] });
  return {};
});

const stepOf = async (origin: string, at = 0) => (await (await crawled()).registry.taint(origin)).plan[at];
const ask = async (origin: string, ...flags: string[]) =>
  command(["taint", origin, ...flags, "--db", (await crawled()).db]);
const statements = async (origin: string) =>
  (await ask(origin, "--format", "sql")).stdout
    .replaceAll(`${(await crawled()).root}/`, "")
    .split("\n")
    .filter((line) => line !== "" && !line.startsWith("--"));

test("a later DELETE is named before the RESTORE, and made again between the reruns that it came between", async () => {
  const [row] = JSON.parse((await ask("erased@v1", "--format", "json")).stdout);
  expect(row.undoes).toMatchObject([
    { version: 2, operation: "DELETE", user_name: "dpo", predicate: "(email = o'neil@example.com)" },
  ]);
  expect((await ask("erased@v1")).stdout).toMatch(/v2: DELETE by dpo.*Last clean: v0/s);
  expect((await stepOf("erased@v1")).actions.map(({ kind, run_ids }) => [kind, ...run_ids])).toEqual([
    ["remove"],
    ["rerun", "r1"],
    ["redo"],
    ["rerun", "r3"],
  ]);
  expect(await statements("erased@v1")).toEqual([
    "RESTORE TABLE delta.`erased` TO VERSION AS OF 0;",
    "DELETE FROM delta.`erased` WHERE `email` = 'o\\'neil@example.com';",
  ]);
});

test("a job's own delete is rerun with it, and an erasure job's and a write by hand are not", async () => {
  expect((await stepOf("cleared@v1")).undoes.map(({ version }) => version)).toEqual([4, 5]);
});

test("the script runs nothing on a table where a delete cannot be made again, or a commit was never seen", async () => {
  expect((await stepOf("opaque@v1")).warnings).toEqual([expect.stringContaining("for v2")]);
  expect((await stepOf("gap@v1")).warnings).toEqual([expect.stringContaining("No crawl saw v2")]);
  expect([...(await statements("opaque@v1")), ...(await statements("gap@v1"))]).toEqual([]);
  expect((await ask("opaque@v1", "--format", "sql")).stdout).not.toContain("${");
});

test("names are quoted, and a log's text never becomes a statement", async () => {
  expect((await statements(`${ODD}@v1`))[1]).toBe(
    "DELETE FROM delta.`we``ird; DROP TABLE x` WHERE (`id` = 7 OR `id` = 8);",
  );
  expect(await statements("checked@v1")).toEqual([
    "RESTORE TABLE delta.`checked` TO VERSION AS OF 0;",
    "ALTER TABLE delta.`checked` ADD COLUMNS (`late` STRING);",
  ]);
});

test("an overwrite of a table that is appended to is restored, since no rerun brings the old rows back", async () => {
  expect(await stepOf("wiped@v2")).toMatchObject({ method: "restore", last_clean_version: 1 });
  expect(await stepOf("dropped_days@v2")).toMatchObject({ method: "restore" });
});

test("a day that is run again is clean, though the next day's run read the same snapshot", async () => {
  const { registry } = await crawled();
  expect(await registry.taint("events@v1")).toMatchObject({
    rows: [
      { table_name: "events", from_version: 1, to_version: 2, undoes: [] },
      { table_name: "daily", from_version: 1, to_version: 2 },
    ],
    plan: [],
  });
  expect((await registry.taint("events@v2")).plan).toMatchObject([
    { method: "partitions", partitions: ["day=2024-01-02"] },
    { method: "partitions", partitions: ["day=2024-01-02"], actions: [{ kind: "rerun", versions: [2] }] },
  ]);
  expect(await statements("events@v2")).toEqual(["DELETE FROM delta.`events` WHERE `day` = DATE '2024-01-02';"]);
});

test("a read of a partition that the bad write emptied is not clean", async () => {
  expect((await (await crawled()).registry.taint("dropped_days@v2")).rows.at(-1)).toMatchObject({
    table_name: "misses_rows",
    certainty: "possible",
  });
});

test("a job that only an import knows is named by its script", async () => {
  expect((await stepOf("scripted_from@v1", 1)).actions.at(-1).text).toMatch(/^Rerun .*nightly\.sql: v1 of 2024/);
});

test("a stream from outside the lake is named with its checkpoint, and starts anew after its last clean batch", async () => {
  const { actions } = await stepOf("clicks@v2");
  expect(actions.map(({ text }) => text)).toEqual([
    expect.stringMatching(/^Stop the stream q1 \(checkpoint .*checkpoint\)/),
    "Restore v1.",
    expect.stringContaining("new checkpoint folder, from where batch 4 ended"),
  ]);
});

test("a column is not bad in a version that did not have it", async () => {
  const { registry } = await crawled();
  await expect(registry.taint("checked@v1", { column: "late" })).rejects.toThrow("checked had no column late in v1");
});

test.each([
  ["ranged@v1..v3", "The bad versions include v2"],
  ["taken_back@v1", "A later RESTORE took back v2"],
])("a delete that may be a mistake or an erasure is left for a person to settle: %s", async (origin, warning) => {
  const step = await stepOf(origin);
  expect(step.warnings).toEqual([expect.stringContaining(warning)]);
  expect(step.actions).toContainEqual(expect.objectContaining({ kind: "redo", versions: [2] }));
  expect(await statements(origin)).toEqual([]);
});

test("a delete that is itself the fault is not made again", async () => {
  expect(await statements("erased@v2")).toEqual(["RESTORE TABLE delta.`erased` TO VERSION AS OF 1;"]);
});

test("an overwrite of some rows with none is a delete, unless its job loads the table", async () => {
  expect((await stepOf("blanked@v1")).undoes).toMatchObject([{ version: 2, predicate: "id = 7" }]);
  expect((await stepOf("quiet_day@v1")).undoes).toEqual([]);
});

test("no statement drops rows that nothing can write again", async () => {
  expect((await stepOf("brought_back@v1")).warnings).toEqual([expect.stringContaining("The RESTORE in v3")]);
  expect([...(await statements("brought_back@v1")), ...(await statements("converted@v0"))]).toEqual([]);
  expect(await stepOf("backfilled@v2")).toMatchObject({ method: "restore" });
});

test("no rerun doubles rows", async () => {
  expect(await stepOf("first_day@v2")).toMatchObject({ method: "partitions", actions: [{ versions: [2] }] });
  expect(await statements("topped_up@v3")).toEqual(["DELETE FROM delta.`topped_up` WHERE `day` = DATE '2024-01-01';"]);
  expect((await stepOf("twice@v2")).actions.at(-1).text).toContain("also appended twice v1 and twice_log v1");
});

test("a constraint is dropped before its column and stays dropped, and appendOnly waits for the end", async () => {
  expect((await stepOf("altered@v1")).actions.map(({ sql }) => sql?.replace(/^.*?altered` /, ""))).toEqual([
    "TO VERSION AS OF 0;",
    "DROP CONSTRAINT IF EXISTS `named`;",
    "DROP COLUMN `email`;",
    undefined,
    "SET TBLPROPERTIES ('delta.appendOnly' = 'true');",
  ]);
});

test("a table that counts as clean says what is still in doubt, and the script says what is not certain", async () => {
  const { registry } = await crawled();
  expect((await registry.taint("rewritten@v1")).caveats[0]).toContain("v2, an overwrite with no recorded source");
  expect((await registry.taint("half_done@v1")).caveats[0]).toContain("undid the DELETE in v2");
  expect((await ask("dropped_days@v2", "--format", "sql")).stdout).toMatch(
    /2\. misses_rows\n.*possible, but not certain/,
  );
});

test("each write of a run that made several is named", async () => {
  expect((await stepOf("one_run@v1")).actions.at(-1).text).toMatch(/^Rerun load: r1 \(v1, v2, 2024-01-01\)/);
});
