import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import type { Erasure } from "../../src/index.js";
import { cli } from "../support/cli.js";
import { command } from "../support/command.js";
import { dataFile, vectorFile } from "../support/data-files.js";
import {
  field,
  info,
  lines,
  metaData,
  padded,
  protocol,
  remove,
  stamp,
  struct,
  type TestTable,
  testLake,
} from "../support/lake.js";
import { crawledOnce } from "../support/shared-lake.js";

const ANN = "ann@example.com";
const BOB = "bob@example.com";
const people = (column: string, ...emails: string[]) => `SELECT unnest(['${emails.join("', '")}']) AS "${column}"`;
const bounds = (min: object, max: object) => ({ stats: JSON.stringify({ minValues: min, maxValues: max }) });
const mapped = (name: string, id: number, type: unknown = "string") =>
  field(name, type, { "delta.columnMapping.id": id, "delta.columnMapping.physicalName": `col-${id}` });
const MAPPING = { configuration: { "delta.columnMapping.mode": "name" } };

type Lake = ReturnType<typeof testLake>;

const places = ({ root }: Lake, { rows }: Erasure) =>
  rows.map(({ state, table_name, column_name, file }) =>
    [
      state,
      column_name ? `${table_name}.${column_name}` : table_name,
      file && relative(root, file).replaceAll(/0{19}/g, ""),
    ]
      .filter(Boolean)
      .join(" "),
  );
const statements = ({ root }: Lake, { plan }: Erasure) =>
  plan.flatMap(({ sql }) =>
    sql && !/^(?:SET|CREATE)/.test(sql) ? sql.replaceAll(`delta.\`${root}/`, "`").replace(/ t USING .*/, "") : [],
  );
const toDo = ({ plan }: Erasure) =>
  plan.flatMap(({ sql, text, files = [] }) => (sql === null ? [text, ...files] : [])).join("\n");

/** A table of one file, which has the rows of `query`. */
async function written(
  table: TestTable,
  columns: (string | object)[],
  query: string,
  made: object = { sources: [] },
  hour = 1,
) {
  const file = await dataFile(table, "a.parquet", query);
  return table.commit(0, info(hour, stamp(made)), protocol(), metaData(table.location, columns), file);
}

const flows = crawledOnce(async (lake) => {
  const from = (name: string, column: string, sql: string, hour: number, email = ANN) =>
    written(lake.table(name), [column], people(column, email), { sql: `INSERT INTO ${name} ${sql}` }, hour);
  await written(lake.table("z_raw"), ["mail"], people("mail", ANN));
  await from("customers", "email", "SELECT mail FROM z_raw", 2);
  await from("sideways", "address", "SELECT mail FROM z_raw", 2);
  const letters = await from("a_letters", "sent_to", "SELECT email FROM customers", 3);
  // The job has stopped, and its rows are overwritten.
  const overwrite = { operationParameters: { mode: "Overwrite" }, ...stamp({ sources: [] }) };
  letters.commit(
    1,
    info(9, overwrite),
    remove("a.parquet"),
    await dataFile(letters, "b.parquet", people("sent_to", BOB)),
  );
  await from("filtered", "email", `SELECT 'x' FROM customers WHERE email <> '${BOB}'`, 3);
  await from("counted", "email", "SELECT count(email) FROM customers", 3);
  await written(lake.table("unrelated"), ["email"], people("email", ANN));

  await written(lake.table("users"), ["login"], people("login", BOB), {
    sql: "INSERT INTO users SELECT login FROM crm.people",
  });
  await from("lowered", "low", "SELECT lower(login) FROM users", 2);
  await from("lowered_copy", "low", "SELECT low FROM lowered", 3, BOB);
  await written(lake.table("opaque"), ["login"], people("login", ANN), { sources: ["users"] }, 2);
  await written(lake.table("renaming"), ["x"], people("x", ANN), { sources: ["users"] }, 2);
  await written(
    lake.table("mixed"),
    ["login", "other"],
    `SELECT 'x' AS login, 'y' AS other`,
    { sql: "INSERT INTO mixed SELECT login, 1 FROM users" },
    2,
  );
  lake
    .table("mixed")
    .commit(
      1,
      info(3, stamp({ sources: ["users"] })),
      await dataFile(lake.table("mixed"), "b.parquet", "SELECT 'x' AS login"),
    );

  for (const name of ["bronze/orders", "silver/orders"])
    await written(lake.table(name), ["buyer"], people("buyer", BOB));
  await from("invoices", "payer", "SELECT buyer FROM orders", 2, BOB);

  await written(lake.table("members"), ["nick"], people("nick", BOB));
  const unstamped = lake.table("unstamped");
  unstamped.commit(
    0,
    info(2),
    protocol(),
    metaData("u", ["nick"]),
    await dataFile(unstamped, "a.parquet", people("nick", ANN)),
  );
});

