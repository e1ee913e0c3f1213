import { copyFileSync, mkdirSync, cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openRegistry } from "../../src/index.js";
import { PollSchedule } from "../../src/ingest/crawl/poll-schedule.js";
import { cli } from "../support/cli.js";
import { add, info, stamp, streamCheckpoint, streamed, testLake } from "../support/lake.js";
import { CRAWL_TIMES, viewRows } from "../support/views.js";

async function expectClean(lake: ReturnType<typeof testLake>) {
  const clean = openRegistry(join(lake.folder, "clean.duckdb"));
  await clean.crawl(lake.root);
  expect(await viewRows(lake.registry, CRAWL_TIMES)).toEqual(await viewRows(clean, CRAWL_TIMES));
}

const eventually = (check: () => Promise<void>) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

describe("a crawl that is stopped", () => {
  test("keeps what it read, says that there is more, and the next one finds what lay inside its tables", async () => {
    const lake = testLake();
    const outer = lake.table("outer").create().appends(1, 700);
    lake
      .table("outer/inner")
      .create()
      .appends(1, 700, stamp({ sources: ["outer"] }));
    outer.commit(701, ...streamed(701, "q", 0));
    streamCheckpoint(join(outer.location, "_checkpoint"), "q", { 0: ['{"topic":{"0":5}}'] });
    const stop = new AbortController();
    const first = await lake.crawl({
      signal: stop.signal,
      onProgress: ({ newCommits }) => newCommits > 0 && stop.abort(),
    });
    expect(first.interrupted).toBe(true);
    expect(await lake.column("SELECT count(*) FROM commits")).toEqual([first.new_commits]);
    expect(first.new_commits).toBeGreaterThan(0);
    expect(await lake.values("SELECT status, checked_at FROM crawl_runs")).toEqual([["interrupted", null]]);
    expect((await lake.registry.tables()).caveats).toEqual([expect.stringContaining("has not finished")]);

    expect(await lake.crawl()).toMatchObject({ new_commits: 1403 - first.new_commits, interrupted: false });
    expect((await lake.registry.tables()).caveats).toEqual([]);
    await expectClean(lake);
  });
});

test("a table that moved keeps its id when its old place, already taken, is looked at later", async () => {
  const lake = testLake();
  const table = lake.table("t").create().appends(1, 2);
  await lake.crawl();
  renameSync(table.location, `${table.location}_old`);
  table.create(["other"], 50, {}, "second");
  expect(await lake.registry.crawl(`${table.location}_old`)).toMatchObject({ moved_tables: 1, new_commits: 0 });
  expect(await lake.crawl()).toMatchObject({ new_tables: 1, new_commits: 1 });
});

test("threads, and publishing on the way, give the rows and problems of a plain crawl", async () => {
  const lake = testLake();
  for (const name of ["a", "b", "c"])
    lake
      .table(name)
      .create()
      .appends(1, 600, name === "b" ? stamp("INSERT INTO b SELECT id FROM c") : {});
  lake.table("c").file("00000000000000000590.json", "{broken");
  lake
    .table("a")
    .commit(601, info(601), ...Array.from({ length: 40_000 }, (_, n) => add(`many/${"x".repeat(40)}${n}`)));
  expect(await cli(["crawl", lake.root, "--db", lake.db, "--publish-every", "1ms"])).toMatchObject({ code: 3 });
  await expectClean(lake);
  expect(await lake.values("SELECT sum(calls) FROM storage_calls WHERE call_type = 'GET'")).toEqual([[1804]]);
});

describe("another crawl that publishes first", () => {
  /** Puts the other's registry in place while this crawl reads, as a bucket's conditional write would show it. */
  async function race(lake: ReturnType<typeof testLake>, meanwhile: () => void) {
    const other = join(lake.folder, "other.duckdb");
    copyFileSync(lake.db, other);
    await openRegistry(other).crawl(lake.root);
    meanwhile();
    let placed = false;
    await lake.crawl({ onProgress: () => void (placed ||= renameSync(other, lake.db) ?? true) });
  }

  test("is added to, with nothing lost or doubled", async () => {
    const lake = testLake();
    const table = lake.table("t").create();
    await lake.crawl();
    table.appends(1, 3);
    const fresh = lake
      .table("fresh")
      .create()
      .appends(1, 1, stamp({ sources: ["t"] }));
    await race(lake, () => [table.appends(4, 5), fresh.appends(2, 2), lake.table("late").create()]);
    await expectClean(lake);
    expect(await lake.crawl()).toMatchObject({ new_commits: 0, new_tables: 0 });
  });

  test("leaves one active table where it saw a move and this one a copy", async () => {
    const lake = testLake();
    const [from, to] = [lake.table("a").create().appends(1, 1).location, join(lake.root, "b")];
    await lake.crawl();
    renameSync(from, to);
    await race(lake, () => cpSync(to, from, { recursive: true }));
    expect(await lake.values("SELECT location, status FROM tables")).toEqual([[to, "active"]]);
  });

  test("never has another table's history joined to its own", async () => {
    const lake = testLake();
    lake.table("t").create();
    await lake.crawl();
    const table = lake.table("u").create().appends(1, 1);
    await race(lake, () => table.drop().create(["other"], 50, {}, "second").appends(1, 3, { userName: "second" }));
    await lake.crawl();
    expect(
      await lake.values(
        "SELECT status, count(*), count(user_name) FROM commits JOIN tables t USING (table_id) WHERE t.table_name = 'u' GROUP BY 1 ORDER BY 1",
      ),
    ).toEqual([
      ["active", 4, 3],
      ["replaced", 2, 0],
    ]);
  });
});

