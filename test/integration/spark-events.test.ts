import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cli, ROOT, shell } from "../support/cli.js";
import { testLake } from "../support/lake.js";
import { blocks, page } from "../support/manual.js";
import {
  APP,
  closing,
  ended,
  opening,
  QUERIES,
  queries,
  query,
  rolled,
  STATUS,
  started,
  zstd,
} from "../support/spark-logs.js";
import { denyPrefix, type Minio, startMinio } from "./support/minio.js";
import { type FaultPlan, startProxy } from "./support/proxy.js";

let minio: Minio;
beforeAll(async () => {
  minio = await startMinio();
});
afterAll(() => minio?.stop());

async function bucketOfLogs(Bucket: string, plan?: FaultPlan) {
  const lake = testLake();
  lake.table("orders").create();
  await minio.createBucket(Bucket);
  const proxy = await startProxy(minio.endpoint, plan);
  return {
    ...lake,
    proxy,
    put: (key: string, text: string) =>
      minio.client.send(new PutObjectCommand({ Bucket, Key: `logs/${key}`, Body: zstd.compress(Buffer.from(text)) })),
    /** Runs a command, and gives its requests too. */
    run: async (args: string[], env = {}) => {
      proxy.requests.length = 0;
      const result = await cli([...args, "--db", lake.db], { env: { ...minio.env, ...env, ...proxy.env } });
      return { ...result, requests: proxy.requests.map(({ call, path }) => `${call} ${path}`) };
    },
  };
}

test("a crawl fetches only the files that changed, and stops listing a log that is closed", async () => {
  const { root, put, run, column } = await bucketOfLogs("rolling");
  const crawl = () => run(["crawl", root, "--spark-events", "s3a://rolling/logs/"]);
  const lists = ["LIST rolling/logs/", "LIST rolling/logs/", `LIST rolling/logs/eventlog_v2_${APP}/`];
  const gets = (...indexes: number[]) => indexes.map((index) => `GET rolling/logs/${rolled(index)}`);
  await put(rolled(1), opening() + started(1));
  await put(rolled(2), ended(1));
  expect(await crawl()).toMatchObject({ code: 0, stderr: "", requests: [...lists, ...gets(1, 2)] });
  expect((await crawl()).requests).toEqual(lists);
  expect((await run(["import", "spark-events", "s3://rolling/logs"])).requests).toEqual(lists);

  await put(rolled(2), ended(1) + query(2) + closing);
  await put(STATUS, "");
  expect((await crawl()).requests).toEqual([...lists, ...gets(2)]);
  expect((await crawl()).requests).toEqual(lists.slice(0, 2));
  expect(await column(QUERIES)).toEqual(queries(1, 2));
});

test("noticing logs under a root costs no request", async () => {
  const { put, run } = await bucketOfLogs("noticed");
  await put(APP, opening());
  const { stderr, requests } = await run(["crawl", "s3://noticed"]);
  expect(stderr).toContain("--spark-events s3://noticed/logs");
  expect(requests.filter((request) => request.includes("logs/"))).toEqual(["LIST noticed/logs/"]);
});

test("an import takes one object, with the configuration's settings", async () => {
  const { folder, put, proxy, column } = await bucketOfLogs("single");
  await put("saved", opening() + query(1));
  await put("saved too", opening() + query(2));
  const settings = `spark_events:\n  - path: s3://single\n    endpoint: ${proxy.endpoint}\n`;
  writeFileSync(join(folder, "delta-lineage.yaml"), settings);
  const result = await cli(["import", "spark-events", "s3://single/logs/saved"], { cwd: folder, env: minio.env });
  expect(result).toMatchObject({ code: 0, stderr: "" });
  expect(proxy.requests.map(({ call }) => call)).toEqual(["LIST", "LIST", "GET"]);
  expect(await column(QUERIES)).toEqual(queries(1));
});

test("a running log that is replaced after the listing, and then cut off, is still read", async () => {
  let gets = 0;
  const { put, run, column } = await bucketOfLogs("replaced", async ({ call }) => {
    if (call === "GET" && ++gets === 1) await put(`${APP}.inprogress`, opening() + query(1) + query(2));
    return call === "GET" && gets === 2 ? { kind: "cut" } : undefined;
  });
  await put(`${APP}.inprogress`, opening() + query(1));
  expect(await run(["import", "spark-events", "s3://replaced/logs"])).toMatchObject({ code: 0, stderr: "" });
  expect(await column(QUERIES)).toEqual(queries(1, 2));
});

test("a log that is denied or damaged fails alone, and only the denied one is fetched again", async () => {
  const { root, put, run, column } = await bucketOfLogs("denied");
  await put(`open/${APP}`, opening() + query(1));
  await put("open/application_1_0002", "id,name\n");
  await put(`shut/${APP}`, opening() + query(2));
  const args = ["crawl", root, "--spark-events", "s3://denied/logs"];
  const env = await minio.restrictedEnv(denyPrefix("denied", "logs/shut/", { allowListing: true }));
  expect((await run(args, env)).code).toBe(3);
  const codes = "SELECT code FROM problems WHERE severity = 'error' ORDER BY 1";
  expect(await column(codes)).toEqual(["access-denied", "bad-log-file"]);
  const { requests } = await run(args);
  expect(requests.filter((request) => request.startsWith("GET"))).toEqual([`GET denied/logs/shut/${APP}`]);
  expect(await column(codes)).toEqual(["bad-log-file"]);
  expect(await column(QUERIES)).toEqual(queries(1, 2));
});

test("the walk through start.md goes as printed, with the least policy", async () => {
  const { folder, column, values } = testLake();
  await minio.upload(`${ROOT}fixtures/spark-events/spark4/lake`, "acme-lake");
  await minio.upload(`${ROOT}fixtures/spark-events/spark4/events`, "acme-logs", "spark");
  const env = await minio.restrictedEnv(JSON.parse(page("deploy/crawl-policy.json")));
  const text = page("docs/start.md");
  const [, scheduled] = blocks(text, "cron")[0].split("cd /srv/lineage && ");
  const { code, stdout, stderr } = await shell(blocks(text, "sh").join("") + scheduled, { cwd: folder, env });
  // The first block installs the package, which install.test.ts does.
  const shown = blocks(text, "text").slice(1).join("").trim().split("\n");
  expect([code, stderr, shown.filter((line) => !stdout.split("\n").includes(line))]).toEqual([0, "", []]);
  expect(shown.length).toBeGreaterThan(3);
  expect(await column("SELECT status FROM crawl_runs")).toEqual(Array(3).fill("completed"));
  // The policy reaches the checkpoints of streams, from tables and from files.
  const streamed =
    "SELECT source_table_id IS NULL, count(*) FROM lineage WHERE evidence = 'stream' GROUP BY 1 ORDER BY 1";
  expect(await values(streamed)).toEqual([
    [false, 7],
    [true, 2],
  ]);
});