test("copies are followed upstream, downstream and sideways, and filters and counts are no copies", async () => {
  const lake = await flows();
  const erasure = await lake.registry.erasure("customers.email", ANN);
  expect(places(lake, erasure)).toEqual([
    "live customers.email customers/a.parquet",
    "live sideways.address sideways/a.parquet",
    "live z_raw.mail z_raw/a.parquet",
    "history a_letters.sent_to a_letters/a.parquet",
  ]);
  expect(erasure.rows[0]).toMatchObject({ row_count: 1, version: 0 });
  expect(statements(lake, erasure)).toEqual([
    "MERGE INTO `z_raw`",
    "MERGE INTO `customers`",
    "MERGE INTO `sideways`",
    ...["z_raw", "customers", "a_letters", "sideways"].map((name) => `VACUUM \`${name}\` RETAIN 0 HOURS;`),
  ]);
  expect(await lake.registry.erasure("customers.email", "eve@example.com")).toMatchObject({
    verdict: "erased",
    rows: [],
    plan: [],
  });
});

test("a table that only filters on a value has it in its log", async () => {
  const lake = await flows();
  expect(places(lake, await lake.registry.erasure("customers.email", BOB))).toEqual([
    "live a_letters.sent_to a_letters/b.parquet",
    "log filtered.email filtered/_delta_log/0.json",
    "registry filtered.email",
  ]);
});

test("what cannot be checked is unknown, and a plain find there is still a find", async () => {
  const lake = await flows();
  const erasure = await lake.registry.erasure("users.login", ANN);
  expect(places(lake, erasure)).toEqual([
    "live lowered.low lowered/a.parquet",
    "live opaque.login opaque/a.parquet",
    "unknown crm.people.login",
    "unknown lowered.low",
    "unknown lowered_copy.low",
    "unknown mixed.login",
    "unknown opaque.login",
    "unknown renaming",
  ]);
  expect(erasure.plan[0]).toMatchObject({ sql: null, text: expect.stringContaining("crm.people") });
  expect(erasure.plan.filter(({ text }) => text.includes("may not be a copy"))).toHaveLength(2);
  expect(await command(["erasure", "users.login", "eve@example.com", "--db", lake.db])).toMatchObject({ code: 3 });
});

test("each table that an ambiguous name could mean is searched, and stays unknown", async () => {
  const lake = await flows();
  const { rows } = await lake.registry.erasure("invoices.payer", BOB);
  expect(rows.filter(({ state }) => state === "live")).toHaveLength(3);
  const unknown = rows.filter(({ state }) => state === "unknown");
  expect(unknown.map(({ detail }) => detail)).toEqual(Array(2).fill(expect.stringContaining("orders could be")));
});

test("a column of the same name with no recorded source is unknown where it has the value, and gets no statement", async () => {
  const lake = await flows();
  const erasure = await lake.registry.erasure("members.nick", ANN);
  expect([places(lake, erasure), erasure.plan]).toEqual([["unknown unstamped.nick"], []]);
  expect((await lake.registry.erasure("members.nick", ANN, { lineageOnly: true })).verdict).toBe("erased");
  expect((await lake.registry.erasure("members.nick", "eve@example.com")).verdict).toBe("erased");
});

test("a column of the same name is searched in any alphabet", async () => {
  const lake = testLake();
  await written(lake.table("members"), ["İSİM"], people("İSİM", BOB));
  await written(lake.table("unstamped"), ["İSİM"], people("İSİM", ANN), {}, 2);
  await lake.crawl();
  expect(places(lake, await lake.registry.erasure("members.İSİM", ANN))).toEqual(["unknown unstamped.İSİM"]);
});

