import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  CreateBucketCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  ListMultipartUploadsCommand,
  PutObjectCommand,
} from "@aws-sdk/client-s3";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { Database } from "../../src/duckdb/database.js";
import { writeRegistry } from "../../src/registry/publish/publish.js";
import { publishedFile } from "../../src/registry/publish/published-file.js";
import { cli, FIXTURE_LAKE, ROOT, run } from "../support/cli.js";
import { scratchFolder } from "../support/lake.js";
import { denyPrefix, type Minio, startMinio } from "./support/minio.js";
import { type Fault, INTERNAL_ERROR, type ProxiedRequest, startProxy } from "./support/proxy.js";

const Bucket = "registries";
let minio: Minio;
beforeAll(async () => {
  minio = await startMinio();
  await minio.client.send(new CreateBucketCommand({ Bucket }));
});
afterAll(() => minio?.stop());
afterEach(() => void (vi.unstubAllEnvs(), vi.restoreAllMocks()));

const note = (text: string) => `CREATE TABLE IF NOT EXISTS notes (text VARCHAR); INSERT INTO notes VALUES ('${text}')`;
/** Random text does not compress, so this takes the file past one part. */
const BALLAST = "CREATE TABLE ballast AS SELECT uuid() AS a, uuid() AS b FROM range(600000)";

/** A new key, which this process reaches through a proxy and with a cache of its own. */
async function newRegistry() {
  const Key = `team a/${randomUUID()}.duckdb`;
  const place = { file: `s3://${Bucket}/${Key}` };
  const proxy = await startProxy(minio.endpoint);
  const cache = scratchFolder();
  for (const name of Object.keys(process.env)) if (name.startsWith("AWS_")) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({ ...minio.env, ...proxy.env, DELTA_LINEAGE_CACHE: cache }))
    vi.stubEnv(name, value);
  const isOwn = ({ path }: ProxiedRequest) => path === `${Bucket}/${Key}`;
  const isCommit = (request: ProxiedRequest) =>
    isOwn(request) &&
    request.method !== "GET" &&
    Boolean(request.headers["if-match"] ?? request.headers["if-none-match"]);
  /** The settings of a process on a machine of its own. */
  const elsewhere = () => ({ ...minio.env, DELTA_LINEAGE_CACHE: scratchFolder() });
  return {
    place,
    proxy,
    object: { Bucket, Key },
    isCommit,
    elsewhere,
    isDownload: (request: ProxiedRequest) => request.method === "GET" && "if-match" in request.headers,
    write: (sql: string, create = true) => writeRegistry(place, { create }, (database) => database.run(sql)),
    writeElsewhere: async (...texts: string[]) => {
      const script = `import { writeRegistry } from "${ROOT}dist/registry/publish/publish.js";
        for (const sql of ${JSON.stringify(texts.map(note))})
          await writeRegistry(${JSON.stringify(place)}, { create: true }, (database) => database.run(sql));`;
      const result = await run(process.execPath, ["--input-type=module", "-e", script], { env: elsewhere() });
      expect(result).toMatchObject({ code: 0, stderr: "" });
    },
    /** Acts on the first request that would replace the object. */
    onCommit: (act: () => Promise<Fault | void> | Fault) => {
      let hasActed = false;
      proxy.plan = (request) => (isCommit(request) && !hasActed ? ((hasActed = true), act()) : undefined);
    },
    forget: () => vi.stubEnv("DELTA_LINEAGE_CACHE", scratchFolder()),
    notes: async () => {
      const database = await Database.openReadOnly((await publishedFile(place)).path);
      const rows = await database.rows<{ text: string }>("FROM notes").finally(() => database.close());
      return rows.map(({ text }) => text);
    },
  };
}

test("a crawl from one machine, a tag from another, and a question from a third", async () => {
  const { place, elsewhere } = await newRegistry();
  const command = (...args: string[]) => cli([...args, "--db", place.file], { env: elsewhere() });
  expect(await command("crawl", FIXTURE_LAKE, "--require-existing")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`There is no registry at ${place.file}.`),
  });
  expect(await command("crawl", FIXTURE_LAKE)).toMatchObject({ code: 0 });
  expect(await command("tag", "customers", "gold")).toMatchObject({ code: 0 });
  expect((await command("tag")).stdout).toContain("gold");
});

