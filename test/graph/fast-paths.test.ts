import { copyFileSync, readdirSync, readlinkSync, renameSync } from "node:fs";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Database } from "../../src/duckdb/database.js";
import { openRegistry } from "../../src/index.js";
import { add, info, metaData, protocol, remove, stamp, testLake } from "../support/lake.js";

const TABLES = 5;
// A question about a time reads whole histories for versions and columns, and works out each link's status anew for tables.
const GENERAL = { at: "2200-01-01" };

const write = fc.record({
  table: fc.nat(TABLES - 1),
  sources: fc.array(fc.nat(TABLES), { minLength: 1, maxLength: 2 }),
  kind: fc.constantFrom("Append", "Append", "Overwrite", "Overwrite", "DELETE", "OPTIMIZE", "RESTORE"),
  stamping: fc.constantFrom("sql", "sql", "sql", "swapped", "exact", "changes", "none"),
  job: fc.constantFrom("a", "a", "a", "b", undefined),
  lag: fc.constantFrom(0, 0, 2),
});

/** Returns a function that makes one write. Source number TABLES is outside the lake. */
function pipeline(lake, name: string) {
  const names = Array.from({ length: TABLES + 1 }, (_, index) => `${name}_${index}`);
  const latest = names.map(() => 0);
  let clock = 0;
  for (const [index, table] of names.slice(0, TABLES).entries()) {
    const partitionColumns = index === 1 ? ["y"] : [];
    lake.table(table).commit(0, info(0), protocol(), metaData(table, ["x", "y"], { partitionColumns }), add("f0"));
  }
  return ({ table, sources, kind, stamping, job, lag }) => {
    const version = ++latest[table];
    const read = (source: number) => Math.max(0, latest[source] - lag - Number(source === table));
    const columns = stamping === "swapped" ? "y AS x, x + y AS y" : "x, y";
    const sql = sources.map((source) => `SELECT ${columns} FROM ${names[source]}`).join(" UNION ALL ");
    const declared = sources.map((source) => ({
      table: names[source],
      version: read(source),
      ...(stamping === "changes" ? { changesFromVersion: Math.max(0, read(source) - 1) } : {}),
    }));
    const content = stamping === "exact" || stamping === "changes" ? { sources: declared } : { sql };
    const extra = /^[A-Z]+$/.test(kind)
      ? { operation: kind, operationParameters: { version: String(Math.max(0, version - 2)) } }
      : { operationParameters: { mode: kind }, ...(stamping === "none" ? {} : stamp({ ...content, job })) };
    const file = add(`f${version}`, 10, { dataChange: kind !== "OPTIMIZE" });
    // Table 1 is partitioned, and its overwrites leave the first file.
    const oldest = kind === "Overwrite" ? Number(table === 1) : version;
    const removes = Array.from({ length: version - oldest }, (_, at) => remove(`f${oldest + at}`));
    lake.table(names[table]).commit(version, info(++clock * 3.71875, extra), ...removes, file);
  };
}

test("summaries and packed edges answer as whole histories do, across crawls, and equal a rebuild's", async () => {
  const lake = testLake();
  const runs = Number(process.env["PROPERTY_RUNS"] ?? 4);
  const plans = fc.sample(fc.array(write, { minLength: 40, maxLength: 40 }), { seed: 6, numRuns: runs });
  const writers = plans.map((_, index) => pipeline(lake, `p${index}`));
  const statuses = new Set<string>();
  let compared = 0;
  for (const [from, to] of [
    [0, 34],
    [34, 40],
  ]) {
    for (const [index, plan] of plans.entries()) plan.slice(from, to).forEach(writers[index]);
    if (from > 0) lake.table("p0_2").drop();
    await lake.crawl();
    const tables = (await lake.registry.tables()).rows;
    const commits = (await lake.registry.history()).rows;
    const times = new Map(commits.map((row) => [`${row.table_name}@${row.version}`, row.committed_at]));
    for (const [index, { table_name: name, latest_version: latest }] of tables.entries()) {
      const subjects = [`${name}@v${Math.max(0, Number(latest) - (index % 3))}`, index % 2 ? name : `${name}.x`];
      for (const subject of subjects) {
        const options = { depth: 1 + (index % 4), ...(index % 5 === 0 ? { types: ["table", "job"] as const } : {}) };
        const answer = await lake.registry.lineage(subject, options);
        expect(answer, subject).toEqual(await lake.registry.lineage(subject, { ...options, ...GENERAL }));
        for (const row of answer.rows) {
          statuses.add(row.status);
          expect(row.last_seen_at).toBe(times.get(`${row.target_table}@${row.target_version}`));
        }
        compared += answer.rows.length;
      }
    }
  }
  expect([...statuses].sort()).toEqual(["current", "stopped", "unknown"]);
  expect(compared).toBeGreaterThan(100);

  const summaries = async () => [
    await lake.rows("FROM _derived.links ORDER BY ALL"),
    await lake.rows("FROM _derived.histories ORDER BY ALL"),
    await lake.rows("FROM _derived.commit_counts ORDER BY ALL"),
  ];
  expect(
    await lake.rows(`SELECT table_id, sum(commits) AS commits, sum(with_source) AS sourced, sum(with_exact_version) AS exact
      FROM coverage GROUP BY 1 ORDER BY 1`),
  ).toEqual(
    await lake.rows(`SELECT table_id, count(*) AS commits, count(*) FILTER (has_source) AS sourced,
        count(*) FILTER (has_source AND NOT EXISTS (
          FROM _derived.edges WHERE target_table_id = table_id AND target_version = version AND NOT within_table AND certainty <> 'exact')) AS exact
      FROM _derived.commits WHERE effect <> 'none' GROUP BY 1 ORDER BY 1`),
  );
  expect(await lake.rows("SELECT table_id FROM _derived.histories WHERE has_unsourced ORDER BY 1")).toEqual(
    await lake.rows("SELECT DISTINCT table_id FROM coverage WHERE with_source < commits ORDER BY 1"),
  );
  const crawled = await summaries();
  await lake.registry.rebuild();
  expect(await summaries()).toEqual(crawled);
});

test("calls share one open file, see its successor at once, and let go when idle", async () => {
  const lake = testLake();
  const orders = lake.table("orders").create();
  await lake.crawl();
  const served = `${lake.folder}/served.duckdb`;
  const publish = () => {
    copyFileSync(lake.db, `${served}.new`);
    renameSync(`${served}.new`, served);
  };
  publish();
  orders.appends(1, 1);
  await lake.crawl();

  const opening = vi.spyOn(Database, "openReadOnly");
  const registry = openRegistry(served);
  const ask = () => Promise.all(Array.from({ length: 20 }, async () => (await registry.who("orders")).version));
  const before = ask();
  await registry.tables();
  publish();
  expect(new Set(await ask())).toEqual(new Set([1]));
  expect(new Set(await before)).toEqual(new Set([0]));
  expect(opening).toHaveBeenCalledTimes(2);
  opening.mockRestore();

  if (process.platform !== "linux") {
    process.stderr.write("SKIPPED: only Linux shows whether the old file is let go.\n");
    return;
  }
  const held = () =>
    readdirSync("/proc/self/fd").filter((fd) => {
      try {
        return readlinkSync(`/proc/self/fd/${fd}`).startsWith(served);
      } catch {
        return false;
      }
    });
  await vi.waitFor(() => expect(held()).toEqual([]), { timeout: 20_000 });
});