test("columns that only a name, a join or an unrecorded write ties to a copy are unknown where they have the value", async () => {
  const lake = testLake();
  const make = (name: string, columns: (string | object)[], query: string, sql?: string) =>
    written(lake.table(name), columns, query, sql ? { sql: `INSERT INTO ${name} ${sql}` } : {}, sql ? 2 : 1);
  await written(lake.table("customers"), ["email", "region"], `SELECT '${BOB}' AS email, 'x' AS region`);
  const renamed = await make("renamed", ["addr", "spare"], people("addr", BOB), "SELECT email, 'x' FROM customers");
  renamed.commit(1, info(3, { operation: "UPDATE" }), await dataFile(renamed, "b.parquet", people("spare", ANN)));
  await make("second_name", ["addr"], people("addr", ANN));
  await make("nested", [field("c", struct(field("email")))], `SELECT {email: '${ANN}'} AS c`);
  await make("cleaned", ["email"], people("email", BOB));
  await make("its_copy", ["z"], people("z", ANN), "SELECT email FROM cleaned");
  await make("behind_view", ["v"], people("v", ANN), "SELECT email FROM never_imported");
  const logged = await make("logged", ["email"], people("email", BOB));
  const vacuumed = await dataFile(logged, "b.parquet", people("email", ANN), bounds({ email: ANN }, { email: ANN }));
  logged.commit(1, info(2), vacuumed).commit(2, info(3), remove("b.parquet"));
  rmSync(join(logged.location, "b.parquet"));
  await written(lake.table("orders"), ["buyer", "area"], `SELECT '${ANN}' AS buyer, '${ANN}' AS area`);
  const joining = "SELECT o.buyer FROM orders o JOIN customers c ON o.buyer = c.email AND o.area = c.region";
  await make("joined", ["b"], people("b", ANN), joining);
  await lake.crawl();

  const erasure = await lake.registry.erasure("customers.email", ANN);
  const expected =
    "behind_view.v its_copy.z joined.b logged.email nested.c.email orders.buyer renamed.spare second_name.addr";
  expect([places(lake, erasure), erasure.plan]).toEqual([expected.split(" ").map((name) => `unknown ${name}`), []]);
  expect((await lake.registry.erasure("customers.email", ANN, { lineageOnly: true })).verdict).toBe("erased");
  expect((await lake.registry.erasure("customers.email", "eve@example.com")).verdict).toBe("erased");
});

test("views and reports are unknown, and the tables behind them are searched", async () => {
  const lake = testLake();
  await written(lake.table("customers"), ["email"], people("email", BOB));
  await written(
    lake.table("mailing"),
    ["email"],
    people("email", ANN),
    { sql: "INSERT INTO mailing SELECT email FROM active" },
    2,
  );
  await lake.crawl();
  writeFileSync(join(lake.folder, "views.sql"), "CREATE VIEW active AS SELECT email FROM customers;");
  expect(await command(["import", "sql", join(lake.folder, "views.sql"), "--db", lake.db])).toMatchObject({ code: 0 });
  expect(places(lake, await lake.registry.erasure("customers.email", ANN))).toEqual([
    "live mailing.email mailing/a.parquet",
    "unknown active.email",
  ]);
});

