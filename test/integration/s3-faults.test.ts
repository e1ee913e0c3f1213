import { randomBytes } from "node:crypto";
import { DeleteObjectCommand, PutObjectCommand } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import type { StorageCall } from "../../src/core/access.js";
import { openRegistry } from "../../src/index.js";
import { type LakeOptions, openLakeStorage } from "../../src/storage/lake-storage.js";
import type { StoredFile } from "../../src/storage/storage.js";
import { padded, testLake } from "../support/lake.js";
import { CRAWL_TIMES, viewRows } from "../support/views.js";
import { useEnvironment } from "./support/environment.js";
import { type Minio, startMinio } from "./support/minio.js";
import { type Fault, type FaultPlan, INTERNAL_ERROR, SLOW_DOWN, seededFaults, startProxy } from "./support/proxy.js";

/** Seconds. The waits between tries follow from it. */
const TIMEOUT = 1;
const CONTENT = randomBytes(200_000);

let minio: Minio;
const put = (Key: string, Body: Uint8Array | string) =>
  minio.client.send(new PutObjectCommand({ Bucket: "files", Key, Body }));

beforeAll(async () => {
  minio = await startMinio();
  await minio.createBucket("files");
  await Promise.all([put("one/file", CONTENT), ...Array.from({ length: 60 }, (_, n) => put(`many/${n}`, `${n}`))]);
});
beforeEach(() => useEnvironment(minio.env));
afterAll(() => minio?.stop());

async function behindProxy(options: Partial<LakeOptions> = {}, timeout = TIMEOUT) {
  const proxy = await startProxy(minio.endpoint);
  const calls: StorageCall[] = [];
  const access = { "s3://": { endpoint: proxy.endpoint, timeout } };
  const storage = openLakeStorage({ concurrency: 16, access, onCall: (call) => calls.push(call), ...options });
  onTestFinished(() => storage.close());
  const filesIn = async (folder: string) => (await storage.list(`s3://files/${folder}`)).files;
  const statuses = (call: string) => calls.filter((made) => made.call === call).map(({ status }) => status);
  return { proxy, calls, storage, access, filesIn, statuses };
}

async function contentOf(file: StoredFile | undefined, chunks: Buffer[] = []) {
  await file?.read((chunk) => chunks.push(Buffer.from(chunk)));
  return Buffer.concat(chunks);
}

const inTurn =
  (...faults: Fault[]): FaultPlan =>
  () =>
    faults.shift();

