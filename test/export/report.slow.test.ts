import { createHash } from "node:crypto";
import { readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { approvedLake } from "../support/changes.js";
import { command } from "../support/command.js";
import { add, info, metaData, protocol, stamp, type TestTable, testLake } from "../support/lake.js";
import { alter } from "../support/registry-files.js";
import type { HistoryFilter } from "../../src/index.js";

const HOSTILE = `</script><img src=x onerror="alert(1)">\u202e`;

const textOf = (html: string) =>
  html
    .replace(/<(style|script)[^]*?<\/\1>/g, "")
    .replace(/<[^>]*>/g, " ")
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code)))
    .replace(/\s+/g, " ");

test("the report has each change with its evidence, the gaps and the seal, and states its filters", async () => {
  const lake = await approvedLake();
  lake.dropCode(1, { userName: "dba" });
  const events = lake.table("events<b>").create().appends(1, 2);
  const forged = (userName: string) => events.commit(5, info(72, { userName }), add("f5"));
  events.commit(3, info(48, stamp({ user: HOSTILE, note: HOSTILE, sql: `SELECT '${HOSTILE}'` })), add("f3"));
  events.commit(4, info(49, { operation: "DELETE", operationParameters: { predicate: "id < 3" } }));
  forged("ana");
  rmSync(events.path(1));
  const hash = createHash("sha256")
    .update(readFileSync(events.path(5)))
    .digest("hex");
  await lake.crawl();
  forged("mallory");
  lake.totals.drop();
  await lake.crawl();

  const file = join(lake.folder, "report.html");
  const history = (...args: string[]) => command(["history", "--db", lake.db, ...args]);
  expect((await history("--format", "html", "--output", file)).stderr).toContain("Wrote a report of 9 commits.");
  const html = readFileSync(file, "utf8");
  expect([html.match(/<img|<b>\W|\u202e|https?:/g), html.match(/<\/?script/g)]).toEqual([
    null,
    ["<script", "</script"],
  ]);
  const shown = HOSTILE.replace("\u202e", "\\u202e");
  for (const expected of [
    "1 gap, 1 rewritten commit, 1 dropped table",
    "events<b> The registry has no commit for v1",
    "totals The table was dropped",
    "commitInfo.userName ana → mallory",
    "ana recorded by the engine",
    `none on record Rewritten since ${hash}`,
    `${shown} as stamped on the commit by the writer's own code`,
    `Note ${shown} SQL SELECT '${shown}'`,
    "unknown Apache-Spark/3.5.3 Delta-Lake/3.3.0 Predicate id < 3",
    "Schema: dropped code (string) dba recorded by the engine",
    "approver a name that they gave themselves",
    `${lake.id}: drop-column orders.code Unused State: completed, in v1`,
  ])
    expect(textOf(html)).toContain(expected);
  expect(await lake.registry.checkSeal(file)).toMatchObject({ tables: 4, commits: 9, steps: 4, differences: [] });

  const period = ["--since", "2024-01-03", "--until", "2024-01-04", "--operation", "write", "--limit", "1", "--files"];
  const part = textOf((await history("events<b>", "--format", "html", ...period)).stdout);
  for (const expected of [
    "From 2024-01-03 00:00:00 to 2024-01-04 23:59:59",
    "Only the operation write",
    "The limit leaves out the oldest 1 of 2.",
    "Gaps in the record None is known in this period.",
    "Files of v5 add f5",
    "It covers 5 commits and 0 change-request steps of 1 table",
  ])
    expect(part).toContain(expected);
  expect(part).not.toContain(shown);
  expect(await history("--output", file)).toMatchObject({ code: 2, stderr: expect.stringContaining("--format html") });
});

/** Each user makes one commit, at a time and with a file that no other has. */
function writer() {
  let hours = 0;
  return (table: TestTable, from: number, ...users: string[]) => {
    for (const [at, userName] of users.entries()) {
      const start = from + at === 0 ? [protocol(), metaData(`id-${userName}`)] : [];
      table.commit(from + at, info(++hours, { userName }), ...start, add(`${userName}.parquet`));
    }
    return table;
  };
}

async function reportOf({ registry }: ReturnType<typeof testLake>, filter: HistoryFilter = {}) {
  let html = "";
  const result = await registry.historyReport((piece) => void (html += piece), filter);
  const text = textOf(html);
  const rows = [...text.matchAll(/ (v\d+(?: rolled back)?) 2024-.*? (\w+) recorded by the engine/g)];
  return { ...result, text, changes: rows.map(([, version, user]) => `${version} ${user}`) };
}

