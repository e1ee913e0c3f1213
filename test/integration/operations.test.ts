import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { cli, MAIN } from "../support/cli.js";
import { padded, testLake } from "../support/lake.js";
import { type Minio, startMinio } from "./support/minio.js";
import { startProxy } from "./support/proxy.js";

let minio: Minio;
beforeAll(async () => {
  minio = await startMinio();
});
afterAll(() => minio?.stop());

test.each([
  ["SIGTERM", 143],
  ["SIGINT", 130],
] as const)("a slow crawl publishes as it goes, and %s keeps what it has read since", async (signal, code) => {
  const lake = testLake();
  lake.table("quick").create().appends(1, 2);
  lake.table("slow").create().appends(1, 9);
  const bucket = signal.toLowerCase();
  await minio.upload(lake.root, bucket);
  const proxy = await startProxy(minio.endpoint, ({ path }) =>
    path.endsWith(`${padded(5)}.json`) ? { kind: "stall" } : undefined,
  );
  const args = ["crawl", `s3://${bucket}`, "--db", lake.db, "--publish-every", "100ms"];
  const child = spawn(process.execPath, [MAIN, ...args], { env: { ...minio.env, ...proxy.env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  const commits = () => lake.values("SELECT table_name, count(*) FROM commits GROUP BY 1 ORDER BY 1");
  await vi.waitFor(async () => expect(await commits()).toEqual([["quick", 3]]), { timeout: 60_000, interval: 100 });

  child.kill(signal);
  expect(await once(child, "close")).toEqual([code, null]);
  expect(await commits()).toEqual([
    ["quick", 3],
    ["slow", 9],
  ]);
  expect(await cli(args, { env: minio.env })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("1 new commit,"),
  });
  expect(await lake.column("SELECT status FROM crawl_runs ORDER BY run_id")).toEqual(["interrupted", "completed"]);
});
