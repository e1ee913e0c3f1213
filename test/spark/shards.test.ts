import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MAIN, ROOT, run } from "../support/cli.js";
import { shardedLake } from "../support/shards.js";

const BIN = join(ROOT, ".tools/spark-venv/bin");

test("two executors crawl the shards, one task twice, and the merge equals an unsharded crawl", {
  timeout: 900_000,
}, async () => {
  const lake = shardedLake();
  cpSync(join(ROOT, "fixtures/spark/lake"), lake.root, { recursive: true });
  lake.table("it's $(damaged)").create().file("00000000000000000001.json", "{");
  const config = join(lake.folder, "delta-lineage.yaml");
  writeFileSync(config, JSON.stringify({ mounts: { "/lake": lake.root } }));
  await lake.crawl({ lineage: { mounts: { "/lake": lake.root } } });

  // The first crawl to end reports a failure, after it has published.
  const program = join(lake.folder, "delta-lineage");
  const script = `"${process.execPath}" "${MAIN}" "$@"; code=$?; mkdir "${lake.folder}/failed" 2>/dev/null && exit 1; exit $code`;
  writeFileSync(program, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const events = join(lake.folder, "events");
  mkdirSync(events);
  const settings = {
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": false,
    "spark.cores.max": 2,
    "spark.scheduler.minRegisteredResourcesRatio": 1,
    "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
    "spark.eventLog.enabled": true,
    "spark.eventLog.dir": events,
    "spark.eventLog.compress": false,
    "spark.eventLog.rolling.enabled": false,
  };
  const python = join(BIN, "python");
  const { code, stdout, stderr } = await run(
    join(BIN, "spark-submit"),
    [
      "--master",
      "local-cluster[2,1,1024]",
      ...Object.entries(settings).flatMap(([name, value]) => ["--conf", `${name}=${value}`]),
      join(ROOT, "deploy/spark_crawl.py"),
      "lake",
      "--shards",
      "4",
      "--shard-folder",
      "shards",
      "--db",
      lake.merged.file,
      "--program",
      program,
      "--",
      "--config",
      config,
    ],
    {
      cwd: lake.folder,
      env: {
        PATH: `${BIN}:${process.env["PATH"]}`,
        PYSPARK_PYTHON: python,
        PYSPARK_DRIVER_PYTHON: python,
        SPARK_LOCAL_IP: "127.0.0.1",
        SPARK_LOCAL_HOSTNAME: "localhost",
      },
    },
  );
  expect(code, (stdout + stderr).slice(-6000)).toBe(3);

  const tasks = readdirSync(events)
    .filter((name) => !name.startsWith("."))
    .flatMap((name) => readFileSync(join(events, name), "utf8").trim().split("\n"))
    .map((line) => JSON.parse(line))
    .filter((event) => event.Event === "SparkListenerTaskEnd")
    .map((event) => event["Task Info"]);
  const succeeded = tasks.filter((task) => !task.Failed);
  expect([tasks.length, succeeded.length]).toEqual([5, 4]);
  expect(new Set(succeeded.map((task) => task["Executor ID"]))).toEqual(new Set(["0", "1"]));
  await lake.expectEqual();
});
