import { cpSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { openRegistry, type Verification } from "../../src/index.js";
import { command } from "../support/command.js";
import { history, LOG_EDITS, REGISTRY_EDITS, seeded } from "../support/edits.js";
import { add, info, metaData, protocol, type TestTable, testLake } from "../support/lake.js";
import { alter, released } from "../support/registry-files.js";

const alarms = ({ rows }: Verification) =>
  rows.filter(({ status }) => ["differs", "damaged", "failed"].includes(status));
const notesOf = ({ rows }: Verification, table: string) =>
  rows.flatMap((row) => (row.table_name === table ? `${row.status}: ${row.detail}` : [])).join("\n");
const change = (table: TestTable, version: number, edit: (text: string) => string) =>
  writeFileSync(table.path(version), edit(readFileSync(table.path(version), "utf8")));

/** Each edit goes into a table of its own, and every tenth table is left alone. */
async function editedLake<Edit>(edits: Record<string, Edit>, count: number) {
  const lake = testLake();
  const random = seeded(count);
  const kinds = Object.entries(edits);
  const cases = Array.from({ length: Math.ceil(count / 0.9) }, (_, at) => {
    const [kind, edit] = at % 10 === 9 ? ["untouched", null] : kinds[(at - Math.floor(at / 10)) % kinds.length]!;
    const name = `t${at}_${kind}`;
    return { name, edit, version: 1 + random(4), table: history(lake.table(name), at) };
  });
  await lake.crawl();
  return { lake, random, cases };
}

test("each of 300 single edits to logs is named with its version", async () => {
  const { lake, random, cases } = await editedLake(LOG_EDITS, 300);
  const expected = cases.flatMap(({ name, edit, table, version }) =>
    edit ? `${name} v${edit(table, version, random)}` : [],
  );
  const named = alarms(await lake.registry.verify()).map((row) => `${row.table_name} v${row.version}`);
  expect(named.sort()).toEqual(expected.sort());
});

test("each of 300 single edits to a registry is named with its table, and a rebuild hides none of the raw ones", async () => {
  const { lake, cases } = await editedLake(REGISTRY_EDITS, 300);
  const ids = new Map((await lake.values("SELECT table_name, table_id FROM tables")) as [string, number][]);
  const edited = cases.flatMap(({ name, edit, version }) =>
    edit ? { id: ids.get(name), name, sql: edit(`table_id = ${ids.get(name)}`, version) } : [],
  );
  await alter(lake.db, `BEGIN; ${edited.map(({ sql }) => sql).join(";")}; COMMIT`);
  const named = async () =>
    [...new Set(alarms(await lake.registry.verify()).map((row) => row.table_name ?? ""))].sort();
  expect(await named()).toEqual(edited.map(({ name }) => name).sort());
  await lake.registry.rebuild();
  expect(await named()).toEqual(edited.flatMap(({ name, sql }) => (sql.includes("_raw.") ? name : [])).sort());
});

test("an honest history raises no alarm, and each change is called what it was", async () => {
  const lake = testLake();
  const names = ["saved", "grown", "copied", "moved", "dropped", "anew", "rolled", "forked", "expired", "late"];
  const tables = Object.fromEntries(names.map((name, at) => [name, history(lake.table(name), at)]));
  const state = [protocol(), metaData("late"), add("f0")];
  (await tables["late"]!.checkpoint(2, ...state)).cleanUp(2);
  await lake.crawl();

  change(tables["saved"]!, 2, (text) => text.replaceAll("\n", "\r\n"));
  tables["grown"]!.appends(5, 6);
  cpSync(tables["copied"]!.location, join(lake.root, "copy"), { recursive: true });
  renameSync(tables["moved"]!.location, join(lake.root, "elsewhere"));
  tables["dropped"]!.drop();
  tables["anew"]!.drop().create(["x"], 50, {}, "another").appends(1, 2);
  for (const name of ["rolled", "forked"]) for (const version of [3, 4]) rmSync(tables[name]!.path(version));
  tables["forked"]!.commit(3, info(70), add("other"));
  (await tables["expired"]!.checkpoint(3, ...state)).cleanUp(3);
  const before = await lake.registry.verify();
  expect(alarms(before)).toEqual([]);
  expect(Object.fromEntries(names.map((name) => [name, notesOf(before, name)]))).toEqual({
    saved: expect.stringMatching(/^explained: Saved again with different formatting.*v2\.$/),
    grown: "explained: Not crawled yet: v5 to v6.",
    copied: "",
    moved: expect.stringMatching(/^unchecked: The log is gone.*dropped or moved/),
    dropped: expect.stringMatching(/^unchecked: The log is gone/),
    anew: expect.stringMatching(/^explained: The table was re-created/),
    rolled: "explained: The log was rolled back to v2, so v3 to v4 could not be compared.",
    forked: expect.stringMatching(/^explained: The log was rolled back to v2 and then written to/),
    expired: "unchecked: Expired from the log: v0 to v2.",
    late: "",
  });

  const other = join(lake.folder, "other.duckdb");
  const definitions = join(lake.folder, "lineage.sql");
  writeFileSync(definitions, "INSERT INTO grown SELECT id FROM saved");
  const steps = [
    () => lake.crawl({ full: true }),
    () => lake.registry.import({ kind: "sql", paths: [definitions] }),
    () => lake.registry.prune({ fileActions: true, olderThan: "2024-01-01T02:30:00Z" }),
    () =>
      openRegistry(other)
        .crawl(lake.root)
        .then(() => lake.registry.merge(other)),
  ];
  for (const step of steps) {
    await step();
    expect(alarms(await lake.registry.verify())).toEqual([]);
  }
  expect(alarms(await lake.registry.verify({ offline: true }))).toEqual([]);
});

test("a rewrite that a crawl found is listed once: as a difference, as put back, or as beyond comparing", async () => {
  const lake = testLake();
  const tables = ["edited", "restored", "expired"].map((name, at) => history(lake.table(name), at));
  await lake.crawl();
  for (const table of tables) change(table, 2, (text) => text.replace("ana", "eve"));
  await lake.crawl({ full: true });
  change(tables[1]!, 2, (text) => text.replace("eve", "ana"));
  tables[2]!.cleanUp(3);
  const result = await lake.registry.verify();
  expect(notesOf(result, "edited")).toMatch(/^differs: The file is not the one that was read.*$/);
  expect(notesOf(result, "restored")).toMatch(/^explained: A crawl found v2 rewritten, and the first text is back.*$/);
  expect(notesOf(result, "expired")).toMatch(
    /^unchecked: Expired.*\nunchecked: A crawl found v2 rewritten, and that can no.*$/,
  );
});

test("a merge keeps a commit and a forgery that another registry took for it as two histories", async () => {
  const lake = testLake();
  const table = history(lake.table("t"), 0);
  await lake.crawl();
  change(table, 2, (text) => text.replace("ana", "eve"));
  const other = join(lake.folder, "other.duckdb");
  await openRegistry(other).crawl(lake.root);
  expect(alarms(await lake.registry.verify())).toMatchObject([{ version: 2 }]);
  await lake.registry.merge(other);
  expect(
    await lake.values(
      "SELECT status, user_name FROM commits JOIN tables USING (table_id) WHERE version = 2 ORDER BY 1",
    ),
  ).toEqual([
    ["active", "eve"],
    ["replaced", "ana"],
  ]);
  expect(await lake.column("SELECT code FROM problems WHERE is_loss")).toEqual(["log-rolled-back"]);
});

test("edits to views, shared texts, checkpoints, imports and expired commits are found, and nothing is written", async () => {
  const lake = testLake();
  const [expired] = ["expired", "long", "late"].map((name, at) => history(lake.table(name), at));
  lake
    .table("long")
    .commit(5, info(5, { userMetadata: "a long note ".repeat(100) }), metaData("wide", "abcdefgh".split("")));
  (await lake.table("late").checkpoint(2, protocol(), metaData("late"), add("f0"))).cleanUp(2);
  await lake.crawl();
  const script = join(lake.folder, "load.sql");
  writeFileSync(script, "INSERT INTO long SELECT id FROM late");
  await lake.registry.import({ kind: "sql", paths: [script] });
  expired!.cleanUp(4);
  await alter(
    lake.db,
    `UPDATE _raw.commits SET commit_info = replace(commit_info, 'ana', 'eve') WHERE version = 1 AND commit_info LIKE '%"job 0"%';
     UPDATE _raw.templates SET pieces = list_transform(pieces, lambda p: replace(p, 'long', 'fake'));
     UPDATE _raw.chunks SET text = replace(text, '\\"h\\"', '\\"z\\"');
     UPDATE _raw.file_actions SET size_bytes = 1 WHERE from_checkpoint;
     UPDATE _raw.documents SET body = replace(body, 'late', 'expired')`,
  );
  await lake.registry.rebuild();
  await alter(
    lake.db,
    `CREATE OR REPLACE VIEW jobs AS SELECT 1 AS job_id; DROP VIEW owners; CREATE VIEW mine AS SELECT 1;
     CREATE OR REPLACE MACRO _derived.filled(a, b, c, d) AS '{}'; CREATE MACRO md5(text) AS ''`,
  );
  const snapshot = () => [readdirSync(lake.folder), statSync(lake.db).mtimeMs, statSync(lake.folder).mtimeMs];
  const before = snapshot();
  const result = await lake.registry.verify();
  expect(snapshot()).toEqual(before);
  expect(
    alarms(result)
      .map(({ table_name, detail }) => `${table_name ?? ""} ${detail}`.trim())
      .sort(),
  ).toEqual([
    expect.stringMatching(/^Someone added the macro md5/),
    expect.stringMatching(/^The imported .* is not the one that was imported/),
    "The macro _derived.filled is not as this release defines it.",
    "The view jobs is not as this release defines it.",
    "The view owners is missing.",
    "expired What is stored of this commit is not what was read from its file.",
    "late What is stored of the checkpoint at v2 is not what its file holds.",
    expect.stringMatching(/^long The template of its commitInfo does not match/),
    expect.stringMatching(/^long The text of an action does not match/),
  ]);
  await alter(lake.db, "DROP TABLE _raw.cursors");
  expect((await lake.registry.verify()).rows).toContainEqual(
    expect.objectContaining({ status: "differs", detail: "The table _raw.cursors is missing." }),
  );
});

test("the command exits 4 on a difference in a redacted registry, and shows no value", async () => {
  const lake = testLake();
  const env = { DELTA_LINEAGE_REDACT_KEY: "key" };
  vi.stubEnv("DELTA_LINEAGE_REDACT_KEY", "key");
  const [table] = ["a", "b"].map((name, at) => history(lake.table(name), at));
  await lake.crawl({ redact: true });
  const run = (...args: string[]) => command(["verify", ...args, "--db", lake.db], { env });
  change(table!, 2, (text) => text.replace("ana", "eve").replace('"north"', '"secret"'));
  const { code, stdout } = await run();
  expect([code, stdout.includes("secret")]).toEqual([4, false]);
  expect(stdout).toMatch(
    /a v2: The file is not the one that was read. commitInfo.userName is ana in the registry and eve in/,
  );
  expect(await run("b")).toMatchObject({ code: 0, stdout: expect.stringContaining("Compared 5 commits") });
  expect([(await run("--offline")).code, (await run("a", "--offline")).code, (await run("c")).code]).toEqual([0, 2, 1]);
});

test("commits with no hash are compared as they are stored, and a hash that was taken later is said to be", async () => {
  const lake = testLake();
  released(lake.db);
  const old = await lake.registry.verify({ offline: true });
  expect(alarms(old)).toEqual([]);
  expect(old.rows).toContainEqual(expect.objectContaining({ check: "derived", status: "unchecked" }));

  rmSync(lake.db);
  const [, edited] = ["a", "b"].map((name, at) => history(lake.table(name), at));
  await lake.crawl();
  await alter(lake.db, "UPDATE _raw.commits SET sha256 = NULL, content_hash = NULL, file_tag = NULL");
  change(edited!, 1, (text) => text.replace('"size":100', '"size":1'));
  utimesSync(edited!.path(2), 1, 1);
  const before = await lake.registry.verify();
  expect(alarms(before)).toMatchObject([
    { table_name: "b", version: 1, detail: expect.stringContaining("no hash tells") },
  ]);
  expect(notesOf(before, "a")).toMatch(/Recorded with no hash.*v0 to v4/);
  await lake.crawl({ full: true });
  const after = await lake.registry.verify();
  expect(alarms(after)).toMatchObject([{ table_name: "b", version: 1 }]);
  expect(notesOf(after, "a")).toMatch(/hashes of v0 to v4 were taken by a later crawl/);
});
