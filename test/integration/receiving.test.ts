import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CreateBucketCommand, DeleteObjectCommand, ListObjectsV2Command, PutObjectCommand } from "@aws-sdk/client-s3";
import { expect, onTestFinished, test, vi } from "vitest";
import { writeRegistry } from "../../src/registry/publish/publish.js";
import { cli } from "../support/cli.js";
import { holdWriteLock, inboxOf, receiver, runEvent, SOON } from "../support/events.js";
import { scratchFolder, testLake } from "../support/lake.js";
import { startMinio } from "./support/minio.js";
import { python } from "./support/tools.js";

const TOKEN = "a-token-for-the-tests";
const JOBS = `
import os, signal, sys, uuid
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import DatasetEvent, InputDataset, Job, JobEvent, OutputDataset, Run, RunEvent, RunState, StaticDataset

url, token, pid = sys.argv[1:]
at = "2024-01-01T02:00:00Z"
def client(**more):
    return OpenLineageClient(config={"transport": {"type": "http", "url": url, "auth": {"type": "api_key", "apiKey": token}, **more}})
def ran(name):
    return RunEvent(eventType=RunState.COMPLETE, eventTime=at, run=Run(str(uuid.uuid4())), job=Job("shop", name),
        inputs=[InputDataset("kafka://broker", "clicks")], outputs=[OutputDataset("postgres://db:5432", name)])

eager = client(type="async_http", compression="gzip")
for _ in range(30):
    eager.emit(ran("async"))
assert eager.transport.close(60)
plain = client()
plain.emit(JobEvent(eventTime=at, job=Job("shop", "rule")))
plain.emit(DatasetEvent(eventTime=at, dataset=StaticDataset("kafka://broker", "clicks")))
plain.emit(ran("plain"))
client(compression="gzip").emit(ran("gzip"))
os.kill(int(pid), signal.SIGKILL)
`;

test("a kill -9 right after the answer loses none of the Python client's events", async () => {
  const lake = testLake();
  lake.table("orders").create();
  await lake.crawl();
  const config = join(lake.folder, "config.yaml");
  writeFileSync(config, "server: {tokens: [{name: spark, env: SPARK_TOKEN}]}");
  const server = await receiver(lake.db, ["--config", config], { SPARK_TOKEN: TOKEN });
  expect((await server.post(runEvent("stranger"))).status).toBe(401);
  // So that nothing is published before the kill.
  const writer = await holdWriteLock(lake.db);
  await python(JOBS, [server.url, TOKEN, String(server.pid)]);
  expect(await server.stop()).toBeNull();
  await writer.kill();
  expect(await lake.rows("FROM imports")).toEqual([]);

  const crawled = await cli(["crawl", lake.root, "--db", lake.db]);
  expect(crawled).toMatchObject({ code: 0, stderr: expect.stringContaining("Published 34 OpenLineage events") });
  expect(inboxOf(lake.db)).toEqual([]);
  expect(await lake.values("SELECT origin, documents FROM imports")).toEqual([["http:spark", 34]]);
  expect(await lake.values("SELECT job_id, count(*) FROM lineage GROUP BY 1 ORDER BY 1")).toEqual([
    ["async", 30],
    ["gzip", 1],
    ["plain", 1],
  ]);
});

test("events for a registry in a bucket wait in the bucket, and outlive the server's disk", async () => {
  const minio = await startMinio();
  onTestFinished(() => minio.stop());
  const [Bucket, db] = ["registries", "s3://registries/team a/lineage.duckdb"];
  await minio.client.send(new CreateBucketCommand({ Bucket }));
  const pod = () => ({ ...minio.env, DELTA_LINEAGE_CACHE: scratchFolder() });
  const Prefix = "team a/lineage.duckdb.events/";
  const waiting = async () => (await minio.client.send(new ListObjectsV2Command({ Bucket, Prefix }))).KeyCount;
  const pause = { Bucket, Key: `${Prefix}pause-a-until-${Date.now() + 600_000}` };
  await minio.client.send(new PutObjectCommand({ ...pause, Body: Buffer.alloc(0) }));

  const first = await receiver(db, [], pod());
  await first.accept(runEvent("a"));
  await first.stop();
  expect(await waiting()).toBe(2);
  const lake = testLake();
  lake.table("orders").create();
  const crawled = await cli(["crawl", lake.root, "--db", db], { env: pod() });
  expect(crawled).toMatchObject({ code: 0, stderr: expect.stringContaining("Published 1 OpenLineage event") });

  await minio.client.send(new DeleteObjectCommand(pause));
  const second = await receiver(db, [], pod());
  for (const name of Object.keys(process.env)) if (name.startsWith("AWS_")) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(pod())) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  // A writer on another machine, who is slower than the stream. At last the event waits beside its request for a pause.
  const events = ["b", "c", "d"];
  await writeRegistry({ file: db }, { create: false }, async () => {
    await second.accept(runEvent(events.shift()!));
    await expect.poll(waiting, SOON).toBe(events.length > 0 ? 0 : 2);
  });
  await expect.poll(waiting, SOON).toBe(0);
  const jobs = await cli(["sql", "SELECT job_id FROM lineage ORDER BY 1", "--db", db, "--format", "json"], {
    env: pod(),
  });
  expect(JSON.parse(jobs.stdout)).toEqual(["a", "b", "c", "d"].map((job_id) => ({ job_id })));
});
