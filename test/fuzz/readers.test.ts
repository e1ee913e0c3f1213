import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hasCode } from "../../src/core/errors.js";
import { asObject } from "../../src/core/json.js";
import { readCommit } from "../../src/delta/commit.js";
import { readOffsets, readQueryId, readSourceFolder } from "../../src/delta/stream-checkpoint.js";
import { readStamp } from "../../src/evidence/stamp/stamp.js";
import { streamClaims } from "../../src/evidence/stream-offsets.js";
import type { StoredFile } from "../../src/storage/storage.js";
import { cli, ROOT } from "../support/cli.js";
import { testLake } from "../support/lake.js";
import {
  COMMIT,
  chunked,
  chunkSizes,
  filesUnder,
  mutantsOf,
  mutations,
  RUNS,
  realFiles,
  SEED,
  STREAM_FILE,
} from "./mutants.js";

const settings = { seed: SEED, numRuns: RUNS * 30 };
const timeout = 120_000 + RUNS * 2000;

/** Null for a refusal. Any other error is a crash. */
const unlessRefused = <Result>(reading: Promise<Result>) =>
  reading.catch((error: unknown) => (hasCode(error, "bad-log-file") ? null : Promise.reject(error)));

async function commitOf(file: StoredFile) {
  const actions: unknown[] = [];
  const summary = await unlessRefused(readCommit(file, (action) => actions.push(action)));
  return summary && { ...summary, actions };
}

const isVersion = (value: number | null) => value === null || (Number.isSafeInteger(value) && value >= 0);

test("a mutated commit is read or refused, the same in any chunks", { timeout }, async () => {
  const outcomes = new Set<boolean>();
  await fc.assert(
    fc.asyncProperty(mutantsOf(realFiles(COMMIT)), chunkSizes, async (bytes, sizes) => {
      const whole = await commitOf(chunked(bytes));
      outcomes.add(whole === null);
      const inChunks = await commitOf(chunked(bytes, sizes));
      expect(inChunks).toEqual(whole);
    }),
    settings,
  );
  expect(outcomes.size).toBe(2);
});

test("a mutated stamp gives only versions and times that can be", { timeout }, async () => {
  const stamped = realFiles(COMMIT)
    .flatMap((bytes) => bytes.toString().split("\n"))
    .filter((line) => readStamp(asObject(asObject(line)["commitInfo"])) !== null)
    .map((line) => Buffer.from(line));
  expect(stamped.length).toBeGreaterThan(10);
  await fc.assert(
    fc.asyncProperty(mutantsOf(stamped), async (bytes) => {
      const stamp = readStamp(asObject((await commitOf(chunked(bytes)))?.commitInfo));
      const versions = (stamp?.sources ?? []).flatMap(({ version, changesFrom }) => [version, changesFrom]);
      expect(versions.filter((version) => !isVersion(version))).toEqual([]);
      expect(new Date(stamp?.startedAt ?? 0).getTime()).not.toBeNaN();
    }),
    settings,
  );
});

test("a mutated file of a stream is read or refused by each reader, the same in any chunks", { timeout }, async () => {
  await fc.assert(
    fc.asyncProperty(mutantsOf(realFiles(STREAM_FILE)), chunkSizes, async (bytes, sizes) => {
      for (const read of [readOffsets, readQueryId, readSourceFolder]) {
        const whole = await unlessRefused<unknown>(read(chunked(bytes)));
        expect(await unlessRefused<unknown>(read(chunked(bytes, sizes)))).toEqual(whole);
      }
    }),
    settings,
  );
});

test("mutated offsets claim only versions that can be", { timeout }, async () => {
  const files = realFiles(/\/offsets\/\d+$/);
  const offsetsOf = async (bytes: Buffer) => {
    const offsets = await unlessRefused(readOffsets(chunked(bytes)));
    return offsets && JSON.stringify(offsets.sources);
  };
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...files), mutations, mutations, async (bytes, first, second) => {
      const [start, end] = [await offsetsOf(first(bytes)), await offsetsOf(second(bytes))];
      const claims = streamClaims({ queryId: "q", start, end: end ?? "{}", isFirst: false, folders: {} });
      const versions = claims.flatMap(({ point, changesFrom }) => [
        changesFrom,
        "version" in point ? point.version : null,
      ]);
      expect(versions.filter((version) => !isVersion(version))).toEqual([]);
    }),
    settings,
  );
});

test("names, lists and paths past their limits are refused", async () => {
  const name = `\`${"a".repeat(30_000_000)}`;
  const tooLong = expect.stringContaining("longer than the limit");
  expect(readStamp({ target: name, sources: [name, "b"] })).toMatchObject({
    target: null,
    sources: [{ reference: { name: ["b"] } }],
    faults: [tooLong, tooLong],
  });
  expect(readStamp({ sources: "a,".repeat(10_001) })).toMatchObject({
    sources: null,
    faults: [expect.stringContaining("more sources than the limit")],
  });
  const entry = Buffer.from(`v1\n${JSON.stringify({ path: "/a".repeat(5001) })}`);
  await expect(readSourceFolder(chunked(entry))).rejects.toMatchObject({ code: "bad-log-file", message: tooLong });
});

test.each(Array.from({ length: Math.ceil(RUNS / 100) }, (_, round) => SEED + round))(
  "a crawl of a lake of mutants ends with 0 or 3 (seed %i)",
  async (seed) => {
    const lake = testLake();
    cpSync(join(ROOT, "fixtures/spark/lake"), join(lake.root, "spark"), { recursive: true });
    cpSync(join(ROOT, "fixtures/lake"), join(lake.root, "delta-rs"), { recursive: true });
    const paths = [...filesUnder(lake.root, COMMIT), ...filesUnder(lake.root, STREAM_FILE)];
    const changes = fc.sample(fc.noBias(fc.option(mutations, { freq: 3 })), { seed, numRuns: paths.length });
    for (const [index, path] of paths.entries())
      writeFileSync(path, changes[index]?.(readFileSync(path)) ?? readFileSync(path));

    const { code, stderr } = await cli(["crawl", lake.root, "--db", lake.db]);
    expect(code, stderr).toBeOneOf([0, 3]);
    expect((await lake.rows("FROM commits")).length).toBeGreaterThan(50);
    expect(await lake.rows("FROM lineage")).not.toEqual([]);
  },
);
