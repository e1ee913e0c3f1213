import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CreateBucketCommand, GetObjectCommand } from "@aws-sdk/client-s3";
import { expect, onTestFinished, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { MAIN, ROOT, run } from "../support/cli.js";
import { scratchFolder, stamp } from "../support/lake.js";
import { shardedLake } from "../support/shards.js";
import { startMinio } from "./support/minio.js";

test("the manifest's commands crawl and merge through a bucket, and a shard with problems succeeds", async () => {
  const minio = await startMinio();
  onTestFinished(() => minio.stop());
  await minio.client.send(new CreateBucketCommand({ Bucket: "acme-ops" }));
  const lake = shardedLake();
  lake.table(lake.pathIn(0, "a")).create().file("00000000000000000001.json", "{");
  lake.table(lake.pathIn(1, "b")).create(["id"], 1, stamp("SELECT id FROM a"));
  const bin = scratchFolder();
  writeFileSync(join(bin, "delta-lineage"), `#!/bin/sh\nexec "${process.execPath}" "${MAIN}" "$@"\n`, { mode: 0o755 });

  const manifest = readFileSync(join(ROOT, "deploy/indexed-job.yaml"), "utf8");
  const [settings, crawl, merge] = parseAllDocuments(manifest).map((document) => document.toJS());
  expect(Number(settings.data.SHARDS)).toBe(crawl.spec.completions);
  const pod = (job, extra = {}) => {
    const [program, ...args] = job.spec.template.spec.containers[0].command;
    const own = { ROOT: lake.root, SHARDS: "2", DELTA_LINEAGE_CACHE: scratchFolder() };
    return run(program, args, {
      env: { ...settings.data, ...minio.env, ...own, PATH: `${bin}:${process.env["PATH"]}`, ...extra },
    });
  };
  const shards = await Promise.all(["0", "1", "2"].map((index) => pod(crawl, { JOB_COMPLETION_INDEX: index })));
  expect(shards.map(({ code }) => code)).toEqual([0, 0, 2]);
  expect(await pod(merge)).toMatchObject({ code: 0, stdout: expect.stringContaining("1 new edge") });

  const { Body } = await minio.client.send(new GetObjectCommand({ Bucket: "acme-ops", Key: "lineage.duckdb" }));
  writeFileSync(lake.merged.file, await Body!.transformToByteArray());
  expect(await lake.crawl()).toMatchObject({ errors: 1 });
  await lake.expectEqual();
});
