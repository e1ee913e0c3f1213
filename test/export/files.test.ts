import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parseReference } from "../../src/core/reference.js";
import { Database } from "../../src/duckdb/database.js";
import { withWorkbench } from "../../src/duckdb/workbench.js";
import { edgeTable } from "../../src/export/edge-table.js";
import { pictureOf } from "../../src/export/pictures/picture.js";
import { svgOf } from "../../src/export/pictures/svg.js";
import { readRegistry } from "../../src/registry/snapshots/read.js";
import { FIXTURE_LAKE, ROOT, run, shell } from "../support/cli.js";
import { command } from "../support/command.js";
import { AWKWARD_NAMES, chainOf } from "../support/export-lake.js";
import { testLake } from "../support/lake.js";
import { importFacts, statement, view } from "../support/statements.js";

const lake = testLake(realpathSync(mkdtempSync(join(tmpdir(), "delta-lineage-test-"))));
const { registry } = lake;
let pictured: string;
beforeAll(async () => {
  await registry.crawl(FIXTURE_LAKE);
  const manual = readFileSync(join(ROOT, "docs/registry.md"), "utf8");
  const command = /^delta-lineage graph .* lineage\.svg$/m.exec(manual)?.[0] ?? "false";
  await shell(command, { cwd: lake.folder });
  pictured = readFileSync(join(lake.folder, "lineage.svg"), "utf8");
  chainOf(lake, AWKWARD_NAMES);
  await lake.crawl();
  await importFacts(lake.db, "objects", [
    view("big_days", "SELECT order_date FROM agg_daily_sales WHERE total_revenue > 10"),
    statement({ ...parseReference("Sales"), external: "dashboard" }, ["big_days"]),
  ]);
});
afterAll(() => rmSync(lake.folder, { recursive: true }));

test("the manual's picture is what its command draws", () => {
  expect(pictured).toBe(readFileSync(join(ROOT, "docs/images/lineage.svg"), "utf8"));
});

test("Parquet files equal their views, and a refused export changes none", async () => {
  const folder = join(lake.folder, "it's out");
  const files = await registry.exportParquet(folder);
  const views = await lake.column(
    "SELECT view_name FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal ORDER BY 1",
  );
  expect(readdirSync(folder).sort()).toEqual(views.map((name) => `${name as string}.parquet`));
  const database = await Database.open(":memory:");
  for (const { view, file, rows } of files) {
    const read = await database.rows("FROM read_parquet($file) ORDER BY ALL", { file });
    expect([read, read.length], view).toEqual([await lake.rows(`FROM ${view} ORDER BY ALL`), rows]);
  }
  database.close();

  writeFileSync(join(folder, "tables.parquet"), "earlier");
  rmSync(join(folder, "jobs.parquet"));
  mkdirSync(join(folder, "jobs.parquet"));
  await expect(registry.exportParquet(folder, { views: ["TABLES", "jobs"] })).rejects.toThrow(
    "jobs.parquet is a folder",
  );
  await expect(registry.exportParquet(folder, { views: ["tables", "../x"] })).rejects.toThrow('no view named "../x"');
  expect([readFileSync(join(folder, "tables.parquet"), "utf8"), readdirSync(folder).length]).toEqual([
    "earlier",
    views.length,
  ]);
});

test("the Cypher script has every table's edges, between nodes that it made", async () => {
  const { stdout, stderr } = await command(["export", "cypher", "--db", lake.db]);
  const rowsOf = (load: string) =>
    [...stdout.matchAll(/^UNWIND (\[\n[^]*?\n\]) AS row\n(.*);$/gm)]
      .filter(([, , statement]) => statement.includes(load))
      .flatMap(([, rows]) =>
        JSON.parse(
          rows.replace(/("(?:\\.|[^"\\])*")|(\w+):|datetime\(|\)/g, (_, text, key) => text ?? (key ? `"${key}":` : "")),
        ),
      );
  const nodes = new Map(rowsOf("MERGE (n:").map(({ p }) => [p.id, p]));
  expect(rowsOf("MATCH (a:").filter(({ _from, _to }) => !nodes.has(_from) || !nodes.has(_to))).toEqual([]);
  const edges = rowsOf("(a:Dataset {id: row._from}) MATCH (b:Dataset").map(
    ({ _from, _to }) => `${nodes.get(_from).name} < ${nodes.get(_to).name}`,
  );
  const wanted = await lake.column(
    `SELECT target_table || ' < ' || source_table FROM lineage WHERE source_table <> target_table
     UNION SELECT target_table || ' < ' || source_table FROM object_lineage`,
  );
  expect([new Set(edges), edges.length]).toEqual([new Set(wanted), wanted.length]);
  expect(nodes.get("name/big_days")).toMatchObject({ type: "view", crawled: false, has_unknown_sources: false });
  expect(nodes.get("name/postgres.shop.orders")).toMatchObject({ type: "table", has_unknown_sources: true });
  expect(stderr).toMatch(/^Wrote \d+ datasets/);
});

test("the edges are the same when they are read in slices", async () => {
  const rows = await withWorkbench(lake.db, async (bench) => {
    const table = await edgeTable(bench, 13);
    expect(table).not.toBe("data_lineage");
    return bench.rows(`FROM ${table} ORDER BY ALL`);
  });
  expect(rows).toEqual(await lake.rows("FROM data_lineage ORDER BY ALL"));
});

