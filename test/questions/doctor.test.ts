import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { command } from "../support/command.js";
import { add, hour, HOUR, info, stamp, streamed, testLake } from "../support/lake.js";

const NOW = Math.floor((Date.now() - hour(0)) / HOUR);
const deltaRs = { engineInfo: "delta-rs:py-1.5.0" };

test("records that exist are ranked by the commits that they could explain, and Spark is not asked to stamp", async () => {
  const lake = testLake();
  const emr = { engineInfo: "Apache-Spark/3.5.1-amzn-0 Delta-Lake/3.2.0" };
  lake.table("emr").create(["id"], 0, emr).appends(1, 1, emr).commit(2, info(NOW, emr), add("new"));
  lake.table("bricks").create(["id"], 0, { engineInfo: "Databricks-Runtime/14.3.x-scala2.12" });
  lake.table("trino").create(["id"], 0, { engineInfo: "Trino-440" });
  const sink = lake.table("sink").create(["id"], 0, stamp({ user: "u", sources: [] }));
  for (const version of [1, 2]) sink.commit(version, ...streamed(version, "q", version - 1), add(`f${version}`));
  await lake.crawl();
  const { advice } = await lake.registry.doctor();
  expect(
    advice.map(({ snippet, commits, explains }) => [/^delta-lineage (.*)/m.exec(snippet)?.[1], commits, explains]),
  ).toEqual([
    ["import spark-events LOCATION", 6, "past"],
    ["import sql SQL_FOLDER", 5, "past"],
    ["crawl ROOT --checkpoints CHECKPOINT_FOLDER", 2, "past"],
    ["import databricks EXPORT_FOLDER", 1, "past"],
  ]);
  expect(advice[0]?.tables).toEqual(["emr", "sink", "bricks"]);
  expect(advice[0]?.snippet).toMatch(/--spark-events[^]*EMR[^]*cluster log delivery[^]*spark\.eventLog\.enabled/);
});

test("stamping comes last, counts no past commit, and is for the gaps that writes still leave", async () => {
  const lake = testLake();
  const write = (name: string, ...later: object[]) => {
    const table = lake.table(name).create(["id"], 0, deltaRs);
    for (const [at, extra] of later.entries())
      table.commit(at + 1, info(NOW - 9 + at, { ...deltaRs, ...extra }), add(`f${at}`));
  };
  const stamped = stamp({ user: "u", sources: [] });
  write("retired");
  write("busy", {}, {}, {});
  write("mended", {}, stamped);
  write("two_feeds", stamped, {}, stamped);
  write("unversioned", {}, stamp({ user: "u", sources: ["retired"] }));
  lake.table("by_spark").create();
  await lake.crawl();
  expect((await lake.registry.doctor()).advice).toMatchObject([
    { explains: "past", commits: 1, snippet: expect.stringContaining("spark-events") },
    { explains: "past", commits: 1, snippet: expect.stringContaining("import sql") },
    {
      explains: "future",
      commits: 0,
      tables: ["busy", "two_feeds"],
      snippet: expect.stringContaining("commit_properties"),
    },
    { explains: "future", commits: 0, tables: ["unversioned"], action: expect.stringContaining("source versions") },
  ]);
  const text = (await command(["doctor", "--db", lake.db])).stdout.replace(/\s+/g, " ");
  expect(text).toContain("(up to 1 commit, most in by_spark)");
  expect(text).toMatch(/From now on, stamp .* \(future commits only, most in busy, two_feeds\).* As in 3\./);
});

test("a folder of event logs that the crawl met is named in the commands", async () => {
  const lake = testLake();
  lake.table("t").create();
  const logs = join(lake.root, "spark logs");
  mkdirSync(join(logs, "eventlog_v2_local-1"), { recursive: true });
  writeFileSync(join(logs, "eventlog_v2_local-1/events_1_local-1"), '{"Event":"SparkListenerLogStart"}\n');
  await lake.crawl();
  const [first] = (await lake.registry.doctor()).advice;
  expect(first?.snippet).toContain(`delta-lineage import spark-events '${logs}'\n`);
  expect(first?.snippet).toContain(`--spark-events '${logs}'`);
});

test("a mount that several names need is advised before any record, since none could match without it", async () => {
  const lake = testLake();
  const spark = { engineInfo: "Apache-Spark/3.5.1 Delta-Lake/3.2.0" };
  for (const name of ["shop/a", "shop/b"]) lake.table(name).create(["id"], 0, spark).appends(1, 3, spark);
  lake.table("shop/c").create(["id"], 9, stamp({ sources: [{ path: "/mnt/x/other/a" }, { path: "/mnt/x/other/b" }] }));
  await lake.crawl();
  const { advice } = await lake.registry.doctor();
  expect(advice.slice(0, 2).map(({ snippet, commits }) => [snippet.split("\n")[0], commits])).toEqual([
    [`delta-lineage alias add /mnt/x/other ${lake.root}/shop`, 2],
    ["delta-lineage import spark-events LOCATION", 9],
  ]);
});
