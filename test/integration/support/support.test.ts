// Other suites trust these helpers: a policy that denied nothing would let their tests pass for the wrong reason.
import { fileURLToPath } from "node:url";
import { GetObjectCommand, ListObjectsV2Command } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, test } from "vitest";
import { clientFor, denyPrefix, type Minio, startMinio } from "./minio.js";
import { python, tools } from "./tools.js";

const firstCommit = (table: string) =>
  new GetObjectCommand({ Bucket: "lake", Key: `shop/${table}/_delta_log/${"0".repeat(20)}.json` });
const listing = (Prefix: string) => new ListObjectsV2Command({ Bucket: "lake", Prefix, Delimiter: "/" });
const denied = { name: "AccessDenied" };
const lake = fileURLToPath(new URL("../../../fixtures/lake", import.meta.url));

let minio: Minio;
beforeAll(async () => {
  minio = await startMinio();
  await minio.upload(lake, "lake", "shop");
});
afterAll(() => minio?.stop());

test("deltalake reads a lake that was uploaded to an existing bucket", async () => {
  await minio.upload(lake, "lake", "copy");
  const script = "import sys, deltalake; print(deltalake.DeltaTable(sys.argv[1]).version())";
  expect(await python(script, ["s3://lake/copy/raw_orders"], { env: minio.env })).toBe("7\n");
});

test("restricted keys are denied one prefix and no other", async () => {
  const client = clientFor(await minio.restrictedEnv(denyPrefix("lake", "shop/customers/")));
  await expect(client.send(firstCommit("customers"))).rejects.toMatchObject(denied);
  await expect(client.send(listing("shop/customers/_delta_log/"))).rejects.toMatchObject(denied);
  expect((await client.send(listing("shop/"))).CommonPrefixes).toContainEqual({ Prefix: "shop/customers/" });
  expect(await (await client.send(firstCommit("raw_orders"))).Body?.transformToString()).toContain("commitInfo");
  client.destroy();
});

test("restricted keys can list what they cannot read", async () => {
  const client = clientFor(await minio.restrictedEnv(denyPrefix("lake", "shop/customers/", { allowListing: true })));
  await expect(client.send(firstCommit("customers"))).rejects.toMatchObject(denied);
  expect((await client.send(listing("shop/customers/_delta_log/"))).KeyCount).toBe(2);
  client.destroy();
});

test("the two Pythons hold the oldest and the newest DuckDB", async () => {
  const script = "import duckdb; print(duckdb.__version__)";
  expect(await python(script, [], { interpreter: tools.oldDuckdbPython })).toMatch(/^1\.1\./);
  expect(await python(script)).toMatch(/^2\./);
});