test("storage decides which files there are", async () => {
  const lake = testLake();
  const table = lake.table("t");
  const file = (path: string, extra = {}) => dataFile(table, path, people("email", ANN, BOB, ANN), extra);
  const schema = metaData("t", ["email"], { configuration: { "delta.appendOnly": "true" } });
  table.commit(
    0,
    info(0),
    protocol(),
    schema,
    ...(await Promise.all(["vacuumed", "removed", "lost", "torn"].map((name) => file(name)))),
  );
  const deletionVector = vectorFile(table, "deletion_vector_1.bin", [2]);
  const { add: cdc } = await file("_change_data/cdc.parquet");
  table.commit(1, info(1), remove("vacuumed"), remove("removed"), await file("vector", { deletionVector }), { cdc });
  for (const path of ["failed.parquet", "_temporary/0/task.parquet", "_inner/a.parquet"]) await file(path);
  await dataFile(table, "former.parquet", people("mail", ANN));
  await dataFile(table, "email=ann%40example.com/old.parquet", "SELECT 1 AS n");
  await written(lake.table("t/_inner"), ["other"], people("other", ANN));
  await lake.crawl();
  for (const name of ["vacuumed", "lost"]) rmSync(join(table.location, name));
  for (const name of ["torn", "export.csv", "_SUCCESS", ".removed.crc"]) writeFileSync(join(table.location, name), "x");

  const erasure = await lake.registry.erasure("t.email", ANN);
  expect(places(lake, erasure)).toEqual([
    "live t.email t/vector",
    "hidden t.email t/vector",
    "history t.email t/removed",
    "history t.email t/_change_data/cdc.parquet",
    "history t.email t/_temporary/0/task.parquet",
    "history t.email t/email=ann%40example.com/old.parquet",
    "history t.email t/failed.parquet",
    "unknown t.email t/lost",
    "unknown t.email t/torn",
    "unknown t t/export.csv",
    "unknown t.email t/former.parquet",
  ]);
  expect(erasure.rows.slice(0, 3).map(({ row_count }) => row_count)).toEqual([1, 1, 2]);
  expect(statements(lake, erasure)).toEqual([
    "ALTER TABLE `t` SET TBLPROPERTIES ('delta.appendOnly' = 'false');",
    "MERGE INTO `t`",
    "ALTER TABLE `t` SET TBLPROPERTIES ('delta.appendOnly' = 'true');",
    "REORG TABLE `t` APPLY (PURGE);",
    "VACUUM `t` RETAIN 0 HOURS;",
  ]);
  expect(toDo(erasure)).toContain("_temporary/0/task.parquet");

  await written(lake.table("t/inner"), ["email"], people("email", ANN));
  const nested = await lake.registry.erasure("t.email", ANN);
  expect(nested.rows).toEqual(erasure.rows);
  expect(statements(lake, nested).join()).not.toContain("VACUUM");
});

test("a file in no commit is placed by its folder, and is unknown where that does not tell", async () => {
  const lake = testLake();
  const table = lake.table("t");
  table.commit(0, info(0), protocol(), metaData("t", [field("id", "long"), "n"], { partitionColumns: ["id"] }));
  for (const folder of ["id=7", "id=8", "id=junk", "xy"])
    await dataFile(table, `${folder}/a.parquet`, people("n", "x"));
  await dataFile(table, "day=1/a.parquet", "SELECT 7::BIGINT AS id");
  await lake.crawl();
  expect(places(lake, await lake.registry.erasure("t.id", "7"))).toEqual([
    "history t.id t/day=1/a.parquet",
    "history t.id t/id=7/a.parquet",
    "unknown t.id t/xy/a.parquet",
  ]);
});

test("commits that the crawl has not seen are read, and leave the answer unknown", async () => {
  const lake = testLake();
  const table = await written(lake.table("t"), ["email"], people("email", ANN));
  await lake.crawl();
  table.commit(1, info(2), remove("a.parquet"), await dataFile(table, "b.parquet", people("email", ANN)));
  const erasure = await lake.registry.erasure("t.email", ANN);
  expect(places(lake, erasure)).toEqual(["live t.email t/b.parquet", "history t.email t/a.parquet", "unknown t"]);
  expect(erasure.rows[2].detail).toMatch(/v1.*crawl/);
  table.file(`${padded(1)}.json`, "{");
  expect(places(lake, await lake.registry.erasure("t.email", BOB))).toEqual([
    "unknown t t/_delta_log/1.json",
    "unknown t",
  ]);
  table.drop();
  expect(places(lake, await lake.registry.erasure("t.email", BOB))).toEqual([
    "unknown t.email t/a.parquet",
    "unknown t",
  ]);
});

