import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import type { Fact } from "../../src/core/imported.js";
import { describeReference } from "../../src/core/reference.js";
import { importer as importDefinitions } from "../../src/sources/definitions/import.js";
import { ROOT } from "../support/cli.js";
import { testLake } from "../support/lake.js";
import { readSource, RULES, writeFiles } from "../support/repository.js";

const read = (name: string, text: string | Uint8Array) =>
  readSource(importDefinitions, { kind: "definitions", paths: [join(writeFiles({ [name]: text }), name)] });

function linesOf(fact: Fact): string[] {
  const target = fact.target && describeReference(fact.target);
  if (fact.type === "label") return [`${[target, fact.column].filter(Boolean).join("/")} ${fact.kind} ${fact.value}`];
  if (fact.type === "name") return [`${target} at ${fact.target.path}`];
  if (fact.type !== "statement") return [];
  if (fact.sources.length === 0) return [`SQL > ${target}`];
  return fact.sources.flatMap(({ reference, columns }) =>
    (columns ?? [null]).map((column) =>
      column
        ? `${describeReference(reference)}/${column.sourceColumn} > ${target}/${column.targetColumn} ${column.transformation}`
        : `${describeReference(reference)} > ${target}`,
    ),
  );
}

async function said(name: string, text: string | Uint8Array) {
  const { facts, rejections } = await read(name, text);
  return [...facts.flatMap(linesOf).sort(), ...rejections.map(({ line, message }) => `${line}: ${message}`)];
}

const YAML = `
tasks:
  - name: load
    owner: ann
    sources: [pg.shop.orders, fx]
    target: clean
    columns:
      id: orders.order_id
      amount: orders.price * fx.rate
dashboards:
  - name: Sales
    tags: [gold, daily]
    columns: [clean.amount]
tables:
  - name: main.silver.clean
    location: s3a://lake/clean/
    columns:
      id: {tags: pii}
`;
const EXPECTED = [
  "clean/amount > dashboard:Sales/amount identity",
  "dashboard:Sales tag daily",
  "dashboard:Sales tag gold",
  "fx/rate > clean/amount transformation",
  "job:load owner ann",
  "main.silver.clean at s3://lake/clean",
  "main.silver.clean/id tag pii",
  "pg.shop.orders/order_id > clean/id identity",
  "pg.shop.orders/price > clean/amount transformation",
];
const CSV = `Our lineage;;

Type;Name;Owner;Source Table;Source Column;Target Table;Target Column;Transform;Column;Tags;Location
task;load;ann;pg.shop.orders;order_id;clean;id;;;;
task;load;;pg.shop.orders;price;clean;amount;price * rate;;;
task;load;;fx;rate;clean;amount;price * rate;;;
Dashboard;Sales;;clean;;;;;amount;gold, daily;
table;main.silver.clean;;;;;;;;;s3://lake/clean
column;main.silver.clean.id;;;;;;;;pii;
`;
const SYNONYMS = `
etlJobs:
  load:
    team: {name: ann}
    inputs: pg.shop.orders, fx
    destination: clean
    field_mappings:
      - orders.order_id -> id
      - {from: [orders.price, fx.rate], to: amount, transform_expr: "CONVERT price BY rate"}
---
- {kind: dashboard, title: Sales, labels: "gold|daily", uses: [{table: clean, fields: [amount]}]}
- {table: main.silver.clean, column: id, tag: pii}
---
locations:
  main.silver.clean: s3://lake/clean
`;

test.each<[string, string | Uint8Array]>([
  ["lineage.yaml", YAML],
  ["lineage.json", JSON.stringify(parse(YAML), null, "\t")],
  ["lineage.csv", CSV],
  ["no-extension", Buffer.from(`\ufeff${CSV.replaceAll("\n", "\r\n")}`, "utf16le")],
  ["synonyms.yml", SYNONYMS],
])("%s says the same as the others", async (name, text) => {
  expect(await said(name, text)).toEqual(EXPECTED);
});

test.each([
  [
    "metrics: [{name: m, table: t, expression: sum(x)}]\nreports: [{name: r, uses: [M, 'kafka:e']}]",
    ["kafka:e > report:r", "metric:m > report:r", "t/x > metric:m/value aggregation"],
  ],
  [
    "apis: [{name: a, columns: {t: [x], s.u: [y]}, metrics: [m]}]",
    ["metric:m > api:a", "s.u/y > api:a/y identity", "t/x > api:a/x identity"],
  ],
  ["views: {v: SELECT x FROM t}\nsaved_queries: [{name: q, query: SELECT x FROM v}]", ["SQL > query:q", "SQL > v"]],
  ["procedures: [{name: p, sql: INSERT INTO u SELECT x FROM t}]", ["SQL > u", "t > procedure:p"]],
  ["tasks: [{name: j, source: t, targets: [a, b], columns: {a.y: t.s.x}}]", ["t > b", "t/s.x > a/y identity"]],
  ["metrics: [{name: m, definition: n / 2, metrics: [n]}]", ["metric:n/value > metric:m/value transformation"]],
  [
    "- {task_id: 7, task_name: j, owner: o}\n- {type: api, name: a, endpoint: /a, table: t}",
    ["job:j owner o", "t > api:a"],
  ],
  ["tasks: [{name: j, source: t}]", ["t > job:j"]],
  [
    "owners: {t: ann, 'report:r': bo}\ntags: [{table: t, column: x, tags: [pii]}]",
    ["report:r owner bo", "t owner ann", "t/x tag pii"],
  ],
])("reads %s", async (text, lines) => {
  expect(await said("d.yaml", text)).toEqual(lines);
});