describe("a read", () => {
  test("goes on where it broke off, and each try is reported", async () => {
    const { proxy, calls, filesIn } = await behindProxy();
    const [file] = await filesIn("one");
    proxy.plan = inTurn(SLOW_DOWN, { kind: "cut" }, { kind: "reset" }, { kind: "stall-body" }, INTERNAL_ERROR);
    expect((await contentOf(file)).equals(CONTENT)).toBe(true);
    expect(calls.slice(1).map(({ status, retried }) => [status, retried])).toEqual([
      ["503 SlowDown", true],
      ["ECONNRESET", true],
      ["ECONNRESET", true],
      ["timeout", true],
      ["500 InternalError", true],
      ["ok", false],
    ]);
    expect(calls.at(-1)).toMatchObject({ storage: "s3", call: "GET", location: "s3://files/one/file", bytes: 50_000 });
    expect(proxy.requests.at(-1)?.headers).toMatchObject({ range: "bytes=150000-", "if-match": file?.stat().tag });
  });

  test("hands no byte on twice where Range is ignored, and takes no stranger's page for the file", async () => {
    const { proxy, filesIn } = await behindProxy();
    const [file] = await filesIn("one");
    const whole: Fault = { kind: "answer", status: 200, headers: { etag: file?.stat().tag }, body: CONTENT };
    proxy.plan = inTurn({ kind: "answer", status: 200, body: "<html>Sign in</html>" }, { kind: "cut" }, whole);
    expect((await contentOf(file)).equals(CONTENT)).toBe(true);
    expect(proxy.faults).toHaveLength(3);
  });

  test("never mixes two objects", async () => {
    const { proxy, filesIn } = await behindProxy();
    await put("replaced/file", CONTENT);
    const [file] = await filesIn("replaced");
    proxy.plan = async ({ repeats }) => {
      if (repeats === 0) return { kind: "cut" };
      await put("replaced/file", randomBytes(CONTENT.length));
    };
    const chunks: Buffer[] = [];
    await expect(contentOf(file, chunks)).rejects.toThrow("was replaced while it was being read");
    expect(Buffer.concat(chunks).equals(CONTENT.subarray(0, 100_000))).toBe(true);

    await put("replaced/file", "shorter");
    proxy.plan = () => {};
    await expect(contentOf(file)).rejects.toThrow("was replaced");
  });

  test("ends with its reader's own error, and is not tried again", async () => {
    const { filesIn, statuses } = await behindProxy();
    const mistake = new Error("not JSON");
    const reading = (await filesIn("one"))[0]?.read(() => {
      throw mistake;
    });
    await expect(reading).rejects.toBe(mistake);
    expect(statuses("GET")).toEqual(["abandoned"]);
  });

  test("that always fails is given up, and holds no other back", async () => {
    const { proxy, filesIn, statuses } = await behindProxy();
    const [bad, good] = await filesIn("many");
    proxy.plan = ({ path }) => (path === `files/many/${bad?.name}` ? INTERNAL_ERROR : undefined);
    await expect(contentOf(bad)).rejects.toThrow(
      "could not be read in 10 tries: the server answered 500 InternalError",
    );
    expect(statuses("GET")).toHaveLength(10);
    expect(String(await contentOf(good))).toBe(good?.name);
  });

  test("reaches keys with any characters", async () => {
    const { filesIn } = await behindProxy();
    const names = ["a b+c%20", "(it's)*!~", '&<>"=?#', "größe 订单"];
    await Promise.all(names.map((name) => put(`odd (1)+&/${name}`, name)));
    const files = await filesIn("odd (1)+&");
    expect(await Promise.all(files.map(async (file) => String(await contentOf(file))))).toEqual(names.toSorted());
    expect(files.map(({ name }) => name)).toEqual(names.toSorted());
  });
});

const rewritten = (from: RegExp, to: string): Fault => ({
  kind: "rewrite",
  body: (xml) => String(xml).replace(from, to),
});

test.each<[string, Fault]>([
  ["half of the XML", { kind: "rewrite", body: (xml) => xml.subarray(0, xml.length / 2) }],
  ["nothing", { kind: "answer", status: 200, body: "" }],
  ["an error under status 200", { kind: "error", status: 200, code: "InternalError" }],
  ["a gateway's 404", { kind: "answer", status: 404, body: "Not found" }],
  ["NoSuchKey", { kind: "error", status: 404, code: "NoSuchKey" }],
  ["more to come, and no token", rewritten(/<IsTruncated>false/, "<IsTruncated>true")],
  ["another folder's keys", rewritten(/<Key>many/g, "<Key>other")],
])("a listing that gets %s fails", async (_, fault) => {
  const { proxy, filesIn } = await behindProxy({}, 0.25);
  proxy.plan = () => fault;
  await expect(filesIn("many")).rejects.toMatchObject({ code: "storage-failed" });
});

test("throttling slows all requests down", async () => {
  const { proxy, filesIn } = await behindProxy({}, 2);
  const files = await filesIn("many");
  let open = 0;
  proxy.plan = async () => {
    if (open >= 3) return SLOW_DOWN;
    open++;
    await new Promise((resolve) => setTimeout(resolve, 15));
    open--;
  };
  const contents = await Promise.all(files.map((file) => contentOf(file)));
  expect(contents.map(String)).toEqual(files.map(({ name }) => name));
  // Backing off alone, with 16 still sent at once, is turned away more often than this.
  expect(proxy.faults.length).toBeLessThan(files.length);
});

test.each<Fault>([{ kind: "stall" }, INTERNAL_ERROR])(
  "a bucket that stops answering ($kind) is left alone, and then asked again",
  async (fault) => {
    const { proxy, filesIn } = await behindProxy({}, 0.3);
    const files = await filesIn("many");
    proxy.plan = () => fault;
    const messages = new Set<string>();
    for (const file of files) await contentOf(file).catch((error: Error) => messages.add(error.message));
    expect([...messages]).toEqual([expect.stringContaining("s3://files has stopped answering")]);
    expect(proxy.faults.length).toBeLessThan(15);
    proxy.plan = () => {};
    await vi.waitFor(() => contentOf(files[0]), { timeout: 10_000 });
  },
);