test("renamed, dropped, re-added and retyped columns keep their values in old files", async () => {
  const lake = testLake();
  const table = lake.table("t");
  const schema = (...columns: object[]) => metaData("t", columns, MAPPING);
  table.commit(
    0,
    info(0),
    protocol(),
    schema(mapped("mail", 1), mapped("n", 2)),
    await dataFile(table, "a", people("col-1", ANN)),
  );
  table.commit(1, info(1), schema(mapped("email", 1), mapped("n", 2)));
  table.commit(2, info(2), schema(mapped("n", 2)));
  table.commit(
    3,
    info(3),
    schema(mapped("n", 2), mapped("email", 3)),
    await dataFile(table, "b", people("col-3", ANN)),
  );

  const plain = await written(lake.table("plain"), ["key"], people("key", "7", "seven"));
  const overwrite = async (version: number, old: string, column: object, query: string) =>
    plain.commit(
      version,
      info(version + 1),
      metaData(plain.location, [column]),
      remove(old),
      await dataFile(plain, `${version}.parquet`, query),
    );
  await overwrite(1, "a.parquet", field("key", "long"), "SELECT 7::BIGINT AS key");
  await overwrite(2, "1.parquet", field("code", "long"), "SELECT 7::BIGINT AS code");
  await dataFile(plain, "orphan.parquet", people("key", "7", "seven"));
  await lake.crawl();

  const erasure = await lake.registry.erasure("t.email", ANN);
  expect(places(lake, erasure)).toEqual(["live t.email t/b", "hidden t.email (dropped) t/a"]);
  expect(statements(lake, erasure)).toContain("REORG TABLE `t` APPLY (PURGE);");
  expect(places(lake, await lake.registry.erasure("plain.code", "7"))).toEqual([
    "live plain.code plain/2.parquet",
    ...["a", "1", "orphan"].map((name) => `history plain.key (dropped) plain/${name}.parquet`),
  ]);
});

test("dropped, replaced, copied and cloned tables are searched", async () => {
  const lake = testLake();
  const source = await written(lake.table("source"), ["email"], people("email", ANN));
  source.commit(1, info(2, stamp({ sources: [] })), await dataFile(source, "b.parquet", people("email", BOB)));
  const cloning = {
    operation: "CLONE",
    operationParameters: { source: `delta.\`${source.location}\``, sourceVersion: 1 },
  };
  const borrowed = ["a", "b"].map((name) => ({
    add: { path: `file:${source.location}/${name}.parquet`, size: 1, dataChange: true },
  }));
  lake.table("clone").commit(0, info(3, cloning), protocol(), metaData("clone", ["email"]), ...borrowed);
  const copy = (name: string) =>
    written(lake.table(name), ["to"], people("to", ANN), { sql: `INSERT INTO ${name} SELECT email FROM source` }, 3);
  const [dropped, replaced, gone] = [await copy("dropped"), await copy("replaced"), await copy("gone")];
  const hashed = await written(
    lake.table("hashed"),
    ["h"],
    people("h", "x"),
    { sql: "INSERT INTO hashed SELECT md5(email) FROM source" },
    3,
  );
  cpSync(gone.location, join(lake.root, "backup"), { recursive: true });
  await lake.crawl();
  source.commit(2, info(4, { operation: "DELETE" }), remove("b.parquet"));
  for (const { log } of [dropped, replaced]) rmSync(log, { recursive: true });
  replaced.commit(
    0,
    info(5),
    protocol(),
    metaData("new", ["n"]),
    await dataFile(replaced, "new.parquet", people("n", "x")),
  );
  gone.drop();
  hashed.drop();
  await lake.crawl();

  const erasure = await lake.registry.erasure("source.email", ANN);
  expect(erasure.rows.map(({ state, file }) => `${state} ${relative(lake.root, file ?? "")}`).sort()).toEqual([
    "history dropped/a.parquet",
    "history replaced/a.parquet",
    "live backup/a.parquet",
    "live source/a.parquet",
    "live source/a.parquet",
  ]);
  const sql = statements(lake, erasure);
  expect(sql.filter((each) => /source|clone/.test(each))).toEqual([
    "MERGE INTO `source`",
    "MERGE INTO `clone`",
    "INSERT OVERWRITE `clone` SELECT * FROM `clone`;",
    "VACUUM `source` RETAIN 0 HOURS;",
    "VACUUM `clone` RETAIN 0 HOURS;",
  ]);
  expect(sql).toContain("VACUUM `replaced` RETAIN 0 HOURS;");
  expect(toDo(erasure)).toContain(`left there to vacuum:\n${dropped.location}/a.parquet`);
});

