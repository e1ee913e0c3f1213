import { copyFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { savedChangeOf } from "../../src/evidence/saved-commit.js";
import { openRegistry, type Registry } from "../../src/index.js";
import { mapIn, structIn } from "../../src/sources/history/cells.js";
import { readSavedRows } from "../../src/sources/history/rows.js";
import { ImportSession } from "../../src/sources/import-session.js";
import { cli, ROOT } from "../support/cli.js";
import { command } from "../support/command.js";
import { add, hour, info, metaData, protocol, remove, scratchFolder, stamp, testLake } from "../support/lake.js";
import { importFacts, statement } from "../support/statements.js";
import { viewRows } from "../support/views.js";

const SAVED = join(ROOT, "fixtures/history");
const ZONE = "America/New_York";
type Lake = ReturnType<typeof testLake>;

const importHistory = (registry: Registry, table: string, path: string, timeZone?: string) =>
  registry.import({ kind: "history", table, path, timeZone });

function saved(lake: Lake, name: string, rows: object[]) {
  writeFileSync(join(lake.folder, name), JSON.stringify(rows, null, 1));
  return join(lake.folder, name);
}

const row = (version: number, extra = {}) => ({
  version,
  timestamp: new Date(hour(version)).toISOString(),
  operation: "WRITE",
  operationParameters: { mode: "Append" },
  ...extra,
});

async function expectSameAfterRebuild(registry: Registry) {
  const before = await viewRows(registry);
  await registry.rebuild();
  expect(await viewRows(registry)).toEqual(before);
}

async function rowsOf(path: string) {
  const session = new ImportSession(scratchFolder(), null);
  const rows = await readSavedRows({ kind: "history", table: "", path, timeZone: ZONE }, session);
  expect(session.rejections).toEqual([]);
  // Spark's JSON leaves a null out in some places, and not in others.
  return JSON.parse(
    JSON.stringify(
      rows.map(({ version, time, info }) => ({ version, time, info })),
      (_, value) => value ?? undefined,
    ),
  );
}

test.each(
  ["json", "parquet"]
    .map((kind) => `orders.${kind}`)
    .concat("orders-json.csv", "orders-text.csv", "orders-pandas.csv", "orders-show.txt", "orders-vertical.txt"),
)("%s, as Spark saved it, gives back each commitInfo", async (name) => {
  const rows = await rowsOf(join(SAVED, name));
  expect(rows).toHaveLength(10);
  for (const { version, time, info } of rows) {
    const file = join(SAVED, `lake/orders/_delta_log/${String(version).padStart(20, "0")}.json`);
    const { commitInfo } = JSON.parse(readFileSync(file, "utf8").split("\n")[0], (_, value) => value ?? undefined);
    const { timestamp, txnId, operationParameters, ...rest } = commitInfo;
    expect(info).toMatchObject(rest);
    for (const [key, value] of Object.entries<string | boolean | undefined>(operationParameters))
      if (value !== undefined) expect(String(info.operationParameters[key])).toBe(String(value));
    expect(Math.abs(time - timestamp)).toBeLessThan(10_000);
  }
});

test("Spark's expired commits come back with their users, counts and lineage", async () => {
  const lake = testLake();
  cpSync(join(SAVED, "lake"), join(lake.root, "default"), { recursive: true });
  const whole = openRegistry(join(lake.folder, "whole.duckdb"));
  await whole.crawl(lake.root);
  lake.table("default/orders").cleanUp(8);
  lake.table("default/copy").cleanUp(1);
  await lake.crawl();
  await expect(lake.registry.who("orders", { version: 2 })).rejects.toThrow("was never seen");

  const text = join(SAVED, "orders-text.csv");
  await expect(importHistory(lake.registry, "orders", text)).rejects.toMatchObject({
    hint: expect.stringContaining("--time-zone"),
  });
  await expect(importHistory(lake.registry, "orders", join(SAVED, "orders-truncated.txt"))).rejects.toThrow(
    "cut short",
  );
  await expect(importHistory(lake.registry, "copy", text, ZONE)).rejects.toThrow("contradicts the log of copy");
  expect(await importHistory(lake.registry, "orders", text, ZONE)).toMatchObject({
    records: 10,
    new_records: 8,
    rejected: 0,
  });
  expect(await importHistory(lake.registry, "orders", join(SAVED, "orders.parquet"))).toMatchObject({ new_records: 0 });
  await importHistory(lake.registry, "copy", join(SAVED, "copy.json"));

  for (const query of [
    `SELECT version, operation, effect, user_name, sql_text, read_version, rows_added, rows_updated, rows_deleted
     FROM commits WHERE table_name = 'orders' ORDER BY 1`,
    "SELECT version, files_added, files_removed, bytes_added FROM commits WHERE table_name = 'orders' AND version <> 7 ORDER BY 1",
    "SELECT source_table, source_version, target_table, target_version, evidence, certainty FROM lineage ORDER BY ALL",
  ]) {
    const { rows } = await whole.sql(query);
    expect(rows.length).toBeGreaterThan(4);
    expect(await lake.rows(query)).toEqual(rows);
  }
  expect(
    await lake.values(
      "SELECT origin, time_source, files_added, modified_at FROM commits WHERE operation = 'ADD COLUMNS'",
    ),
  ).toEqual([["saved-history", "history", null, null]]);
  expect(await lake.registry.who("orders", { version: 7 })).toMatchObject({ schema_changes: null });
  expect((await lake.registry.blame("orders")).rows).toContainEqual(
    expect.objectContaining({ version: 5, finding: "restore" }),
  );
  await expect(lake.registry.files("orders", { version: 2 })).rejects.toThrow(
    "are unknown: its commit is from saved history",
  );
  expect(await lake.registry.diff("orders", 2, 9)).toMatchObject({ files_added: null, from: { files: null } });

  const [who, history] = await Promise.all([
    command(["who", "orders", "v2", "--db", lake.db]),
    command(["history", "orders", "--files", "--db", lake.db]),
  ]);
  expect(who.stdout).toMatch(/UPDATE by analyst[^]*Known from +saved history/);
  expect(history.stdout.match(/its files are unknown/g)).toHaveLength(8);
  await expectSameAfterRebuild(lake.registry);
});

test("saved versions settle inferences, yield to a later crawl, and survive a merge and a prune", async () => {
  const lake = testLake();
  const source = lake.table("s").appends(4, 5);
  await source.checkpoint(4, protocol(), metaData("s"), add("f0"), add("f4"));
  lake.table("t").create(["id"], 2.5, stamp("INSERT INTO t SELECT id FROM s"));
  await lake.crawl();
  const other = join(lake.folder, "other.duckdb");
  copyFileSync(lake.db, other);

  const rows = [0, 1, 2, 3].map((version) => row(version, { userName: "saved" }));
  const summary = await importHistory(lake.registry, "s", saved(lake, "h.json", [...rows, row(6), { version: 1 }]));
  expect(summary).toMatchObject({ new_records: 4, changed_edges: 1, rejected: 2 });
  expect(summary.rejections.map(({ message }) => message).join()).toMatch(/no timestamp.*v6 is newer.*Crawl the table/);
  expect(summary.caveats.join()).toContain("nothing proves");
  expect(await lake.values("SELECT source_version, certainty FROM lineage")).toEqual([[2, "inferred"]]);
  expect(await lake.values("SELECT first_version FROM tables WHERE table_name = 's'")).toEqual([[0]]);

  // A correction replaces what the first file said.
  const later = saved(lake, "later.json", [row(2, { timestamp: hour(2.75), userName: "saved" })]);
  expect((await importHistory(lake.registry, "s", later)).caveats.join()).toContain("earlier import on v2");
  expect(await lake.column("SELECT source_version FROM lineage")).toEqual([1]);

  const merged = openRegistry(other);
  await merged.merge(lake.db);
  expect(await viewRows(merged)).toEqual(await viewRows(lake.registry));

  source.commit(3, info(3, { userName: "crawled" }), add("f3"));
  await lake.crawl({ full: true });
  await lake.registry.prune({ fileActions: true, olderThan: "1d" });
  await merged.merge(lake.db);
  for (const registry of [lake.registry, merged]) {
    const { rows: commits } = await registry.history({ table: "s", until: new Date(hour(3)).toISOString() });
    expect(commits.map(({ user_name, origin }) => `${user_name} ${origin}`)).toEqual([
      "crawled log",
      ...Array(3).fill("saved saved-history"),
    ]);
  }
  await expectSameAfterRebuild(merged);
});

test("history that cannot be this table's changes nothing, and taint does not trust unlisted files", async () => {
  const lake = testLake();
  const table = lake.table("t").create().appends(1, 1);
  await lake.crawl();
  table.cleanUp(4);
  table.commit(4, info(4, { operationMetrics: { numOutputRows: "10" } }), add("f4"));
  await table.checkpoint(4, protocol(), metaData(`id-${table.location}`), add("f0"), add("g"), add("f4"));
  table.commit(5, info(5, { operation: "DELETE" }), remove("g"));
  await lake.crawl();
  const bytes = readFileSync(lake.db);
  const refusals: [object[], string][] = [
    [[row(2), row(4, { operation: "MERGE" })], "v4 has another operation"],
    [[row(2), row(4, { operationMetrics: { numOutputRows: "11" } })], "v4 has another numOutputRows"],
    [[row(2), row(4, { timestamp: hour(-500) })], "its v4 is from 2023"],
    [[row(2, { timestamp: hour(-500) })], "dated before the log's v1"],
    [[row(2), row(2, { operation: "MERGE" })], "two different commits as v2"],
    [[{ id: 1 }], "no row with a version"],
  ];
  for (const [rows, message] of refusals)
    await expect(importHistory(lake.registry, "t", saved(lake, "h.json", rows))).rejects.toThrow(message);
  expect(readFileSync(lake.db).equals(bytes)).toBe(true);

  expect(await lake.column("SELECT code FROM problems")).toEqual(["history-gap"]);
  await importHistory(lake.registry, "t", saved(lake, "h.json", [row(2), row(3, { operation: "OPTIMIZE" }), row(4)]));
  expect(await lake.column("SELECT code FROM problems")).toEqual([]);
  for (const bad of [1, 2]) {
    const { rows } = await lake.registry.taint(`t@v${bad}`);
    expect(rows.map(({ from_version, to_version, certainty }) => [from_version, to_version, certainty])).toEqual([
      [bad, 4, "certain"],
      [5, null, "possible"],
    ]);
  }
});

test("a redacted registry keeps no value from saved history", async () => {
  const lake = testLake();
  cpSync(join(SAVED, "lake"), lake.root, { recursive: true });
  lake.table("orders").cleanUp(8);
  await lake.crawl({ redact: true });
  const input = readFileSync(join(SAVED, "orders-show.txt"), "utf8");
  expect(input).toMatch(/planted-value[^]*held, by/);
  const { code } = await cli(["import", "history", "orders", "-", "--time-zone", ZONE, "--db", lake.db], { input });
  expect(code).toBe(0);
  const stored = await lake.column("SELECT commit_info FROM _raw.saved_commits");
  expect(stored).toHaveLength(8);
  expect(JSON.stringify(stored)).not.toMatch(/planted|held|注文|the rest/);
  expect(
    await lake.column(
      "SELECT target_version FROM lineage WHERE target_table = 'orders' AND source_table = 'raw' ORDER BY 1",
    ),
  ).toEqual([0, 1, 4]);
});

test("a saved commit that turns up in the log is derived anew, even where it then has no evidence", async () => {
  const lake = testLake();
  const table = lake.table("t").create().appends(2, 2);
  await lake.crawl();
  await importHistory(lake.registry, "t", saved(lake, "t.json", [{ version: 1, ...info(1).commitInfo }]));
  await importFacts(lake.db, "rules", [statement("t", ["raw"])]);
  await importFacts(lake.db, "rules", []);
  table.appends(1, 1);
  await lake.crawl();
  const crawled = await viewRows(lake.registry);
  await lake.registry.rebuild();
  expect(crawled).toEqual(await viewRows(lake.registry));
});

test("Databricks' structs are read in each form", () => {
  const job = { jobId: "7", jobName: "load, daily", jobRunId: "8", runId: "9", jobOwnerId: "1", triggerType: null };
  expect(structIn("{7, load, daily, 8, 9, 1, null}", "job")).toEqual(job);
  expect(
    structIn("Row(jobId='7', jobName='load, daily', jobRunId='8', runId='9', jobOwnerId='1', triggerType=None)", "job"),
  ).toEqual(job);
  expect(structIn("[7, load, 9, 1, manual]", "job")).toMatchObject({ jobName: "load", runId: "9" });
  expect(structIn("{4443029}", "notebook")).toEqual({ notebookId: "4443029" });
  for (const text of [
    "[mode -> Append, by -> [a, b]]",
    "{mode=Append, by=[a, b]}",
    "[('mode', 'Append'), ('by', '[a, b]')]",
  ])
    expect(mapIn(text)).toEqual({ mode: "Append", by: "[a, b]" });
  expect(mapIn("{mode -> App")).toBeNull();
});

test("what the metrics do not settle stays unknown", () => {
  const operationMetrics = {
    numAddedFiles: "0",
    numRemovedFiles: "0",
    numDeletionVectorsAdded: "1",
    numDeletedRows: "1",
  };
  expect(savedChangeOf({ operation: "DELETE", operationMetrics }, 3)).toMatchObject({
    files_added: null,
    files_removed: null,
    rows_deleted: 1,
  });
  for (const operation of ["WRITE", "FSCK", null])
    expect(savedChangeOf({ operation }, 3)).toMatchObject({ effect: "unknown", rows_added: null, files_added: null });
});