test("an export leaves this process's reader its lock", async () => {
  const open = `import("@duckdb/node-api").then((d) => d.DuckDBInstance.create(process.argv[1]))`;
  const { stderr } = await readRegistry(
    { file: lake.db },
    async () => {},
    async () => {
      await expect(withWorkbench(lake.db, (bench) => bench.rows("FROM nowhere"))).rejects.toMatchObject({
        code: "query-failed",
      });
      return run(process.execPath, ["-e", open, lake.db], { cwd: ROOT });
    },
  );
  expect(stderr).toContain("Could not set lock");
});

/** Each arrow of a Mermaid graph, with its ends as `box` or `box/row`. */
async function arrowsOf(subject: string, options = {}) {
  const { text } = await registry.graph(subject, options);
  const labels = new Map(
    [...text.matchAll(/(n[\d_]+)[[({]+"(?:<[bi]>)?([^<"]*)/g)].map(([, id, label]) => [id, label]),
  );
  const end = (id: string) => [...new Set([id.split("_")[0], id])].map((part) => labels.get(part)).join("/");
  return [...text.matchAll(/^ {2}(n\S+) (-.*) (n\S+)$/gm)].map(
    ([, from, line, to]) => `${end(from)} ${line} ${end(to)}`,
  );
}

test("a graph has the edges of its level, and says what is a guess", async () => {
  expect(await arrowsOf("clean_orders", { depth: 1 })).toEqual([
    "raw_orders --> clean_orders",
    "clean_orders --> agg_daily_sales",
    "clean_orders -.-> customer_revenue",
  ]);
  expect(await arrowsOf("clean_orders", { level: "column", direction: "upstream", depth: 1 })).toEqual(
    expect.arrayContaining([
      "raw_orders/total_price --> clean_orders/amount",
      "raw_orders/order_id --> clean_orders/order_id",
      "raw_orders/status --o clean_orders/(whole table)",
    ]),
  );
  expect(await arrowsOf("customer_revenue@v1", { direction: "upstream" })).toEqual(
    expect.arrayContaining([
      "clean_orders/v8 -.-> customer_revenue/v1",
      "postgres.crm.customers/version unknown -.-> customers/v1",
    ]),
  );
  expect(await arrowsOf("customer_revenue", { level: "version", depth: 1 })).toContain(
    "clean_orders/v11 -.-> customer_revenue/v2",
  );
  expect(await arrowsOf(`${lake.root}/t0`, { level: "column", direction: "upstream" })).toEqual([
    expect.stringContaining("pg.shop.orders/(whole table) -.->|columns unknown|"),
  ]);
  expect(await arrowsOf("big_days", { level: "column", depth: 1 })).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^agg_daily_sales.order_date .* big_days.order_date$/),
      expect.stringMatching(/^big_days.* Sales.\(whole dashboard\)$/),
    ]),
  );
  expect((await registry.graph("exchange_rates")).text).toContain("? has unknown sources");
});

test("names are text in every format", async () => {
  const draw = async (format: "svg" | "dot" | "mermaid") =>
    (await registry.graph(`${lake.root}/t4`, { format, depth: "all" })).text;
  const [svg, dot, mermaid] = [await draw("svg"), await draw("dot"), await draw("mermaid")];
  const decoded = (text: string, entity: RegExp) =>
    text.replace(entity, (_, code) => String.fromCodePoint(Number(code)));
  const shown = AWKWARD_NAMES.filter((name) => name.length < 60).map((name) =>
    name.replace(/\p{Cc}/gu, (char) => JSON.stringify(char).slice(1, -1)),
  );
  const found = (text: string, pattern: RegExp, entity = /&#(\d+);/g) =>
    [...text.matchAll(pattern)].map(([, name]) => decoded(name, entity));
  expect(found(svg, /"bold">((?:[^<>&]|&#\d+;)*)<\/text>/g)).toEqual(expect.arrayContaining(shown));
  expect(found(dot, /<b>((?:[^<>&]|&#\d+;)*)<\/b>/g)).toEqual(
    expect.arrayContaining(shown.map((name) => name.replaceAll("\\", "\\\\"))),
  );
  expect(found(mermaid.replaceAll("<wbr>", ""), /<b>([^<>"`*$%\\[\]]*)<\/b>/g, /#(\d+);/g)).toEqual(
    expect.arrayContaining(shown),
  );
});

test("a picture keeps the nearest nodes, and counts the rest", async () => {
  const [hop] = (await registry.upstream("clean_orders")).rows;
  const hops = Array.from({ length: 250 }, (_, index) => ({
    ...hop,
    source_table_id: index,
    source_table: `t${index}`,
    distance: index < 30 ? 2 : 1,
  }));
  const subject = { id: hop.target_table_id, name: hop.target_table, type: hop.type, column: null, version: null };
  const picture = pictureOf({
    level: "table",
    subject,
    hops,
    beyond: [],
    columns: new Map(),
    unsourced: new Set(),
    caveats: [],
  });
  expect([picture.boxes.length, picture.boxes.some(({ label }) => label === "t0")]).toEqual([200, false]);
  expect(picture.boxes[0].warnings).toEqual(["+51 sources not drawn"]);
  expect(svgOf(picture)).toContain("Left out: 51 nodes and 51 edges, the nearest 1 step away.");
});

test("the command gives edges as rows too, and never writes over the registry", async () => {
  const { stdout } = await command(["graph", "clean_orders", "--format", "json", "--db", lake.db]);
  expect(JSON.parse(stdout)).toEqual((await registry.lineage("clean_orders")).rows);
  await expect(registry.graph("clean_orders", { output: lake.db })).rejects.toThrow("is the registry itself");
  await expect(registry.graph("clean_orders", { output: join(lake.folder, "no/such.svg") })).rejects.toThrow(
    "could not be written",
  );
});
