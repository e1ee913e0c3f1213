import { mkdirSync, renameSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { impactLevel, risksOf } from "../../src/questions/impact/query.js";
import { command } from "../support/command.js";
import { add, field, hour, info, metaData, protocol, remove, stamp, testLake } from "../support/lake.js";
import { crawledOnce } from "../support/shared-lake.js";

const names = ({ rows }) => rows.map((hop) => `${hop.distance} ${hop.name}`);
const mapped = (name, id) =>
  field(name, "long", { "delta.columnMapping.id": id, "delta.columnMapping.physicalName": `col-${id}` });

test("a column reaches segment at distance 2, also after a move and a rename", async () => {
  const lake = testLake();
  const facts = lake.table("lineage_demo/fact_orders").create([mapped("customer_id", 1), mapped("amount", 2)]);
  const sales = lake
    .table("lineage_demo/agg_customer_sales")
    .create(
      [mapped("customer_id", 1), mapped("total_amount", 2)],
      1,
      stamp(
        "CREATE TABLE lineage_demo.agg_customer_sales AS SELECT customer_id, sum(amount) AS total_amount FROM lineage_demo.fact_orders GROUP BY customer_id",
      ),
    );
  lake
    .table("lineage_demo/customer_segments")
    .create(
      ["customer_id", "segment"],
      2,
      stamp(
        "CREATE TABLE lineage_demo.customer_segments AS SELECT customer_id, if(total_amount >= 1000, 'high', 'standard') AS segment FROM lineage_demo.agg_customer_sales",
      ),
    );
  const reached = (args: string) =>
    lake.values(
      `SELECT distance, target_object_database, target_object_name, target_column_name FROM get_lineage(${args})`,
    );
  const amount = "'lineage_demo.fact_orders.amount', 'COLUMN', 'DOWNSTREAM'";
  const segment = [2, "lineage_demo", "customer_segments", "segment"];
  await lake.crawl();
  expect(await reached(amount)).toEqual([[1, "lineage_demo", "agg_customer_sales", "total_amount"], segment]);
  expect(await reached(`${amount}, 1`)).toHaveLength(1);
  expect(await reached(`${amount}, max_distance := 1`)).toHaveLength(1);

  facts.commit(1, info(5), metaData(`id-${facts.location}`, [mapped("customer_id", 1), mapped("price", 2)]));
  sales.commit(1, info(5), metaData(`id-${sales.location}`, [mapped("customer_id", 1), mapped("spend", 2)]));
  mkdirSync(`${lake.root}/gold`);
  renameSync(sales.location, `${lake.root}/gold/sales`);
  await lake.crawl();
  for (const args of [amount, "'FACT_ORDERS.price', 'column', 'downstream'"])
    expect(await reached(args)).toEqual([[1, "gold", "sales", "spend"], segment]);
  expect(names(await lake.registry.downstream("lineage_demo.fact_orders.amount"))).toEqual([
    "1 sales.spend",
    "2 customer_segments.segment",
  ]);
  expect(await reached("'main.lineage_demo.customer_segments', 'TABLE', 'UPSTREAM'")).toHaveLength(2);
  for (const args of [
    "'nope', 'TABLE', 'UPSTREAM'",
    "'fact_orders.nope', 'COLUMN', 'UPSTREAM'",
    "'sales', 'TABLE', 'SIDEWAYS'",
    "'sales', 'THING', 'UPSTREAM'",
  ]) {
    await expect(reached(args), args).rejects.toThrow(/get_lineage:/);
  }
});

/** a → b → d and a → c → d, and d → a closes a cycle. */
const diamond = crawledOnce((lake) => {
  const from = (sql: string, jobId: string) => stamp({ sql, jobId });
  lake
    .table("a")
    .create(["x", "k"])
    .commit(1, info(9, from("SELECT x, k FROM d", "back")), add("f1"));
  lake.table("b").create(["x"], 1, from("SELECT x + 1 AS x FROM a WHERE k > 0", "to_b"));
  lake.table("c").create(["k"], 2, from("SELECT k FROM a", "to_c"));
  lake
    .table("d")
    .create(
      ["x", "k"],
      3,
      from("SELECT b.x, c.k FROM b CROSS JOIN c JOIN parquet.`s3://raw/extra` e ON e.id = b.x", "to_d"),
    );
});

describe("walks", () => {
  test("end on cycles and diamonds, in the library, in SQL and on a terminal", async () => {
    const lake = await diamond();
    expect(names(await lake.registry.downstream("a", { depth: "all" }))).toEqual(["1 b", "1 c", "2 d", "2 d", "3 a"]);
    expect(await lake.column("SELECT distance FROM get_lineage('a', 'TABLE', 'DOWNSTREAM', 1000000)")).toEqual([
      1, 1, 2, 2, 3,
    ]);
    expect(
      await lake.column("SELECT target_object_name FROM get_lineage('s3://raw/extra/', 'STAGE', 'DOWNSTREAM', 1)"),
    ).toEqual(["d"]);
    const { stdout } = await command(["downstream", "a", "--db", lake.db]);
    expect(
      stdout
        .split("\n")
        .slice(0, 6)
        .map((line) => line.replace(/ {2}\(.*?\)/, "")),
    ).toEqual(["Downstream of a", "├─ b", "│  └─ d", "│     └─ a", "└─ c", "   └─ d, see above"]);
  });

  test("take a depth, a time, types and direct flows only", async () => {
    const { registry } = await diamond();
    const shallow = await registry.upstream("d", { depth: 1 });
    expect([names(shallow), shallow.caveats.join()]).toEqual([
      ["1 b", "1 c", "1 s3://raw/extra"],
      expect.stringContaining("beyond depth 1"),
    ]);
    expect(names(await registry.downstream("a", { at: new Date(hour(1.5)) }))).toEqual(["1 b"]);
    expect(names(await registry.upstream("b", { types: ["job", "location"], depth: 3 }))).toEqual([
      "1 to_b",
      "2 back",
      "3 to_d",
      "3 to_d",
      "3 s3://raw/extra",
      "3 to_d",
    ]);
    expect(names(await registry.upstream("b.x", { depth: 1 }))).toEqual(["1 a.x", "1 a.k"]);
    expect(names(await registry.upstream("b.x", { depth: 1, directOnly: true }))).toEqual(["1 a.x"]);
    expect(names(await registry.downstream("s3://raw/extra", { depth: 1 }))).toEqual(["1 d"]);
    expect((await registry.upstream("b")).caveats).toEqual([
      "1 of these tables has commits with no recorded source: a.",
      "No source of s3://raw/extra is on record, so what is upstream of it is unknown.",
    ]);
    await expect(registry.upstream("b.y")).rejects.toMatchObject({ code: "unknown-column" });
  });

  test("path gives the steps between two columns, whichever is named first", async () => {
    const lake = testLake();
    lake.table("a").create(["x", "k"]);
    lake.table("b").create(["y", "k"], 1, stamp("SELECT x * 2 AS y, k FROM a"));
    lake.table("c").create(["z"], 2, stamp("SELECT sum(y) AS z FROM b"));
    lake.table("aside").create(["x"], 2, stamp("SELECT x FROM a"));
    await lake.crawl();
    for (const [from, to] of [
      ["a.x", "c.z"],
      ["c.z", "a.x"],
      ["a", "c.z"],
    ]) {
      expect((await lake.registry.path(from, to)).rows.map((hop) => [hop.distance, hop.expression])).toEqual([
        [1, "x * 2"],
        [2, "sum(y)"],
      ]);
    }
    expect((await lake.registry.path("a.k", "c.z")).rows).toEqual([]);
  });

  test("a version holds every write since the last overwrite, or what a restore brought back", async () => {
    const lake = testLake();
    for (const name of ["s0", "s1", "s2", "s3"]) lake.table(name).create();
    const from = (table: string) => stamp({ sources: [`${table}@v0`] });
    lake
      .table("t")
      .create(["id"], 0, from("s0"))
      .appends(1, 1, from("s1"))
      .commit(
        2,
        info(2, { ...from("s2"), operationParameters: { mode: "Overwrite" } }),
        remove("f0"),
        remove("f1"),
        add("f2"),
      )
      .appends(3, 3, from("s3"))
      .appends(4, 4, { operation: "RESTORE", operationParameters: { version: 1 } });
    lake
      .table("reader")
      .create(["id"], 9, stamp({ sources: ["t@v1"] }))
      .appends(1, 1, stamp({ sources: ["t@v3"] }));
    await lake.crawl();
    expect(names(await lake.registry.upstream("t@v1"))).toEqual(["1 s0", "1 s1"]);
    expect(names(await lake.registry.upstream("t@v3"))).toEqual(["1 s2", "1 s3"]);
    expect(names(await lake.registry.upstream("t@v4"))).toEqual(["1 t", "2 s0", "2 s1"]);
    expect((await lake.registry.downstream("t@v0")).rows.map((hop) => `${hop.name}@${hop.target_version}`)).toEqual([
      "reader@0",
      "t@4",
    ]);
  });

  test("tell an edge that a job still makes from one that stopped", async () => {
    const lake = testLake();
    const by = (jobId: string, source: string) => stamp({ jobId, sources: [source] });
    lake
      .table("t")
      .create(["id"], 0, by("load", "old"))
      .appends(1, 1, by("weekly", "other"))
      .appends(2, 3, by("load", "new"));
    lake.table("u").create(["id"], 0, by("load", "old")).appends(1, 1);
    await lake.crawl();
    const statuses = async (table) =>
      (await lake.registry.upstream(table)).rows.map((hop) => `${hop.name} ${hop.status}`);
    expect([await statuses("t"), await statuses("u")]).toEqual([
      ["old stopped", "other current", "new current"],
      ["old unknown"],
    ]);
  });
});

describe("impact", () => {
  const readers = crawledOnce((lake) => {
    lake.table("src").create(["id", "price", "note"]);
    lake.table("dim").create(["price"]);
    const reader = (name, columns, sql, extra = {}) => lake.table(name).create(columns, 1, stamp({ sql, ...extra }));
    reader("selects", ["p", "id"], "SELECT price AS p, id FROM src", { jobId: "nightly" });
    reader("filters", ["id"], "SELECT id FROM src WHERE price > 0");
    reader("joins", ["id"], "SELECT id FROM src JOIN dim USING (price)");
    reader("other", ["n"], "SELECT count(*) AS n FROM src WHERE id > 2 * 3");
    reader("star", ["id", "price", "note"], "INSERT INTO star SELECT * FROM src");
    reader("@opaque|<b>", ["id"], undefined, { sources: ["src"] });
    lake.table("uses_p").create(["p"], 2, stamp("SELECT p FROM selects"));
    lake.table("uses_id").create(["id"], 2, stamp("SELECT id FROM selects"));
    reader("moved_on", ["id"], "SELECT price AS id FROM src", { jobId: "j" }).appends(
      1,
      1,
      stamp({ sql: "SELECT id FROM src", jobId: "j" }),
    );
  });
  const effects = ({ rows }) => rows.map((row) => `${row.name} ${row.effect}`).sort();

  test("is exact to the column", async () => {
    const { registry } = await readers();
    const dropped = await registry.impact("src", "drop-column", { column: "price" });
    expect(effects(dropped)).toEqual([
      "@opaque|<b> possible",
      "filters breaks",
      "joins breaks",
      "nightly breaks",
      "selects breaks",
      "star breaks",
      "uses_p other-data",
    ]);
    expect(dropped).toMatchObject({
      level: "low",
      caveats: expect.arrayContaining([expect.stringContaining("moved_on")]),
    });
    expect(dropped.rows.find((row) => row.name === "uses_p")?.path).toEqual(["src.price", "selects.p", "uses_p.p"]);
    expect(effects(await registry.impact("src", "add-column", { column: "new" }))).toEqual([
      "@opaque|<b> possible",
      "star breaks",
    ]);
    expect(effects(await registry.impact("src.note", "alter-column"))).toEqual([
      "@opaque|<b> possible",
      "star other-data",
    ]);
    expect((await registry.impact("src", "drop-table")).rows).toHaveLength(11);
    expect(new Set((await registry.impact("src", "truncate-table")).rows.map((row) => row.effect))).toEqual(
      new Set(["other-data"]),
    );
    await expect(registry.impact("src", "drop-column")).rejects.toMatchObject({ code: "usage" });
  });

  test("makes a pull-request check, with names kept as text", async () => {
    const lake = await readers();
    const check = (level: string) =>
      command(["impact", "src", "--change", "drop-table", "--fail-on", level, "--format", "markdown", "--db", lake.db]);
    const failed = await check("medium");
    expect([failed.code, (await check("high")).code]).toEqual([4, 0]);
    expect(failed.stdout).toMatch(/^### Impact of drop-table on src: medium/);
    expect(failed.stdout).toContain("| table | @\u200bopaque\\|\\<b\\> | breaks |");
  });

  test("levels and risks follow the counts", () => {
    expect([0, 1, 10, 11, 30, 31, 100, 101].map(impactLevel).join()).toBe(
      "none,low,low,medium,medium,high,high,critical",
    );
    const risks = (type, count) => risksOf(Array.from({ length: count }, () => ({ type }))).map((risk) => risk.kind);
    expect([risks("report", 5), risks("report", 6), risks("api", 10), risks("api", 11), risks("table", 101)]).toEqual([
      [],
      ["business"],
      [],
      ["system"],
      ["overall"],
    ]);
  });
});

test("tags and owners come from the log or a command, follow a rename, and spread", async () => {
  const lake = testLake();
  const columns = (email: string) => [
    mapped(email, 1),
    { ...mapped("phone", 2), metadata: { ...mapped("phone", 2).metadata, pii: true } },
  ];
  const people = lake
    .table("people")
    .commit(
      0,
      info(0),
      protocol(),
      metaData("p", columns("email"), { configuration: { owner: "crm", tags: "gold, eu" } }),
    );
  const reader = (name, output, sql) => lake.table(name).create(output, 1, stamp(sql));
  reader("copy", ["e"], "SELECT email AS e FROM people");
  reader("hashed", ["h"], "SELECT md5(email) AS h FROM people");
  reader("counted", ["n"], "SELECT count(DISTINCT phone) AS n FROM people");
  reader("filtered", ["one"], "SELECT 1 AS one FROM people WHERE email LIKE 'a%'");
  lake.table("again").create(["h"], 2, stamp("SELECT h FROM hashed"));
  await lake.crawl();
  await lake.registry.addTags("people.email", ["PII"]);
  await lake.registry.setOwner("copy", "sales");
  people.commit(1, info(5), metaData("p", columns("mail"), { configuration: { owner: "crm" } }));
  await lake.crawl();
  await lake.registry.rebuild();
  expect(await lake.values("SELECT column_name, tag, origin FROM tags ORDER BY 1")).toEqual([
    ["mail", "PII", "command"],
    ["phone", "pii", "log"],
  ]);
  expect((await lake.registry.spread("pii")).rows.map((row) => `${row.path.at(-1)} ${row.how} ${row.owner}`)).toEqual([
    "people.mail tagged crm",
    "people.phone tagged crm",
    "copy.e copy sales",
    "hashed.h transformed null",
    "again.h transformed null",
    "counted.n aggregated null",
    "filtered condition null",
  ]);
  await lake.registry.addTags("people.mail", ["GİZLİ"]);
  await lake.registry.removeTags("people.mail", ["pii", "GİZLİ"]);
  await expect(lake.registry.removeTags("people.phone")).rejects.toMatchObject({ code: "not-found" });
  expect((await lake.registry.tags("people")).rows).toHaveLength(1);
  await expect(lake.registry.spread("secret")).rejects.toMatchObject({ hint: "Use pii." });
});

test("blame finds what changed, and not the dates that change every day", async () => {
  const lake = testLake();
  const source = lake
    .table("src")
    .create(["id", "price", "day"], 0, stamp({ user: "etl" }))
    .appends(1, 11, stamp({ user: "etl" }));
  source.commit(12, info(12, { operation: "UPDATE", ...stamp({ user: "intern" }) }), add("u"));
  source.commit(13, info(13, { operation: "RESTORE", operationParameters: { version: 3 } }));
  source.commit(14, info(14, stamp({ user: "etl" })), add("huge", 1000));
  const target = lake.table("dst").create(["id", "total"]);
  for (let run = 1; run <= 6; run++) {
    const sql = `INSERT INTO dst SELECT id + ${run < 4 ? 1 : 2}, price * ${run < 5 ? "1.1" : "2.2"} FROM src WHERE day = '2024-01-0${run}' AND id > ${run * 7}`;
    target.commit(run, info(10 + run, stamp({ jobId: "j", sql })), add(`f${run}`));
  }
  await lake.crawl();
  const { rows } = await lake.registry.blame("dst.total", { since: new Date(hour(11.5)) });
  expect(rows.filter((row) => row.version > 2).map((row) => `${row.table_name}@${row.version} ${row.finding}`)).toEqual(
    ["dst@5 expression", "dst@4 sql", "src@14 row-count", "src@13 restore", "src@12 writer"],
  );
  expect(rows.find((row) => row.version === 5)?.detail).toBe("total: price * 1.1 → price * 2.2");
});

test("insights", async () => {
  const lake = testLake();
  lake.table("src").create(["id"]).appends(1, 3).commit(4, info(4), add("big", 50));
  lake.table("twin_a").create(["id"], 1.5, stamp("SELECT id + 1 AS id FROM src"));
  lake.table("twin_b").create(["n"], 9, stamp("SELECT s.id+1 AS n FROM src s"));
  lake.table("leaf").create(["id"], 10, stamp("SELECT id FROM twin_a"));
  await lake.crawl();
  expect((await lake.registry.insights()).rows.map((row) => `${row.insight} ${row.table_name}: ${row.detail}`)).toEqual(
    [
      "most-depended-on src: 3 downstream, 2 of them direct",
      "most-depended-on twin_a: 1 downstream, 1 of them direct",
      "no-known-reader twin_b: last written 2024-01-01",
      "no-known-reader leaf: last written 2024-01-01",
      "duplicate-pipeline twin_a: same sources and expressions as twin_b",
      "duplicate-pipeline twin_b: same sources and expressions as twin_a",
      "stale twin_a: last read src v1 (inferred), which has changed 3 times since 2024-01-01 02:00",
      "trend src: over 5 loads: rows 10 → 30, time unknown",
    ],
  );
});

test("of many duplicate pipelines, a few are named and the rest counted", async () => {
  const lake = testLake();
  lake.table("src").create(["id"]);
  for (const name of "abcdefgh") lake.table(name).create(["id"], 1, stamp("SELECT id FROM src"));
  await lake.crawl();
  const twins = (await lake.registry.insights()).rows.filter(({ insight }) => insight === "duplicate-pipeline");
  expect(twins).toHaveLength(8);
  expect(twins[1].detail).toBe("same sources and expressions as a, c, d, e, f and 2 more");
  expect(twins[7].detail).toBe("same sources and expressions as a, b, c, d, e and 2 more");
});

test("a drop or rename breaks a reader that only names the column, and not one that has a namesake", async () => {
  const lake = testLake();
  lake.table("people").create(["id", "email", "name"]);
  lake.table("shops").create(["shop", "email"]);
  const readers = {
    cte: "WITH p AS (SELECT id, email FROM people) SELECT id FROM p",
    through_star: "WITH a AS (SELECT * FROM people), b AS (SELECT id, lower(EMAIL) AS e FROM a) SELECT id FROM b",
    excepts: "SELECT * EXCEPT (email, name) FROM people",
    star_only: "WITH p AS (SELECT * FROM people) SELECT id FROM p -- not email",
    namesake: "WITH s AS (SELECT shop, email FROM shops) SELECT p.id FROM people p JOIN s ON s.shop = p.id",
    literal: "SELECT id FROM people WHERE name <> 'email'",
  };
  for (const [name, sql] of Object.entries(readers)) lake.table(name).create(["id"], 1, stamp(sql));
  lake.table("after_cte").create(["id"], 2, stamp("SELECT id FROM cte"));
  await lake.crawl();
  const hit = async (change) =>
    Object.fromEntries((await lake.registry.impact("people.email", change)).rows.map((row) => [row.name, row.effect]));
  const broken = { cte: "breaks", through_star: "breaks", excepts: "breaks", after_cte: "other-data" };
  expect([await hit("drop-column"), await hit("rename-column")]).toEqual([broken, broken]);
  expect(await hit("alter-column")).toEqual({});
});

test("impact lists every job that still reads, also one statement of several, and not a bare count", async () => {
  const lake = testLake();
  for (const name of ["s", "other"]) lake.table(name).create(["id"]);
  const by = (jobId: string, sql: string) => stamp({ jobId, sql });
  lake.table("both").create(["id"], 1, by("eu", "SELECT id FROM s")).appends(1, 1, by("us", "SELECT id FROM s"));
  lake
    .table("steps")
    .create(["id"], 1, by("nightly", "SELECT id FROM s"))
    .appends(1, 1, by("nightly", "SELECT id FROM other"));
  lake.table("counts").create(["n"], 1, stamp("SELECT count(*) AS n FROM s"));
  await lake.crawl();
  expect((await lake.registry.impact("s.id", "drop-column")).rows.map((row) => row.name)).toEqual([
    "both",
    "steps",
    "eu",
    "us",
    "nightly",
  ]);
  expect((await lake.registry.impact("s", "add-column")).rows).toEqual([]);
});

test("a field of a struct that is copied whole stays apart from its siblings", async () => {
  const lake = testLake();
  const ship = field("ship", { type: "struct", fields: [field("city"), field("zip")] });
  lake.table("s1").create([ship]);
  lake.table("s2").create([ship], 1, stamp("SELECT ship FROM s1"));
  lake.table("zips").create(["z"], 2, stamp("SELECT ship.zip AS z FROM s2"));
  await lake.crawl();
  expect(names(await lake.registry.downstream("s1.ship.city"))).toEqual(["1 s2.ship.city"]);
  expect(names(await lake.registry.upstream("zips.z"))).toEqual(["1 s2.ship.zip", "2 s1.ship.zip"]);
  expect((await lake.registry.taint("s1@v0", { column: "ship.city" })).rows.map((row) => row.table_name)).toEqual([
    "s1",
    "s2",
  ]);
});