const array = (elementType: unknown) => ({ type: "array", elementType, containsNull: true });
const TYPED = {
  big: ["long", "9007199254740993", "9007199254740993", "9007199254740992"],
  price: ["decimal(9,2)", "1.5::DECIMAL(9,2)", "1.500", "1.51"],
  ratio: ["float", "1.1::FLOAT", "1.1", "1.2"],
  born: ["date", "DATE '1990-02-03'", "1990-02-03", "1990-02-04"],
  seen: ["timestamp", "TIMESTAMPTZ '2024-01-01 10:00:00.5Z'", "2024-01-01T11:00:00.5+01:00", "2024-01-01 10:00:00"],
  bytes: ["binary", "encode('é')", "é", "e"],
  tags: [array("string"), "['a', 'it''s']", "it's", "b"],
  person: [
    struct(field("age", "integer"), field("homes", array(struct(field("zip"))))),
    "{age: 3, homes: [{zip: 'N1'}]}",
    "N1",
    "4",
  ],
  phones: [
    { type: "map", keyType: "string", valueType: array("long"), valueContainsNull: true },
    "MAP {'home': [12]}",
    "12",
    "work",
  ],
  extra: ["variant", `'{"a": [{"b": "deep"}]}'::JSON::VARIANT`, "deep", "dee"],
} as const;

const typedLake = crawledOnce(async (lake) => {
  const entries = Object.entries(TYPED);
  const code = field("code", "string", { __CHAR_VARCHAR_TYPE_STRING: "char(5)" });
  const query = `SELECT 'ab   ' AS code, ${entries.map(([name, [, sql]]) => `${sql} AS ${name}`).join(", ")}`;
  await written(lake.table("t"), [code, ...entries.map(([name, [type]]) => field(name, type))], query);
});

test.each(Object.entries(TYPED))("a value of %s is typed by its column", async (name, [, , present, absent]) => {
  const { registry } = await typedLake();
  expect((await registry.erasure(`t.${name}`, [absent, present])).rows).toMatchObject([
    { state: "live", row_count: 1 },
  ]);
  expect((await registry.erasure(`t.${name}`, absent)).rows).toEqual([]);
});

test("a long list of values finds what a short one does", async () => {
  const { registry } = await typedLake();
  const numbers = Array.from({ length: 600 }, (_, at) => String(at + 100));
  const times = numbers.map((year) => `1${year}-01-01`);
  for (const [name, [, , present]] of Object.entries(TYPED)) {
    const others = name === "born" || name === "seen" ? times : numbers;
    expect((await registry.erasure(`t.${name}`, [...others, present])).rows, name).toMatchObject([{ row_count: 1 }]);
  }
  expect((await registry.erasure("t.big", numbers)).rows).toEqual([]);
});

test("a value is found as `rows` prints it, and as a spreadsheet saves it", async () => {
  const { registry } = await typedLake();
  const { rows, plan } = await registry.erasure("t.bytes", String.raw`\xC3\xa9`);
  expect([rows.length, plan[0]?.sql]).toEqual([
    1,
    expect.stringContaining("unhex(col1) AS value FROM VALUES ('c3a9')"),
  ]);
  for (const value of ['"ab"', "ab,,", "\ufeffab\u200b\x1a"])
    expect((await registry.erasure("t.tags", value.replace("ab", "it's"))).verdict, value).toBe("found");
  expect((await registry.erasure("t.bytes", "e\u0301")).verdict).toBe("found");
});

test("a field is searched alone, and CHAR is padded", async () => {
  const { registry } = await typedLake();
  expect((await registry.erasure("t.person.homes.zip", "N1")).rows).toMatchObject([
    { column_name: "person.homes.zip" },
  ]);
  expect((await registry.erasure("t.person.homes.zip", "3")).rows).toEqual([]);
  expect((await registry.erasure("t.code", "ab")).verdict).toBe("found");
});