describe("watching", () => {
  test("publishes new commits, tables and drops, lets a tag in, and outlasts a root that is gone for a while", async () => {
    const lake = testLake();
    const [table, doomed] = [lake.table("t").create(), lake.table("doomed").create()];
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const failures: string[] = [];
    const watching = lake.registry.watch(lake.root, {
      signal: stop.signal,
      watchInterval: 0.05,
      idleInterval: 0.2,
      onEvent: ({ event, message }) => event === "failure" && failures.push(message),
    });
    const tables = (expected: unknown[]) =>
      eventually(async () =>
        expect(await lake.values("SELECT table_name, latest_version, status FROM tables ORDER BY 1")).toEqual(expected),
      );
    await tables([
      ["doomed", 0, "active"],
      ["t", 0, "active"],
    ]);
    await lake.registry.addTags("t", ["gold"]);
    await expect(lake.crawl()).rejects.toMatchObject({ code: "registry-busy" });

    renameSync(lake.root, `${lake.root}-unmounted`);
    await eventually(async () => expect(failures).toEqual([expect.stringContaining("does not exist")]));
    renameSync(`${lake.root}-unmounted`, lake.root);
    table.appends(1, 2);
    doomed.drop();
    lake.table("u").create(["id"], 3, stamp({ sources: ["t"] }));
    await tables([
      ["doomed", 0, "missing"],
      ["t", 2, "active"],
      ["u", 0, "active"],
    ]);
    expect(await lake.values("SELECT status, finished_at FROM crawl_runs")).toEqual([["running", null]]);

    stop.abort();
    expect(await watching).toMatchObject({ new_commits: 5, new_edges: 1, gone_tables: 1, interrupted: false });
    expect(await lake.values("SELECT status, mode, (SELECT tag FROM tags) FROM crawl_runs")).toEqual([
      ["completed", "watch", "gold"],
    ]);
  });

  test("still polls known tables when a search takes longer than the idle interval", async () => {
    const lake = testLake();
    const table = lake.table("t").create();
    const stop = new AbortController();
    await lake.registry.watch(lake.root, {
      signal: AbortSignal.any([stop.signal, AbortSignal.timeout(60_000)]),
      watchInterval: 0.01,
      idleInterval: 0.02,
      onProgress: ({ phase }) =>
        phase === "finding" && Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30),
      onPublish: ({ new_commits }) => {
        if (new_commits === 1) table.appends(1, 1);
        else stop.abort();
      },
    });
    expect(await lake.column("SELECT latest_version FROM tables")).toEqual([1]);
  });

  test("polls a busy table far more often than an idle one, within a budget", () => {
    const tables = [{ writtenAt: 0 }, ...Array.from({ length: 19_999 }, () => ({ writtenAt: -1e9 }))];
    const schedule = new PollSchedule({});
    schedule.track(tables, 0);
    const polls = new Map<object, number>();
    for (let now = 0; now <= 1_100_000; now += 10_000) {
      tables[0].writtenAt = now;
      const due = schedule.due(now);
      schedule.polled(due, now);
      for (const table of due) polls.set(table, (polls.get(table) ?? 0) + 1);
    }
    expect(polls.get(tables[0])).toBe(110);
    expect(polls.get(tables[1])).toBe(1);
    expect(schedule.idleInterval()).toBe(1_000_000);
  });
});

test("a watch goes on with its other roots while one is gone, and lists that one as an error", async () => {
  const lake = testLake();
  const [table, gone] = [lake.table("t").create(), lake.table("u").create()];
  const stop = new AbortController();
  await lake.registry.watch([table.location, gone.location], {
    signal: AbortSignal.any([stop.signal, AbortSignal.timeout(60_000)]),
    idleInterval: 1,
    onPublish: ({ new_commits, errors }) => {
      if (new_commits > 2) stop.abort();
      else if (errors > 0) table.appends(1, 1);
      else rmSync(gone.location, { recursive: true, force: true });
    },
  });
  expect(await lake.values("SELECT latest_version, status FROM tables ORDER BY table_name")).toEqual([
    [1, "active"],
    [0, "active"],
  ]);
  expect(await lake.registry.status()).toMatchObject({ errors: 1 });
});

test("one table is refreshed by name, with its stream's offsets from outside its folder", async () => {
  const lake = testLake();
  const [sink, other] = [lake.table("sink").create(), lake.table("other").create()];
  const checkpoint = join(lake.root, "checkpoints/q");
  streamCheckpoint(checkpoint, "q", {});
  await lake.crawl();
  streamCheckpoint(checkpoint, "q", { 0: ['{"orders":{"0":5}}'] });
  sink.commit(1, ...streamed(1, "q", 0));
  other.appends(1, 1);
  expect(await lake.registry.crawlTables("SINK")).toMatchObject({ tables: 1, new_commits: 1, new_edges: 1 });
  await expect(lake.registry.crawlTables("snik")).rejects.toMatchObject({ code: "unknown-table" });
  rmSync(other.location, { recursive: true });
  await expect(lake.registry.crawlTables("other")).rejects.toMatchObject({ code: "not-found" });
});

test("an emptied root is pointed out, and its tables come back with it", async () => {
  const lake = testLake();
  for (const name of ["a", "b"]) lake.table(name).create();
  await lake.crawl();
  renameSync(lake.root, `${lake.root}-disk`);
  mkdirSync(lake.root);
  const onNotice = vi.fn();
  await lake.crawl({ onNotice });
  expect(onNotice.mock.calls).toEqual([[expect.stringContaining("All 2 tables")]]);
  renameSync(`${lake.root}-disk`, lake.root);
  expect(await lake.crawl()).toMatchObject({ tables: 2, new_tables: 0, new_commits: 0 });
});