test("an endpoint where nothing listens fails after a few tries", async () => {
  const { proxy, storage, statuses } = await behindProxy();
  await proxy.stop();
  await expect(storage.resolveRoot("s3://files")).rejects.toThrow("cannot be reached (ECONNREFUSED)");
  expect(statuses("LIST")).toHaveLength(4);
});

test.each<Fault>([{ kind: "stall" }, SLOW_DOWN])("a signal ends requests, queues and waits ($kind)", async (fault) => {
  const [controller, reason] = [new AbortController(), new Error("enough")];
  const { proxy, filesIn } = await behindProxy({ signal: controller.signal }, 3600);
  const files = await filesIn("many");
  proxy.plan = () => fault;
  const reads = Promise.all(files.map((file) => contentOf(file).catch((error: unknown) => error)));
  await vi.waitFor(() => expect(proxy.faults.length).toBeGreaterThanOrEqual(16), { timeout: 10_000 });
  controller.abort(reason);
  expect(new Set(await reads)).toEqual(new Set([reason]));
  await expect(filesIn("many")).rejects.toBe(reason);
});

test("a clock that is wrong is set by the server's", async () => {
  const { filesIn, statuses } = await behindProxy({}, 10);
  const now = Date.now.bind(Date);
  const clock = vi.spyOn(Date, "now").mockImplementation(() => now() - 3_600_000);
  onTestFinished(() => clock.mockRestore());
  expect(await filesIn("one")).toHaveLength(1);
  expect(statuses("LIST")).toEqual(["403 RequestTimeTooSkewed", "ok"]);
});

test("crawls through faults store whole commits, drop no table, and end equal to a clean one", async () => {
  const lake = testLake();
  const tables = ["a", "b/c", "b/d", "e"].map((path) => lake.table(path).create().appends(1, 9));
  await minio.upload(lake.root, "stormy");
  const { proxy, access } = await behindProxy();
  const crawl = () => lake.registry.crawl("s3://stormy", { access });
  const faults: Fault[] = [SLOW_DOWN, INTERNAL_ERROR, { kind: "reset" }, { kind: "cut" }, { kind: "cut", share: 0.9 }];
  proxy.plan = seededFaults(1, 0.6, [...faults, ...faults, { kind: "stall" }, { kind: "stall-body" }], 2);
  expect(await crawl()).toMatchObject({ new_commits: 40, errors: 0, warnings: 0 });
  expect(new Set(proxy.faults.map(({ kind }) => kind)).size).toBe(5);

  // Now faults that last: a commit that breaks off after its first action, a log that cannot be listed, and a cleanup.
  for (const table of tables) table.appends(10, 11);
  await minio.upload(lake.root, "stormy");
  const vanishing = `e/_delta_log/${padded(10)}.json`;
  proxy.plan = async ({ path, headers }) => {
    if (path === `stormy/a/_delta_log/${padded(10)}.json`) return { kind: "cut", share: headers.range ? 0 : 0.9 };
    if (path === "stormy/b/c/_delta_log/") return INTERNAL_ERROR;
    if (path === `stormy/${vanishing}`)
      await minio.client.send(new DeleteObjectCommand({ Bucket: "stormy", Key: vanishing }));
  };
  await crawl();
  expect(
    await lake.values(
      "SELECT location, version, code FROM problems WHERE code IN ('storage-failed', 'file-vanished') ORDER BY 1",
    ),
  ).toEqual([
    ["s3://stormy/a", 10, "storage-failed"],
    ["s3://stormy/b/c", null, "storage-failed"],
    ["s3://stormy/e", 10, "file-vanished"],
  ]);
  expect(await lake.column("SELECT DISTINCT status FROM tables")).toEqual(["active"]);
  const tenth =
    "SELECT table_name FROM commits WHERE version = 10 UNION SELECT table_name FROM file_actions WHERE version = 10";
  expect(await lake.column(tenth)).toEqual(["d"]);

  await minio.upload(lake.root, "stormy");
  proxy.plan = seededFaults(2, 0.5, faults, 100);
  await crawl();
  const clean = openRegistry(`${lake.folder}/clean.duckdb`);
  await clean.crawl("s3://stormy");
  expect(await viewRows(lake.registry, CRAWL_TIMES)).toEqual(await viewRows(clean, CRAWL_TIMES));
});