describe("racing writers", () => {
  test("in separate processes lose nothing, from the very first write", async () => {
    const { writeElsewhere, notes } = await newRegistry();
    const texts = ["a", "b", "c"].map((name) => [`${name}1`, `${name}2`]);
    await Promise.all(texts.map((own) => writeElsewhere(...own)));
    expect((await notes()).sort()).toEqual(texts.flat());
  });

  test("the loser works again on the winner's file, after a 409 too", async () => {
    const { write, writeElsewhere, onCommit, notes } = await newRegistry();
    onCommit(() => writeElsewhere("winner"));
    await write(note("loser"));
    onCommit(() => ({ kind: "error", status: 409, code: "ConditionalRequestConflict" }));
    await write(note("overlapped"));
    expect(await notes()).toEqual(["winner", "loser", "overlapped"]);
  });

  test("a large file goes in parts, which meet the same condition and are not left behind", async () => {
    const { write, writeElsewhere, onCommit, notes, proxy, forget } = await newRegistry();
    await write(note("first"));
    onCommit(() => writeElsewhere("winner"));
    await write(`${BALLAST}; ${note("loser")}`);
    expect(proxy.requests.some(({ url }) => url.searchParams.get("partNumber") === "2")).toBe(true);
    onCommit(() => ({ kind: "reset", forwarded: true }));
    await write(note("unanswered"));
    forget();
    expect(await notes()).toEqual(["first", "winner", "loser", "unanswered"]);
    expect((await minio.client.send(new ListMultipartUploadsCommand({ Bucket }))).Uploads ?? []).toEqual([]);
  });

  test("a write whose answer is lost counts once, also when another has built on it", async () => {
    const { write, writeElsewhere, onCommit, notes, proxy, isCommit } = await newRegistry();
    onCommit(() => ({ kind: "reset", forwarded: true }));
    await write(note("landed"));
    onCommit(() => INTERNAL_ERROR);
    await write(note("sent twice"));
    let commits = 0;
    proxy.plan = (request) => {
      if (!isCommit(request)) return undefined;
      return ++commits === 1 ? { kind: "reset", forwarded: true } : writeElsewhere("on top");
    };
    await write(note("covered"));
    expect(await notes()).toEqual(["landed", "sent twice", "covered", "on top"]);
  });

  test("a registry that is deleted under a writer is not started again", async () => {
    const { write, onCommit, object } = await newRegistry();
    await write(note("first"));
    // This is what AWS answers. Older MinIOs accept the write, which puts the whole registry back.
    onCommit(async () => {
      await minio.client.send(new DeleteObjectCommand(object));
      return { kind: "error", status: 404, code: "NoSuchKey" };
    });
    await expect(write(note("second"))).rejects.toMatchObject({ code: "no-registry" });
  });

  test("a server that refuses a true condition is not taken for a rival", async () => {
    const { write, proxy, isCommit } = await newRegistry();
    proxy.plan = (request) =>
      isCommit(request) ? { kind: "error", status: 412, code: "PreconditionFailed" } : undefined;
    await expect(write(note("a"))).rejects.toThrow("nobody else changes it");
  });

  test("a server that ignores conditions is refused before the registry is written", async () => {
    const { write, proxy, isCommit } = await newRegistry();
    proxy.plan = ({ method }) =>
      method === "PUT" ? { kind: "answer", status: 200, headers: { etag: '"1"' }, body: "" } : undefined;
    await expect(write(note("a"))).rejects.toThrow("does not honor If-Match");
    expect(proxy.requests.filter(isCommit)).toEqual([]);
  });
});

