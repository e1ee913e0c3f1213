import { CreateBucketCommand } from "@aws-sdk/client-s3";
import { expect, onTestFinished, test, vi } from "vitest";
import { cli } from "../support/cli.js";
import { scratchFolder, testLake } from "../support/lake.js";
import { startServer } from "../support/server.js";
import { startMinio } from "./support/minio.js";
import { startProxy } from "./support/proxy.js";

test("a server follows a registry in a bucket with few requests, and outlasts the bucket's failure", async () => {
  const minio = await startMinio();
  onTestFinished(() => minio.stop());
  await minio.client.send(new CreateBucketCommand({ Bucket: "served" }));
  const [db, lake, proxy] = ["s3://served/lineage.duckdb", testLake(), await startProxy(minio.endpoint)];
  const server = await startServer(db, [], { ...minio.env, ...proxy.env, DELTA_LINEAGE_CACHE: scratchFolder() });
  onTestFinished(async () => {
    await server.stop();
  });
  const who = () => server.ask("api/v1/who?table=orders");
  const until = (check: () => Promise<void>) => vi.waitFor(check, { timeout: 30_000, interval: 200 });
  expect((await who()).body.error.code).toBe("no-registry");

  const table = lake.table("orders").create();
  const env = { ...minio.env, DELTA_LINEAGE_CACHE: scratchFolder() };
  for (const version of [1, 2]) {
    table.appends(version, version);
    expect(await cli(["crawl", lake.root, "--db", db], { env })).toMatchObject({ code: 0 });
    await until(async () => expect((await who()).body.version).toBe(version));
  }

  const [before, startedAt] = [proxy.requests.length, Date.now()];
  await Promise.all(Array.from({ length: 30 }, () => Promise.all([who(), server.ask("page/session")])));
  expect(proxy.requests.length - before).toBeLessThanOrEqual(2 + (Date.now() - startedAt) / 1000);

  proxy.plan = () => ({ kind: "error", status: 403, code: "AccessDenied" });
  await until(async () => {
    await who();
    expect(server.output.stderr).toContain("answers come from the last copy");
  });
  expect((await who()).body.version).toBe(2);
});
