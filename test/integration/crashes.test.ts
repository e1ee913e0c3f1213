import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { openRegistry, type Registry } from "../../src/index.js";
import { cli, MAIN } from "../support/cli.js";
import { scratchFolder, stamp, streamCheckpoint, streamed, testLake } from "../support/lake.js";
import { CRAWL_TIMES, viewRows } from "../support/views.js";
import { type Minio, startMinio } from "./support/minio.js";
import { startProxy } from "./support/proxy.js";

/** For each kind of storage. Half strike first crawls, and half incremental ones. */
const KILLS = Number(process.env["KILLS"] ?? 4);
const SEED = Number(process.env["SEED"] ?? 6);
const KILLS_IN_A_ROW = 4;

let minio: Minio;
beforeAll(async () => void (minio = await startMinio()));
afterAll(() => minio?.stop());
afterEach(() => void vi.unstubAllEnvs());

function useMinio(cache: string) {
  for (const name of Object.keys(process.env)) if (/^(AWS|DELTA_LINEAGE)_/.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({ ...minio.env, DELTA_LINEAGE_CACHE: cache })) vi.stubEnv(name, value);
}

/** A chain of tables that each read the one before, and a stream. Stage 1 adds tables, and commits to all. */
function grow(lake: ReturnType<typeof testLake>, stage: number) {
  for (let index = 0; index < 6 + 2 * stage; index++) {
    const table = lake.table(`t${index}`);
    const isNew = stage === 0 || index >= 6;
    const read = index > 0 ? stamp({ sources: [{ table: `t${index - 1}` }] }) : {};
    (isNew ? table.create() : table).appends(isNew ? 1 : 11, 10 + 10 * stage, read);
  }
  const sink = stage === 0 ? lake.table("sink").create() : lake.table("sink");
  sink.commit(stage + 1, ...streamed(30 + stage, "query", stage));
  streamCheckpoint(join(lake.root, "checkpoint"), "query", { [stage]: [`{"clicks":{"0":${stage + 1}}}`] });
}

/** Kills the crawl after `delay` milliseconds, unless it has ended by then. */
async function crawl(root: string, db: string, delay?: number) {
  const startedAt = performance.now();
  const args = [MAIN, "crawl", root, "--db", db, "--publish-every", "0.05", "--concurrency", "4"];
  const child = spawn(process.execPath, args, { stdio: ["ignore", "ignore", "inherit"] });
  const timer = delay === undefined ? undefined : setTimeout(() => child.kill("SIGKILL"), delay);
  const [code, signal] = await once(child, "close");
  clearTimeout(timer);
  expect(signal ?? code).toBeOneOf([0, "SIGKILL"]);
  return { wasKilled: signal !== null, milliseconds: performance.now() - startedAt };
}

/** Null where there is no registry. Any other failure to open it fails the test. */
const commitsIn = (registry: Registry) =>
  registry.sql("SELECT table_name || '@' || version AS name FROM commits").then(
    ({ rows }) => rows.map((row) => row["name"]),
    (error) => (error.code === "no-registry" ? null : Promise.reject(error)),
  );

/** One share of a crawl's life from each of `count` equal stretches, dealt out to chains of kills. */
function momentsOf(count: number, seed: number) {
  const shares = fc
    .sample(fc.noBias(fc.nat(999)), { seed, numRuns: count })
    .map((offset, index) => (index + offset / 1000) / count);
  const chains = Math.ceil(count / KILLS_IN_A_ROW);
  return Array.from({ length: chains }, (_, chain) => shares.filter((_, index) => index % chains === chain));
}

test.each(["disk", "MinIO"])(
  "kill -9 on %s: the registry opens, has lost nothing, and after one more crawl equals a clean one",
  { timeout: 120_000 + KILLS * 20_000 },
  async (storage) => {
    const [lake, folder] = [testLake(), scratchFolder()];
    useMinio(folder);
    const [root, home] = storage === "disk" ? [lake.root, folder] : ["s3://crashes/lake", "s3://crashes/registries"];
    const seen = { kills: 0, "before any publish": 0, "between publishes": 0, "after the last": 0 };
    for (const stage of [0, 1]) {
      grow(lake, stage);
      if (storage === "MinIO") await minio.upload(lake.root, "crashes", "lake");
      const clean = openRegistry(join(lake.folder, `clean-${stage}.duckdb`));
      await clean.crawl(root);
      const [expected, all] = [await viewRows(clean, CRAWL_TIMES), await commitsIn(clean)];
      const life = (await crawl(root, `${home}/timing.duckdb`)).milliseconds;

      for (const [chain, moments] of momentsOf(Math.ceil(KILLS / 2), SEED + stage).entries()) {
        const registry = openRegistry(`${home}/${chain}.duckdb`);
        let before = await commitsIn(registry);
        for (const moment of moments) {
          // A crawl that outran its kill shows how long one takes now.
          let run = { wasKilled: false, milliseconds: life };
          while (!run.wasKilled) run = await crawl(root, registry.file, moment * run.milliseconds);
          const after = await commitsIn(registry);
          if (before) expect(after).toEqual(expect.arrayContaining(before));
          seen.kills++;
          const count = after?.length;
          seen[
            count === all?.length
              ? "after the last"
              : count === before?.length
                ? "before any publish"
                : "between publishes"
          ]++;
          before = after;
        }
        await registry.crawl(root);
        expect(await viewRows(registry, CRAWL_TIMES)).toEqual(expected);
      }
    }
    const left = readdirSync(folder, { recursive: true }).map(String);
    expect(left.filter((name) => /crawls|writers|draft/.test(name))).toEqual([]);
    if (process.env["KILLS"]) console.log(storage, seen);
  },
);

test("beside a running crawl, a second exits 75 or waits, and a tag gets in", async () => {
  const lake = testLake();
  grow(lake, 0);
  await minio.upload(lake.root, "overlap");
  useMinio(lake.folder);
  await lake.registry.crawl("s3://overlap");
  lake.table("t0").appends(11, 11);
  await minio.upload(lake.table("t0").location, "overlap", "t0");

  let resume = () => {};
  const resumed = new Promise<void>((resolve) => (resume = resolve));
  const proxy = await startProxy(minio.endpoint, ({ call }) => (call === "GET" ? resumed : undefined));
  const args = ["crawl", "s3://overlap", "--db", lake.db, "--format", "json"];
  const first = cli(args, { env: { ...minio.env, ...proxy.env } });
  await vi.waitUntil(() => proxy.requests.some(({ call }) => call === "GET"), { timeout: 60_000 });
  const waiting = cli([...args, "--wait"], { env: minio.env });
  const [second, tag] = await Promise.all([cli(args, { env: minio.env }), cli(["tag", "t0", "gold", "--db", lake.db])]);
  expect(second).toMatchObject({
    code: 75,
    stderr: expect.stringMatching(/^error: Another crawl holds .*PID \d+.*\n$/),
  });
  expect(tag.code).toBe(0);
  resume();

  const ended = await Promise.all([first, waiting]);
  expect(ended.map(({ code, stdout }) => [code, JSON.parse(stdout)[0].new_commits])).toEqual([
    [0, 1],
    [0, 0],
  ]);
  expect((await cli(["tag", "--db", lake.db])).stdout).toContain("gold");
  expect(readdirSync(lake.folder).sort()).toEqual(["lake", "lineage.duckdb"]);
});
