import { rmSync, statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Notation, StatColumn } from "../../src/delta/commit-stats.js";
import { commitName, listLog } from "../../src/delta/log-listing.js";
import { readStamp } from "../../src/evidence/stamp/stamp.js";
import { type Placement, placeTargets, targetOf, traceTargets } from "../../src/evidence/stamp/target.js";
import { showsAnchor } from "../../src/ingest/crawl/continuity.js";
import { KnownTables } from "../../src/ingest/crawl/known-tables.js";
import { hasNothingNew, readLog } from "../../src/ingest/crawl/read-log.js";
import { arrangement, statLayout } from "../../src/ingest/crawl/stat-layout.js";
import { redactorOf } from "../../src/redaction/redactor.js";
import { sqlAnalyzer } from "../../src/sql/analyzer.js";
import { diskStorage } from "../../src/storage/disk/disk.js";
import { add, info, padded, stamp, testLake } from "../support/lake.js";

test("statistics land at their columns' places, whether or not the file has the schema's order", () => {
  const types = { a: "long", b: "string", c: "date", d: "double" };
  const layout = statLayout(
    Object.entries(types).map(([name, data_type], position) => ({
      position,
      parent_position: null,
      column_name: name,
      field_name: name,
      data_type,
    })),
    false,
  );
  const usual: StatColumn[] = [["/a", "number"], ["/b"], ["/c", "date"], ["/d", "number"]];
  const odd = fc.uniqueArray(
    fc.tuple(
      fc.constantFrom("/a", "/b", "/c", "/d", "/e"),
      fc.constantFrom<Notation | undefined>("number", "date", undefined),
    ),
    { selector: ([key]) => key },
  );
  const given = fc.oneof(
    odd,
    fc.nat(4).map((count) => usual.slice(0, count)),
  );
  const figures = fc.array(fc.option(fc.nat(9), { freq: 3 }), { minLength: 5, maxLength: 5 });
  const cellOf = (list: unknown[]) =>
    JSON.stringify(list.slice(0, list.findLastIndex((it) => it !== null) + 1)).replace("[]", "");
  fc.assert(
    fc.property(given, figures, (columns, values) => {
      const { nulls, bounds } = arrangement(layout, columns);
      const bounded = columns.filter(([, notation]) => notation);
      expect(nulls(JSON.stringify(values.slice(0, columns.length)))).toBe(
        cellOf(usual.map(([key]) => values[columns.findIndex(([own]) => own === key)] ?? null)),
      );
      const wanted = usual.filter(([, notation]) => notation);
      expect(bounds(JSON.stringify(values.slice(0, bounded.length)))).toBe(
        cellOf(wanted.map((column) => values[bounded.findIndex((own) => own.join() === column.join())] ?? null)),
      );
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("a stamp's targets are placed as the general rule places them", () => {
  const names = ["a", "db.b", "delta.`/c`"];
  const statement = fc
    .tuple(
      fc.constantFrom(
        "INSERT INTO ? SELECT id FROM s",
        "CREATE TABLE ? AS SELECT id FROM s",
        "CREATE TABLE ? LOCATION '/c' AS SELECT id FROM s",
        "CREATE TEMP VIEW v AS SELECT id FROM ?",
        "ALTER TABLE ? RENAME TO a",
        "SELECT id FROM ?",
        "DELETE FROM ? WHERE",
      ),
      fc.constantFrom(...names),
    )
    .map(([sql, name]) => sql.replace("?", name));
  const placement = fc.constantFrom<Placement>("this", "this", "namesake", "other", "unmatched");
  const places = fc.record({ a: placement, "db.b": placement, "/c": placement });
  const target = fc.option(fc.constantFrom(...names), { freq: 2 });
  const analyzer = sqlAnalyzer();
  const schema = [{ name: "id", fields: [] }];
  fc.assert(
    fc.property(fc.array(statement, { minLength: 1, maxLength: 2 }), places, target, (statements, placed, declared) => {
      const stamp = readStamp({ sql: statements.join(";"), target: declared });
      const script = analyzer.prepare(stamp.sql, "spark");
      const context = {
        version: 1,
        operation: "WRITE",
        effect: "append",
        schema,
        place: ({ name, path }) => placed[path ?? name.join(".")],
        hasLearned: () => false,
        plainSchema: () => schema,
      };
      const { writes } = script.trace({ source: () => schema, target: () => schema });
      const asked = writes.flatMap(({ target, location }) => (target ? targetOf(target, location) : []));
      const [quick, plain] = [placeTargets, traceTargets].map((place) => {
        const targets = place(stamp, script, context);
        return [targets.learnedName, asked.map((each) => targets.isThis(each))];
      });
      expect(quick).toEqual(plain);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("a log that is said to have nothing new gives its reader nothing to keep or report", async () => {
  const step = fc.tuple(
    fc.constantFrom("commit", "commit", "commit", "checkpoint", "delete", "damage", "clean"),
    fc.nat(5),
  );
  let skipped = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(step, { maxLength: 3 }), { minLength: 8 }),
      fc.boolean(),
      async (rounds, isDisk) => {
        const files = new Map<string, string>();
        const fileOf = (name: string) => {
          const stat = { size: 1, modifiedAt: 1, tag: files.get(name) };
          const read = async (take) => (take(Buffer.from(stat.tag)), stat);
          return { name, location: name, stat: () => stat, read };
        };
        const storage = {
          list: async (_, { startAfter = "", only = () => true } = {}) => ({
            folders: [],
            files: [...files.keys()].filter((name) => (isDisk ? only(name) : name > startAfter)).map(fileOf),
            isSifted: isDisk && startAfter !== "",
          }),
        };
        const known = new KnownTables();
        const table = known.create("/t");
        const reader = {
          storage,
          crawledAt: 0,
          redactor: redactorOf(null),
          limit: (work, ...args) => work(...args),
          workers: { offer: () => null },
          signal: new AbortController().signal,
          keep: (_, { cursor }) => known.advance(table, cursor),
        };
        let next = 0;
        for (const steps of rounds) {
          for (const [kind, at] of steps) {
            const version = Math.max(0, next - 1 - at);
            if (kind === "commit" || kind === "damage")
              files.set(commitName(next++), kind === "commit" ? '{"a":{}}' : "{");
            else if (kind === "delete") files.delete(commitName(version));
            else if (kind === "checkpoint")
              files.set(commitName(version).replace("json", "checkpoint.u.json"), '{"a":{}}');
            else for (const name of files.keys()) if (name < commitName(version).slice(0, 20)) files.delete(name);
          }
          const before = table.cursor;
          const log = await listLog(storage, "/t", before.listFrom);
          const isQuiet = showsAnchor(log, before) && hasNothingNew(log, before);
          const problems = await readLog(reader, table, showsAnchor(log, before) ? log : await listLog(storage, "/t"));
          if (!isQuiet) continue;
          skipped++;
          expect([table.cursor, problems]).toEqual([before, []]);
        }
      },
    ),
    { seed: 1, numRuns: 500 },
  );
  expect(skipped).toBeGreaterThan(100);
});

test("a log on disk is listed again after any change to its folder, and not before", async () => {
  const table = testLake().table("orders").create().appends(1, 3);
  const seen = async (tag: string | null) => {
    const { commits, checkpoints, oldest } = await listLog(diskStorage, table.location, 3, tag);
    return { commits: commits.map(({ version }) => version), checkpoints: checkpoints.length, oldest };
  };
  const tagNow = async () => (await listLog(diskStorage, table.location)).tag ?? null;
  for (const change of [
    () => table.file(`${padded(3)}.checkpoint.u.json`, "{}"),
    () => rmSync(table.path(0)),
    () => table.commit(5, info(5), add("after-a-gap")),
  ]) {
    const tag = await tagNow();
    expect(await seen(tag)).toEqual({ commits: [3], checkpoints: 0, oldest: undefined });
    // A folder's time moves in ticks.
    while (Date.now() < statSync(`${table.location}/_delta_log`).ctimeMs + 20) await setTimeout(5);
    change();
    expect(await seen(tag)).toEqual(await seen(null));
  }

  // As if it had come within the tick in which the tag was taken.
  table.commit(4, info(4), add("next"));
  expect((await seen(await tagNow())).commits).toEqual([3, 4, 5]);
});

test("a crawl keeps a folder's tag only while its log has nothing to report", async () => {
  const lake = testLake();
  lake.table("sound").create().appends(1, 2);
  lake
    .table("torn")
    .create()
    .appends(1, 2)
    .file(`${padded(4)}.json`, "{");
  await lake.crawl();
  await lake.crawl();
  expect(
    await lake.rows(
      "SELECT table_name FROM _raw.cursors JOIN _derived.tables USING (table_id) WHERE folder_tag IS NOT NULL",
    ),
  ).toEqual([{ table_name: "sound" }]);
  expect(await lake.rows("SELECT code FROM problems WHERE severity = 'error' ORDER BY 1")).toEqual([
    { code: "bad-log-file" },
    { code: "missing-commit" },
  ]);
});

test("new commits of a long history are added to its counts, as a rebuild would count them", async () => {
  const lake = testLake();
  lake.table("source").create();
  const exact = stamp({ user: "etl", sources: [{ table: "source", version: 0 }] });
  const table = lake.table("long").create().appends(1, 100).appends(101, 140, exact);
  await lake.crawl();
  table.appends(141, 142, exact).appends(143, 143, stamp({ sources: [{ table: "source" }] }));
  await lake.crawl();
  expect(
    await lake.values(
      "SELECT commits, with_user, with_source, with_exact_version FROM coverage WHERE table_name = 'long'",
    ),
  ).toEqual([[144, 42, 43, 42]]);
  const counts = () => lake.rows("FROM _derived.commit_counts ORDER BY ALL");
  const added = await counts();
  await lake.registry.rebuild();
  expect(await counts()).toEqual(added);
});