test("no error quotes a value", async () => {
  const { db } = await typedLake();
  for (const [args, message] of [
    [["t.big", "secret"], "does not fit t.big, which is BIGINT"],
    [["secret@example.com", "t.code"], "names no table"],
    [["t", "secret"], "not a column"],
    [["t@v0.code", "secret"], "every version"],
    [["t.code", "-secret"], "starts with a dash"],
    [["t.code", "top", "secret"], "quotes around"],
    [["t.code", " "], "blank"],
    [["t.code", "secret", "--max-bytes", "1"], "None was read"],
  ] as const) {
    const { code, stderr } = await command(["erasure", ...args, "--db", db]);
    expect(stderr).toContain(message);
    expect([[1, 2].includes(Number(code)), stderr.includes("secret")]).toEqual([true, false]);
  }
});

/** The value is gone from the data, and is in every kind of log file. */
async function loggedLake(options = {}) {
  const lake = testLake();
  const table = lake.table("t");
  const schema = metaData("t", [field("id", "long"), "email"], { partitionColumns: ["email"] });
  const old = await dataFile(table, "email=ann%40example.com/a.parquet", "SELECT 7::BIGINT AS id", {
    partitionValues: { email: ANN },
    stats: JSON.stringify({ numRecords: 1, minValues: { id: 7 }, maxValues: { id: 7 }, nullCount: { id: 0 } }),
  });
  const other = await dataFile(table, "email=b/b.parquet", "SELECT 8::BIGINT AS id", {
    partitionValues: { email: "b" },
    ...bounds({ id: 8 }, { id: 8 }),
  });
  table.commit(0, info(0), protocol(), schema, old, other);
  const note = `${"A long note. ".repeat(100)} It was for ${ANN}.`;
  table.commit(
    1,
    info(1, { operation: "DELETE", operationParameters: { predicate: '["(id#3L = 7)"]' }, ...stamp(note) }),
    remove(old.add.path),
  );
  table.commit(2, info(2, { readVersion: 7, operationMetrics: { numFiles: "7" } }));
  await lake.crawl(options);
  rmSync(join(table.location, decodeURI(old.add.path)));
  table.file(`${padded(0)}.crc`, JSON.stringify({ numFiles: 2, allFiles: [old.add] }));
  table.file(`${padded(0)}.${padded(1)}.compacted.json`, lines([{ remove: old.add }]));
  await table.parquet("_sidecars/s.parquet", [old]);
  const parsed =
    "SELECT {path: 'x', stats_parsed: {minValues: {id: 7}}} AS add, {path: 'email=ann%2540example.com/a'} AS remove";
  await dataFile(table, `_delta_log/${padded(1)}.checkpoint.0000000001.0000000002.parquet`, parsed);
  return lake;
}

test("every kind of log file is searched, and so are the registry's copies", async () => {
  const lake = await loggedLake();
  const details = ({ rows }: Erasure) => rows.map(({ state, version, detail }) => `${state} ${version} ${detail}`);
  const byId = await lake.registry.erasure("t.id", "7");
  const both = "a file's minimum and a file's maximum";
  expect(details(byId)).toEqual([
    ...Array(3).fill(`log 0 ${both}`),
    "log 1 a file's minimum",
    "log 1 a predicate",
    `log null ${both}`,
    "registry 0 our copy of a bound in the column statistics",
    "registry 1 our copy of a predicate",
  ]);
  expect(statements(lake, byId)).toEqual([]);
  expect(toDo(byId)).toMatch(/logRetentionDuration[^]*--redact/);
  expect(details(await lake.registry.erasure("t.email", ANN))).toEqual([
    ...Array(3).fill("log 0 a partition value"),
    "log 1 a partition value",
    "log 1 the commit's userMetadata",
    "log 1 a partition value",
    "log null a partition value",
    "log null the name of an empty partition folder",
    "registry 0 our copy of a partition value",
    "registry 1 our copy of the commit's userMetadata",
    "registry 1 our copy of a partition value",
  ]);
  // Its one file is skipped by its statistics.
  expect((await lake.registry.erasure("t.id", "2", { maxBytes: 0 })).verdict).toBe("erased");
});

test("a redacted registry holds no value, and still finds the files", async () => {
  const lake = await loggedLake({ redact: true });
  expect(new Set((await lake.registry.erasure("t.email", ANN)).rows.map(({ state }) => state))).toEqual(
    new Set(["log"]),
  );
  expect((await lake.registry.erasure("t.email", "b")).rows[0]).toMatchObject({
    state: "live",
    row_count: 1,
    version: 0,
  });
});