test.each(
  [
    ["reports:\n  - name: r\n    sourcs: [t]", /^3: report r, sourcs: .*Did you mean sources\?/],
    ["reports:\n  - name: r\n    owner: [[a]]", /^3: report r, owner: this is not text/],
    ["reports:\n  - owner: ann", /^2: The entry has no name/],
    ["reports:\n  - name: r\n    sql: SELECT FROM FROM", /^3: report r, sql: in its SQL, line 1/],
    [
      "reports:\n  - name: r\n    tables: [a, b]\n    columns:\n      - a.x\n      - y",
      /^6: report r, columns: .*table\.column/,
    ],
    [
      "tasks:\n  - name: j\n    source: a\n    target: b\n    columns:\n      y: c.x",
      /^6: task j, columns: .*no source of the task/,
    ],
    [
      "tasks:\n  - name: j\n    source: postgres://me:pw@db/shop\n    target: b",
      /^3: task j, source: this URL holds credentials/,
    ],
    ["\ndashbords: []", /^2: dashbords is no section\. Did you mean dashboards\?/],
    ["reports:\n  - name: r\n   owner: [", /^3: This is not YAML/],
    ["reports: []\nreports: []", /^2: This key is given twice/],
    ["reports: &a [*a]", /^1: Its YAML aliases/],
    [`reports: ${"[".repeat(50_000)}`, /^1: This is nested too deeply/],
  ].map(([text, error]) => ({ text: String(text), error })),
)("rejects with $error", async ({ text, error }) => {
  expect(await said("d.yaml", text)).toEqual([expect.stringMatching(error)]);
});

test("a relative location starts at the file, and a key of the user's own is passed over with a note", async () => {
  const folder = writeFiles({ "meta/d.yaml": "tables: [{name: a.b, location: ../lake/b, schedule: daily}]" });
  const { facts, caveats } = await readSource(importDefinitions, { kind: "definitions", paths: [folder] });
  expect(facts).toEqual([{ type: "name", official: true, target: { name: ["a", "b"], path: join(folder, "lake/b") } }]);
  expect(caveats).toEqual([expect.stringContaining("schedule")]);
});

test("the manual's examples are accepted", async () => {
  const examples = [...readFileSync(join(ROOT, "docs/repository.md"), "utf8").matchAll(/^```(yaml|csv)\n(.*?)^```/gms)];
  expect(examples.length).toBeGreaterThan(1);
  for (const [, extension, text] of examples) {
    const { statements, rejections, caveats } = await read(`example.${extension}`, text);
    expect([statements.length > 0, rejections, caveats]).toEqual([true, [], []]);
  }
});

test("importing again replaces what the file said, and a bad entry keeps what it said before", async () => {
  const lake = testLake();
  lake.table("t").create().appends(1, 1);
  await lake.crawl();
  const load = (text: string) =>
    lake.registry.import({ kind: "definitions", paths: [join(writeFiles({ "d.yaml": text }, lake.folder), "d.yaml")] });
  await load(
    "tasks: [{name: j, source: pg.shop.s, target: t}]\nreports: [{name: a, uses: [t.id]}, {name: b, table: t}]",
  );
  expect(await lake.column(RULES)).toEqual(["pg.shop.s > t", "t > report:a", "t > report:b"]);
  expect(
    await lake.values("SELECT source_column, target_column FROM column_lineage WHERE target_version = 1"),
  ).toContainEqual(["id", "id"]);

  expect(await load("reports: [{name: a, sourcs: u}, {name: c, table: t}]")).toMatchObject({ rejected: 1 });
  expect(await lake.column(RULES)).toEqual(["t > report:a", "t > report:c"]);
  expect(await load("reports: [{table: t}]")).toMatchObject({ rejected: 1, removed_edges: 0 });
  expect(await lake.values("SELECT source_table, evidence FROM lineage WHERE target_version = 1")).toEqual([
    ["pg.shop.s", "definition"],
  ]);
});

test("a redacted registry keeps no value", async () => {
  const lake = testLake();
  const text = `
    tasks: [{name: j, description: planted, source: s3://b/t/day=planted, target: u, columns: {y: "x || 'planted'"}}]
    views: {v: "SELECT y FROM u WHERE y = 'planted'"}`;
  const summary = await lake.registry.import(
    { kind: "definitions", paths: [writeFiles({ "d.yaml": text })] },
    { redact: true },
  );
  expect(summary.edges).toMatchObject([{ columns: 1 }, { columns: 2 }]);
  expect(await lake.column("SELECT body LIKE '%planted%' FROM _raw.documents")).toEqual([false, false]);
});
