import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Database } from "../../src/duckdb/database.js";
import { FORMAT } from "../../src/registry/migrate.js";
import { ROOT } from "../support/cli.js";
import { command } from "../support/command.js";
import { scratchFolder, testLake } from "../support/lake.js";
import { alter, released } from "../support/registry-files.js";

// Registries that have run one of these never run it again, so a change belongs in a new file. List that here at its release.
const RELEASED = {
  "007-baseline.sql": "11e3bd401ad7f056",
  "008-shared-texts.sql": "84530f54e69071ca",
  "009-attribution-and-spark-events.sql": "8415e8d1eaee3425",
  "010-statistics-and-reads.sql": "532efbbbcf7d7054",
  "011-audit.sql": "a55c37931fea7ff7",
  "012-counts-and-folder-tags.sql": "6002a483389eadb7",
};

test("no released migration is edited", () => {
  const digestOf = (name: string) =>
    createHash("sha256")
      .update(readFileSync(join(ROOT, "src/registry/migrations", name), "utf8").replaceAll("\r\n", "\n"))
      .digest("hex")
      .slice(0, 16);
  expect(Object.fromEntries(Object.keys(RELEASED).map((name) => [name, digestOf(name)]))).toEqual(RELEASED);
});

const sorted = (rows: readonly object[]) => rows.map((row) => JSON.stringify(row)).sort();

/** Leaves out the answers that were wrong or missing in that release. */
function uncorrected(view: string, rows) {
  // These overwrites removed no file, so they were not of the whole table.
  if (view === "commits") return rows.map((row) => (row.table_name === "rebuilt" ? { ...row, effect: null } : row));
  // The stamps of raw_orders name a source, which kept a definition from giving its columns.
  const isFilledIn = (row) => row.source_table === "shop.orders" && row.target_table === "raw_orders";
  if (view === "coverage")
    return rows.map((row) => (row.table_name === "raw_orders" ? { ...row, with_columns: null } : row));
  if (view === "data_lineage") return rows.map((row) => (isFilledIn(row) ? { ...row, field_mappings: null } : row));
  if (view === "column_lineage") return rows.filter((row) => !isFilledIn(row));
  // The ambiguous name `customers` was taken for an unrelated import's `shop.customers`.
  if (view === "problems") return rows.filter(({ message }) => !message.startsWith("The SQL of order_details"));
  if (!["column_graph", "object_lineage", "objects", "owners", "tags"].includes(view)) return rows;
  return rows.filter(
    (row) => !isFilledIn(row) && !/^(?:shop\.)?customers$/.test(row.source_table ?? row.table_name ?? row.name),
  );
}

async function storedFormat(db: string) {
  const database = await Database.openReadOnly(db);
  return database.rows("SELECT format FROM _raw.registry").finally(() => database.close());
}

test("every row of every view of format 7 survives, and only a write changes the file", async () => {
  const lake = testLake();
  const views = released(lake.db);
  const before = readFileSync(lake.db);
  expect(await lake.registry.who("rebuilt", "v2")).toMatchObject({ sql_text: expect.stringMatching(/measure_9 > 2$/) });
  expect(readFileSync(lake.db).equals(before)).toBe(true);

  await lake.registry.rebuild();
  expect(await storedFormat(lake.db)).toEqual([{ format: FORMAT }]);
  expect(Object.keys(views)).toHaveLength(28);
  for (const [view, rows] of Object.entries(views)) {
    const columns = Object.keys(rows[0] ?? {}).map((name) => `"${name}"`);
    const now = await lake.rows(`SELECT ${columns.join(", ") || "*"} FROM "${view}"`);
    expect(sorted(uncorrected(view, now)), view).toEqual(sorted(uncorrected(view, rows)));
  }
  expect(await lake.column("SELECT count(*) FROM _raw.commits WHERE length(commit_info) > 1500")).toEqual([0]);
});

test("a migrated registry has the tables of a new one, and goes on with crawls and requests", async () => {
  const [lake, fresh] = [testLake(), testLake()];
  const { commits, change_requests } = released(lake.db);
  for (const each of [lake, fresh]) {
    each.table("t").create();
    await each.crawl();
  }
  const shape = `SELECT schema_name, table_name, column_name, data_type, is_nullable, column_default FROM duckdb_columns()
    WHERE NOT internal ORDER BY schema_name, table_name, column_index`;
  expect(await lake.values(shape)).toEqual(await fresh.values(shape));
  expect(await lake.column("SELECT count(*) FROM commits")).toEqual([commits.length + 1]);
  await lake.registry.rejectChange(change_requests[0]["id"] as string, { as: "steward", reason: "Not now" });
  expect(await lake.column("SELECT state FROM change_requests")).toEqual(["rejected"]);
});

test("every CSV column of release 0.1 is where it was", async () => {
  const db = join(scratchFolder(), "everyday.db");
  released(db);
  const fixtures = join(ROOT, "fixtures");
  for (const line of readFileSync(join(fixtures, "format-7/csv-headers.tsv"), "utf8").trim().split(/\r?\n/)) {
    const [words, header] = line.split("\t");
    const args = words.split(" ").map((word) => word.replace("FIXTURES", fixtures));
    const { stdout } = await command([...args, "--db", db, "--format", "csv"]);
    const before = header.split(",");
    expect.soft(stdout.split("\n")[0].split(",").slice(0, before.length), words).toEqual(before);
  }
});

test("the edges that format 7 gave to a table from a backup go back to the one that was read", async () => {
  const lake = testLake();
  const { tables, lineage } = released(lake.db, "rolled-back");
  const restored = tables.find((table) => table["table_name"] === "a" && table["status"] === "active");
  expect(lineage.map((edge) => edge["source_table_id"])).toEqual(Array(11).fill(restored?.["table_id"]));
  await lake.registry.rebuild();
  const sources = "SELECT status FROM lineage JOIN tables ON table_id = source_table_id ORDER BY target_version";
  expect(await lake.column(sources)).toEqual([...Array(10).fill("replaced"), "active"]);
});

test("views that another release made are made anew, and a format that no release wrote is refused", async () => {
  const lake = testLake();
  lake.table("t").create();
  await lake.crawl();
  await alter(lake.db, "CREATE OR REPLACE VIEW jobs AS SELECT 'old' AS job_id; UPDATE _raw.registry SET views = 1");
  expect(await lake.rows("FROM jobs")).toEqual([]);
  await lake.crawl();
  expect(await lake.rows("FROM jobs")).toEqual([]);
  await alter(lake.db, "UPDATE _raw.registry SET format = 6");
  expect((await command(["tables", "--db", lake.db])).stderr).toMatch(/format 6, which no release wrote/);
});