describe("readers", () => {
  test("download a version once between them, never the writer's own, and clear old ones", async () => {
    const { place, write, proxy, isDownload, forget } = await newRegistry();
    await write(note("a"));
    await publishedFile(place);
    expect(proxy.requests.filter(isDownload)).toHaveLength(0);
    forget();
    const [{ path }, other] = await Promise.all([publishedFile(place), publishedFile(place)]);
    expect(other.path).toBe(path);
    expect(proxy.requests.filter(isDownload)).toHaveLength(1);
    expect([statSync(path).mode & 0o777, statSync(dirname(path)).mode & 0o777]).toEqual([0o400, 0o700]);

    await write(note("b"));
    const copies = () => readdirSync(dirname(path)).filter((name) => name.endsWith(".duckdb"));
    const newer = await publishedFile(place);
    expect(copies()).toHaveLength(2);
    vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
    await publishedFile(place);
    expect(copies().map((name) => join(dirname(path), name))).toEqual([newer.path]);
  });

  test("resume a download that is cut or stalls, repeat one that is damaged, and follow a replacement", async () => {
    const { place, object, write, writeElsewhere, proxy, isDownload, forget, notes } = await newRegistry();
    await write(note("a"));
    const whole = await (await minio.client.send(new GetObjectCommand(object))).Body!.transformToByteArray();
    const damage: Fault = { kind: "rewrite", body: (body) => body.fill(1, 20_000, 20_100) };
    const fetchWith = (...faults: (() => Fault | Promise<void>)[]) => {
      forget();
      proxy.plan = (request) => (isDownload(request) ? faults.shift()?.() : undefined);
      return publishedFile(place);
    };
    vi.stubEnv("DELTA_LINEAGE_S3_TIMEOUT", "1");
    const { path } = await fetchWith(
      () => ({ kind: "cut" }),
      () => ({ kind: "stall-body" }),
      () => damage,
    );
    vi.stubEnv("DELTA_LINEAGE_S3_TIMEOUT", undefined);
    expect(readFileSync(path).equals(whole)).toBe(true);
    expect(proxy.requests.filter(isDownload)[1]?.headers.range).toMatch(/^bytes=[1-9]\d*-$/);
    await expect(
      fetchWith(
        () => damage,
        () => damage,
      ),
    ).rejects.toThrow("checksum");
    await fetchWith(() => writeElsewhere("b"));
    expect(await notes()).toEqual(["a", "b"]);
  });

  test("use the XDG folder, else the temporary one, but not one that someone else laid out", async () => {
    const { place, write } = await newRegistry();
    await write(note("a"));
    const folder = scratchFolder();
    vi.stubEnv("DELTA_LINEAGE_CACHE", undefined).stubEnv("XDG_CACHE_HOME", folder).stubEnv("TMPDIR", folder);
    expect((await publishedFile(place)).path).toContain(join(folder, "delta-lineage/"));
    writeFileSync(join(folder, "file"), "");
    vi.stubEnv("XDG_CACHE_HOME", join(folder, "file"));
    const fallback = `delta-lineage-cache-${process.getuid?.()}`;
    expect((await publishedFile(place)).path).toContain(join(folder, fallback));
    mkdirSync(join(folder, "other"));
    symlinkSync(folder, join(folder, "other", fallback));
    vi.stubEnv("TMPDIR", join(folder, "other"));
    await expect(publishedFile(place)).rejects.toThrow("not this user's own folder");
  });
});

test("no failure looks like a missing registry, and another's object is left alone", async () => {
  const { place, object, write, proxy, isCommit } = await newRegistry();
  expect(await publishedFile(place)).toEqual({ path: place.file, exists: false });
  await expect(publishedFile({ file: "s3://no-such-bucket/db" })).rejects.toMatchObject({ code: "storage-failed" });
  await expect(publishedFile({ file: `s3://${Bucket}/` })).rejects.toMatchObject({ code: "usage" });
  proxy.plan = () => ({ kind: "answer", status: 404, body: "<html>Not found</html>" });
  await expect(write(note("a"))).rejects.toMatchObject({ code: "storage-failed" });
  proxy.plan = () => {};
  for (const Body of ["", "a,b\n1,2\n"]) {
    await minio.client.send(new PutObjectCommand({ ...object, Body: Buffer.from(Body) }));
    await expect(write(note("a"))).rejects.toMatchObject({ code: "not-a-registry" });
  }
  const denied = await minio.restrictedEnv(denyPrefix(Bucket, "team a/"));
  for (const [name, value] of Object.entries({ ...denied, ...proxy.env })) vi.stubEnv(name, value);
  await expect(write(note("a"))).rejects.toMatchObject({ code: "access-denied" });
  expect(proxy.requests.filter(isCommit)).toEqual([]);
});

test("the manual's policies are enough for a writer and a reader, and no more", async () => {
  const { write, notes, forget, place } = await newRegistry();
  const policy = readFileSync(join(ROOT, "deploy/registry-policy.json"), "utf8")
    .replaceAll("acme-ops/lineage.duckdb", place.file.slice("s3://".length))
    .replaceAll("acme-ops", Bucket);
  const writer = JSON.parse(policy);
  const reader = { ...writer, Statement: writer.Statement.filter(({ Sid }) => Sid !== "Write") };
  for (const [name, value] of Object.entries(await minio.restrictedEnv(writer))) vi.stubEnv(name, value);
  await write(note("a"));
  for (const [name, value] of Object.entries(await minio.restrictedEnv(reader))) vi.stubEnv(name, value);
  forget();
  expect(await notes()).toEqual(["a"]);
  await expect(write(note("b"))).rejects.toMatchObject({ code: "access-denied", hint: "Allow s3:PutObject on it." });
});