test("imports and rewritten commits are copies in the registry too", async () => {
  const lake = testLake();
  const table = await written(lake.table("t"), ["email"], people("email", BOB));
  await lake.crawl();
  table.file(
    `${padded(0)}.json`,
    readFileSync(table.path(0), "utf8").replace('"operation"', `"note":"${ANN}","operation"`),
  );
  await lake.crawl();
  const event = {
    eventType: "COMPLETE",
    eventTime: "2024-01-02T00:00:00Z",
    run: { runId: "0190a1b2-0000-7000-8000-000000000001" },
    job: { namespace: "n", name: "j", facets: { sql: { query: `SELECT 1 FROM elsewhere WHERE x = '${ANN}'` } } },
    inputs: [{ namespace: "postgres://db", name: "elsewhere" }],
    outputs: [{ namespace: "postgres://db", name: "report" }],
  };
  writeFileSync(join(lake.folder, "events.json"), JSON.stringify(event));
  expect(await command(["import", "openlineage", join(lake.folder, "events.json"), "--db", lake.db])).toMatchObject({
    code: 0,
  });
  const { rows } = await lake.registry.erasure("t.email", ANN);
  expect(rows.filter(({ state }) => state === "registry").map(({ detail }) => detail)).toEqual([
    expect.stringContaining("an import"),
    expect.stringContaining("a rewritten commit"),
  ]);
});

test("a reader feature that is not known leaves the table unknown", async () => {
  const lake = testLake();
  const table = await written(lake.table("t"), ["email"], people("email", ANN));
  table.commit(
    1,
    info(2),
    protocol({ minReaderVersion: 3, minWriterVersion: 7, readerFeatures: ["future"], writerFeatures: [] }),
  );
  await lake.crawl();
  expect((await lake.registry.erasure("t.email", BOB)).rows).toMatchObject([
    { state: "unknown", detail: expect.stringContaining("future") },
  ]);
});

test("values come from standard input in any encoding, and go to standard output alone", async () => {
  const lake = testLake();
  const table = lake.table("t");
  const file = await dataFile(table, "name=Zoë/a.parquet", "SELECT 1 AS n", { partitionValues: { name: "Zoë" } });
  table.commit(
    0,
    info(0),
    protocol(),
    metaData("t", ["name", field("n", "integer")], { partitionColumns: ["name"] }),
    file,
  );
  await lake.crawl();
  const tmp = join(lake.folder, "tmp");
  mkdirSync(tmp);
  const snapshot = () => [readFileSync(lake.db), readdirSync(lake.root, { recursive: true }), readdirSync(tmp)];
  const before = snapshot();
  const ask = (input: string | Buffer, format: string) =>
    cli(["erasure", "t.name", "-", "--format", format, "--db", lake.db], { input, env: { TMPDIR: tmp } });

  const json = await ask(Buffer.from("\ufeffnobody\r\n\r\nZoë \r\n", "utf16le"), "json");
  expect([json.code, JSON.parse(json.stdout)[0].state, /Zo|nobody/.test(json.stderr)]).toEqual([4, "live", false]);
  const script = await ask("Zoë\rx'); DROP TABLE t; -- ${a}\\\t!", "sql");
  expect(script.stdout).toContain(
    String.raw`VALUES ('Zoë'), ('Zoe${"\u0308"}'), ('x\')\u003b DROP TABLE t\u003b -- \u0024{a}\\\u0009!');`,
  );
  expect(await ask("nobody\n", "csv")).toMatchObject({
    code: 0,
    stdout: "table_id,table_name,column_name,file,state,row_count,version,detail\n",
  });
  // As an old Mac saved it. Read as Windows would, it is someone else.
  const misread = await ask(Buffer.from("Zo\x91", "latin1"), "csv");
  expect(misread).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("not UTF-8") });
  expect((await ask(Buffer.from("Zoë", "latin1"), "csv")).code).toBe(4);
  expect(await ask("\n", "table")).toMatchObject({ code: 2, stderr: expect.stringContaining("No value") });
  expect(snapshot()).toEqual(before);
});