test("a report on a name lists every change made under it once, and says what happened", async () => {
  const [lake, write] = [testLake(), writer()];
  const rolled = write(lake.table("rolled"), 0, "ana", "bo", "cy", "di");
  const anew = write(lake.table("anew"), 0, "ed", "flo");
  const dropped = write(lake.table("dropped"), 0, "gus");
  const cut = write(lake.table("cut"), 0, "hal", "ida");
  const left = write(lake.table("left"), 0, "jo");
  await lake.crawl();
  write(rolled, 2, "kim", "lu");
  write(anew.drop(), 0, "max");
  dropped.drop();
  rmSync(cut.path(1));
  renameSync(left.location, join(lake.root, "moved"));
  write(left, 0, "ned");
  await lake.crawl();

  const expected = {
    anew: [["v0 ed", "v1 flo", "v0 max"], "The table was dropped and re-created"],
    cut: [["v0 hal", "v1 rolled back ida"], "The log now ends at v0"],
    dropped: [["v0 gus"], "The table was dropped, or moved"],
    left: [["v0 ned", "v0 jo"], `The table was moved from ${left.location}`],
    rolled: [
      ["v0 ana", "v1 bo", "v2 rolled back cy", "v3 rolled back di", "v2 kim", "v3 lu"],
      "The table was rolled back to v1 and written again.",
    ],
  } as const;
  for (const [table, [changes, words]] of Object.entries(expected)) {
    const report = await reportOf(lake, { table });
    expect(report, table).toMatchObject({ changes, commits: changes.length, differences: 0 });
    expect(report.text.match(/Gaps in the record(.*)Rewritten commits/)?.[1]).toContain(words);
  }
  const whole = await reportOf(lake);
  expect(whole.changes).toEqual(Object.values(expected).flatMap(([changes]) => changes));
  expect(whole.text).toContain("14 commits in 7 tables");
  expect(whole.text).toContain("1 re-created table, 1 dropped table, 2 rollbacks Made");
  expect(whole.text).toMatch(/A crawl found that at \d{4}-\d\d-\d\d \d\d:\d\d:\d\d\. .*and any commits/);
  const newest = await reportOf(lake, { table: "rolled", limit: 3 });
  expect(newest.changes).toEqual(["v3 rolled back di", "v2 kim", "v3 lu"]);
  expect(newest.text).toContain("leaves out the oldest 3 of 6");
  expect(newest.seal.tables).toHaveLength(2);
  expect((await reportOf(lake, { user: "ana" })).changes).toEqual(["v0 ana"]);

  const { rows } = await lake.registry.verify();
  for (const name of ["anew", "dropped", "rolled"] as const) {
    const words = expect.stringContaining(expected[name][1]);
    const [id] = await lake.column(`SELECT table_id FROM tables WHERE table_name = '${name}' AND status <> 'active'`);
    expect(rows).toContainEqual(expect.objectContaining({ table_id: id, detail: words }));
    for (const table of [name, JSON.stringify(id)])
      expect((await lake.registry.who(table)).caveats).toContainEqual(words);
  }
});

test("a second rollback undoes shared commits too, and what only the first history holds is no gap", async () => {
  const [lake, write] = [testLake(), writer()];
  const table = write(lake.table("t"), 0, "ana", "bo", "cy", "di");
  await lake.crawl();
  (
    await write(table, 3, "ed").checkpoint(1, protocol(), metaData("id-ana"), add("ana.parquet"), add("bo.parquet"))
  ).cleanUp(1);
  await lake.crawl();
  write(table, 2, "flo", "gus");
  await lake.crawl();
  const { changes, text } = await reportOf(lake, { table: "t" });
  expect(changes).toEqual([
    "v0 ana",
    "v1 bo",
    "v2 rolled back cy",
    "v3 rolled back di",
    "v3 rolled back ed",
    "v2 flo",
    "v3 gus",
  ]);
  expect(text).toMatch(/7 commits in 1 table\..* The record 2 rollbacks Made/);
});

test("a report shows what the raw facts give, and starts with any edit to its tables", async () => {
  const [lake, write] = [testLake(), writer()];
  for (const name of ["derived", "raw", "sound"]) write(lake.table(name), 0, `${name}0`, `${name}1`);
  await lake.crawl();
  await alter(lake.db, "UPDATE _raw.commits SET commit_info = replace(commit_info, 'raw1', 'eve')");
  await lake.registry.rebuild();
  await alter(
    lake.db,
    `UPDATE _derived.commits SET user_name = 'eve' WHERE user_name = 'derived1';
     DELETE FROM _derived.commits WHERE user_name = 'derived0'`,
  );
  const derived = await reportOf(lake, { table: "derived" });
  expect(derived).toMatchObject({ changes: ["v0 derived0", "v1 derived1"], differences: 2 });
  expect(derived.text).toMatch(/The registry was edited.*user_name is eve where a rebuild gives derived1.* Location/);
  expect((await reportOf(lake, { table: "raw" })).text).toMatch(
    /was edited.*raw v1: What is stored of this commit.* Location/,
  );
  const exitOf = async (...table: string[]) =>
    (await command(["history", ...table, "--format", "html", "--db", lake.db])).code;
  expect([await exitOf("sound"), await exitOf("raw"), await exitOf()]).toEqual([0, 4, 4]);

  await alter(
    lake.db,
    "CREATE OR REPLACE VIEW commit_hashes AS SELECT table_id, version, 'forged' AS sha256 FROM commits",
  );
  const sound = await reportOf(lake, { table: "sound" });
  expect(sound.text).toContain("The view commit_hashes is not as this release defines it.");
  expect(sound.text).not.toContain("forged");
});
