import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ListObjectsV2Command, PutObjectCommand } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import type { S3Access } from "../../src/core/access.js";
import { openLakeStorage } from "../../src/storage/lake-storage.js";
import { openS3Client } from "../../src/storage/s3/client.js";
import { settingsOf } from "../../src/storage/s3/settings.js";
import { cli } from "../support/cli.js";
import { scratchFolder, streamCheckpoint, testLake } from "../support/lake.js";
import { useEnvironment } from "./support/environment.js";
import { denyPrefix, type Minio, type S3Env, startMinio } from "./support/minio.js";
import { type Fault, type ProxiedRequest, startProxy } from "./support/proxy.js";

const ROLE = "arn:aws:iam::123456789012:role/reader";
const EXPIRED: Fault = { kind: "error", status: 400, code: "ExpiredToken" };

/** The environment names `home`, and `away` has other keys. */
let [home, away] = [] as unknown as [Minio, Minio];
beforeAll(async () => {
  [home, away] = await Promise.all([startMinio(), startMinio()]);
  for (const [Key, { client, createBucket }] of Object.entries({ "t/home": home, "t/away": away })) {
    await createBucket("shared");
    await client.send(new PutObjectCommand({ Bucket: "shared", Key, Body: Key }));
  }
});
beforeEach(() => useEnvironment(home.env));
afterAll(() => Promise.all([home?.stop(), away?.stop()]));

const keysOf = (env: S3Env) =>
  `aws_access_key_id = ${env.AWS_ACCESS_KEY_ID}\naws_secret_access_key = ${env.AWS_SECRET_ACCESS_KEY}\n` +
  (env.AWS_SESSION_TOKEN ? `aws_session_token = ${env.AWS_SESSION_TOKEN}\n` : "");
const keyOf = ({ headers }: ProxiedRequest) => /Credential=([^/]+)/.exec(headers.authorization ?? "")?.[1];

function awsConfig(content: string) {
  const file = join(scratchFolder(), "config");
  writeFileSync(file, content);
  vi.stubEnv("AWS_CONFIG_FILE", file);
  return file;
}

function lister(access: S3Access) {
  const storage = openLakeStorage({ concurrency: 8, access: { "s3://shared": access } });
  onTestFinished(() => storage.close());
  return async () => (await storage.list("s3://shared/t")).files.map(({ name }) => name);
}

test("one crawl reads each root with its own settings, and keeps no secret", async () => {
  const lake = testLake();
  lake.table("t").create().appends(1, 1);
  streamCheckpoint(join(lake.folder, "streams/q"), "query", { 0: ["{}"] });
  await Promise.all([
    home.upload(lake.root, "ours"),
    away.upload(lake.root, "theirs", "lake"),
    away.upload(join(lake.folder, "streams"), "streams"),
  ]);
  const proxy = await startProxy(away.endpoint);
  const AWS_CONFIG_FILE = awsConfig(`[profile away]\n${keysOf(away.env)}`);
  writeFileSync(
    join(lake.folder, "delta-lineage.yaml"),
    `roots:
  - s3://ours
  - path: s3://theirs/lake
    endpoint: ${proxy.endpoint}
    profile: away
    role: ${ROLE}
    external_id: partner-7
    requester_pays: true
checkpoints: {path: "s3://streams", endpoint: "${away.endpoint}", profile: away}`,
  );
  const result = await cli(["crawl", "--format", "json"], { cwd: lake.folder, env: { ...home.env, AWS_CONFIG_FILE } });
  expect(result).toMatchObject({ code: 0, stderr: "" });
  expect(JSON.parse(result.stdout)).toMatchObject([{ tables: 2, new_commits: 4, errors: 0 }]);

  const [assumed, ...reads] = proxy.requests;
  const form = Object.fromEntries(new URLSearchParams(String(assumed?.body)));
  expect(form).toMatchObject({ Action: "AssumeRole", RoleArn: ROLE, ExternalId: "partner-7" });
  expect(new Set(reads.map(({ call }) => call))).toEqual(new Set(["LIST", "GET"]));
  for (const { headers } of reads) {
    expect(headers).toMatchObject({ "x-amz-request-payer": "requester", "x-amz-security-token": expect.any(String) });
  }
  const stored = readFileSync(lake.db);
  for (const { env } of [home, away]) expect(stored.includes(env.AWS_SECRET_ACCESS_KEY)).toBe(false);
});

test("a root's profile wins over the environment with its keys, region and endpoint", async () => {
  const proxy = await startProxy(away.endpoint);
  vi.stubEnv("AWS_REGION", "eu-north-1");
  awsConfig(`[profile away]\nregion = us-east-1\nendpoint_url = ${proxy.endpoint}\n${keysOf(away.env)}`);
  expect(await lister({ profile: "away" })()).toEqual(["away"]);
  const client = await openS3Client({ profile: "away", requesterPays: true }, 1);
  onTestFinished(() => client.destroy());
  expect((await client.send(new ListObjectsV2Command({ Bucket: "shared" }))).Contents).toMatchObject([
    { Key: "t/away" },
  ]);
  expect(proxy.requests.map(({ headers }) => headers["x-amz-request-payer"])).toEqual([undefined, "requester"]);
  await expect(lister({ profile: "awya" })()).rejects.toThrow("There is no AWS profile named awya");
});

test("a profile's own role is assumed at its endpoint", async () => {
  awsConfig(`[profile keys]\n${keysOf(away.env)}
[profile reader]\nrole_arn = ${ROLE}\nsource_profile = keys\nendpoint_url = ${away.endpoint}`);
  expect(await lister({ profile: "reader" })()).toEqual(["away"]);
});

test("path style follows the endpoint, wherever that is set", async () => {
  awsConfig(`[profile p]\nservices = local\n[services local]\ns3 =\n  endpoint_url = http://localhost/
[profile q]\nendpoint_url = https://s3.example.com\ns3 =\n  addressing_style = path`);
  vi.stubEnv("AWS_ENDPOINT_URL", "");
  vi.stubEnv("AWS_PROFILE", "p");
  expect(await settingsOf({})).toMatchObject({ endpoint: "http://localhost", pathStyle: true });
  expect(await settingsOf({ profile: "q" })).toMatchObject({ endpoint: "https://s3.example.com", pathStyle: true });
  expect(await settingsOf({ endpoint: "http://minio.lake.svc.cluster.local" })).toMatchObject({ pathStyle: true });
  expect(await settingsOf({ endpoint: "https://s3.eu-west-1.amazonaws.com" })).toMatchObject({
    pathStyle: false,
    roleEndpoint: undefined,
  });
});

test("the wrong region is put right once", async () => {
  const proxy = await startProxy(home.endpoint);
  const list = lister({ endpoint: proxy.endpoint, region: "eu-west-1" });
  expect([await list(), await list()]).toEqual([["home"], ["home"]]);
  const regions = () => proxy.requests.splice(0).map(({ headers }) => headers.authorization?.split("/")[2]);
  expect(regions()).toEqual(["eu-west-1", "us-east-1", "us-east-1"]);

  // AWS says it in another way than MinIO.
  const moved: Fault = {
    kind: "error",
    status: 301,
    code: "PermanentRedirect",
    headers: { "x-amz-bucket-region": "us-east-1" },
  };
  proxy.plan = ({ headers }) => (headers.authorization?.includes("us-east-1") ? undefined : moved);
  expect(await lister({ endpoint: proxy.endpoint, region: "ap-south-1" })()).toEqual(["home"]);
  expect(regions()).toEqual(["ap-south-1", "us-east-1"]);
});

test("a role whose keys expire is assumed again, once for all requests", async () => {
  const proxy = await startProxy(home.endpoint);
  const list = lister({ endpoint: proxy.endpoint, role: ROLE });
  await list();
  const first = keyOf(proxy.requests.at(-1) as ProxiedRequest);
  proxy.plan = (request) => (keyOf(request) === first ? EXPIRED : undefined);
  expect((await Promise.all(Array.from({ length: 8 }, list))).flat()).toEqual(Array(8).fill("home"));
  expect(proxy.requests.filter(({ call }) => call === "POST")).toHaveLength(2);
});

test("keys that expire are read again from their file, and give one error where it has no newer ones", async () => {
  const temporary = await home.restrictedEnv(denyPrefix("other", ""));
  const file = awsConfig(`[profile p]\n${keysOf(temporary)}`);
  const proxy = await startProxy(home.endpoint);
  const list = lister({ endpoint: proxy.endpoint, profile: "p" });
  await list();
  writeFileSync(file, `[profile p]\n${keysOf(home.env)}`);
  proxy.plan = (request) => (keyOf(request) === temporary.AWS_ACCESS_KEY_ID ? EXPIRED : undefined);
  expect(await list()).toEqual(["home"]);

  proxy.plan = () => EXPIRED;
  const errors = new Set<unknown>();
  for (let n = 0; n < 20; n++) await list().catch((error: unknown) => errors.add(error));
  expect([...errors]).toMatchObject([{ code: "bad-credentials", message: expect.stringContaining("have expired") }]);
  expect(proxy.faults.length).toBeLessThan(10);
});

test("a role that is refused is named, and a signal ends the wait for one", async () => {
  await expect(lister({ endpoint: away.endpoint, role: ROLE })()).rejects.toThrow(`${ROLE} could not be assumed`);

  const controller = new AbortController();
  const proxy = await startProxy(home.endpoint, () => (controller.abort("enough"), { kind: "stall" }));
  const access = { "s3://": { endpoint: proxy.endpoint, role: ROLE, timeout: 3600 } };
  await expect(openLakeStorage({ concurrency: 1, access, signal: controller.signal }).list("s3://shared")).rejects.toBe(
    "enough",
  );
});

test("credentials in a URL reach no message", async () => {
  const storage = openLakeStorage({ concurrency: 1 });
  onTestFinished(() => storage.close());
  for (const root of ["s3a://AKIA:hunter2/x@shared/t", "s3://hunter2@shared", "ftp://user:hunter2@127.0.0.1/t"]) {
    await expect(storage.resolveRoot(root)).rejects.toMatchObject({ message: "A root's URL holds credentials." });
  }
  expect(await lister({ endpoint: home.endpoint.replace("//", "//user:hunter2@") })()).toEqual(["home"]);
  await expect(lister({ endpoint: "user:hunter2@127.0.0.1" })()).rejects.toThrow(
    /^The S3 endpoint is no \S+ or \S+ URL\.$/,
  );
});
