import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkArguments } from "../../src/api/check-arguments.js";
import { SIGNATURES } from "../../src/api/signatures.js";
import { DeltaLineageError, extractSqlLineage, openRegistry } from "../../src/index.js";
import { cli } from "../support/cli.js";
import { hour, testLake } from "../support/lake.js";

type Name = keyof typeof SIGNATURES;

/** The registry does not exist, so a call that gets past the check fails in another way. */
function caller() {
  const { registry, db } = testLake();
  const methods = { ...registry, extractSqlLineage } as unknown as Record<
    Name,
    (...given: unknown[]) => Promise<unknown>
  >;
  return { db, failure: (name: Name, given: unknown[]) => methods[name](...given).catch((error: unknown) => error) };
}

test.each<[Name, unknown[], string, string]>([
  ["who", ["b", new Date(0)], "version cannot be a Date", "{ at: TIME }"],
  ["who", ["b", { ver: 2 }], "version.ver is not a known key", "Use version or at."],
  ["who", ["b", { at: 5 }], "version.at cannot be 5", "Give a Date"],
  ["who", ["b", { at: new Date("x") }], "version.at is an invalid Date", "Give a Date"],
  ["who", ["b", null], "version cannot be null", '"latest"'],
  ["who", [], "table is missing", "Give a string."],
  ["diff", ["b", 1], "to is missing", '"v2"'],
  ["history", ["b"], "filter cannot be this string", "Give an object with table,"],
  ["history", [{ files: "yes" }], "filter.files cannot be this string", "true or false"],
  ["history", [{ limit: Number.NaN }], "filter.limit cannot be NaN", "Give a number."],
  ["upstream", ["b", { depth: 2, colunm: "id" }], "options.colunm is not a known key", "column"],
  ["upstream", ["b", { direct_only: true }], "options.direct_only is not a known key", "directOnly"],
  ["upstream", ["b", { depth: "3" }], "options.depth cannot be this string", '"all"'],
  ["upstream", ["b", { types: "view" }], "options.types cannot be this string", "Give an array"],
  ["search", ["b", { kinds: ["job", "tabel"] }], 'options.kinds[1] cannot be "tabel"', "Use table,"],
  ["taint", [{ tabel: "b@v1" }], "origin.tabel is not a known key", "table, run or job"],
  ["impact", ["b"], "change is missing", "drop-column"],
  ["graph", ["b", { format: "png" }], 'options.format cannot be "png"', "Use svg, mermaid or dot."],
  ["addTags", ["b", "pii"], "tags cannot be this string", "an array of strings"],
  ["setOwner", ["b"], "owner is missing", "null"],
  ["approveChange", ["cr-1", { by: "ana" }], "options.by is not a known key", "Use as or reason."],
  ["crawl", [["lake", 1]], "roots[1] cannot be 1", "Give a string."],
  [
    "crawl",
    ["lake", { signal: new AbortController() }],
    "options.signal cannot be this AbortController",
    "AbortSignal",
  ],
  [
    "crawl",
    ["lake", { lineage: { aliases: new Map() } }],
    "options.lineage.aliases cannot be this Map",
    "plain object",
  ],
  ["prune", [{ fileActions: true, olderThan: "9d", dryrun: true }], "options.dryrun is not a known key", "dryRun"],
  ["import", [{ kind: "csv" }], 'source.kind cannot be "csv"', "dbt"],
  ["import", [{ kind: "sql", path: "a.sql" }], "source.path is not a known key", "paths"],
  ["import", [{ kind: "sql" }], "source.paths is missing", "an array of strings"],
  ["import", [{ kind: "dbt", path: "a", nam: "b" }], "source.nam is not a known key", "Use kind, path or name."],
  ["import", [{ kind: "openlineage", events: {} }], "source.events cannot be this object", "iterable"],
  ["extractSqlLineage", ["SELECT 1", { schemas: { t: "a" } }], "options.schemas.t cannot be this string", "array"],
])("%s(%j) says that %s", async (name, given, cause, fix) => {
  const error = await caller().failure(name, given);
  expect(error).toBeInstanceOf(DeltaLineageError);
  expect(error).toMatchObject({
    code: "usage",
    message: `In ${name}(), ${cause}.`,
    hint: expect.stringContaining(fix),
  });
});

test("every argument of every method refuses odd values, before the registry is touched", async () => {
  const { db, failure } = caller();
  const odd = [true, 2n, Symbol("odd"), Number.NaN, new Map(), Promise.resolve(), [null], { unheardOf: 1 }];
  const plain = ["b", [], {}, "drop-table", { kind: "sql", paths: [] }];
  for (const name of Object.keys(SIGNATURES).filter((name) => name !== "openRegistry") as Name[]) {
    const before: unknown[] = [];
    for (const [argument, schema] of Object.entries(SIGNATURES[name])) {
      for (const value of odd) {
        const message = expect.stringContaining(`In ${name}(), ${argument}`);
        expect(await failure(name, [...before, value])).toMatchObject({ code: "usage", message });
      }
      before.push(plain.find((value) => schema.safeParse(value).success));
    }
  }
  expect(existsSync(db)).toBe(false);
});

test.each<[Name, unknown[]]>([
  ["who", ["b", { version: undefined, at: new Date(0), other: undefined }]],
  ["who", ["b", Object.assign(Object.create(null), { version: 2 })]],
  [
    "history",
    [
      new (class Filter {
        readonly table = "b";
      })(),
    ],
  ],
  ["change", ["cr-1", 0, ["cr-1"]]],
  ["crawl", [Object.freeze(["lake"]), { wait: Number.POSITIVE_INFINITY, signal: AbortSignal.abort() }]],
  ["import", [{ kind: "openlineage", events: new Set([{}]).values(), paths: undefined }]],
  ["setOwner", ["b", null]],
  // Release 0.1 took these, and they compile.
  ["who", ["b", { table_id: 1, table_name: "b", version: 2, committed_at: "2024-01-01", user_name: null }]],
  ["upstream", ["b", { depth: 3, since: "7d", label: "nightly" }]],
  ["blame", ["b", { depth: undefined, label: "nightly" }]],
])("%s(%j) is valid", (name, given) => {
  expect(() => checkArguments(name, SIGNATURES[name], given)).not.toThrow();
});

test.each<[unknown[], string]>([
  [[{ file: "a.duckdb" }], "file cannot be this object"],
  [["a.duckdb", { access: { regon: "a" } }], "options.access.regon is not a known key"],
  [["a.duckdb", { onNotice: "log" }], "options.onNotice cannot be this string"],
])("the first call after openRegistry(%j) says that %s", async (given, cause) => {
  await expect(Reflect.apply(openRegistry, null, given).tables()).rejects.toThrow(`In openRegistry(), ${cause}.`);
});

test.each(["a\ud800", "/a\0b"])("the text %j, which no name or path can hold, gives no raw error", async (text) => {
  const lake = testLake();
  lake.table("b").create();
  await lake.crawl();
  const { registry } = lake;
  for (const call of [
    () => registry.who(text),
    () => registry.removeTags("b", [text]),
    () => registry.merge(`${text}.duckdb`),
    () => registry.import({ kind: "dbt", path: text }),
    () => openRegistry(text).tables(),
  ])
    await expect(call()).rejects.toBeInstanceOf(DeltaLineageError);
});

test("a checked call answers, and the command does so without zod", async () => {
  const lake = testLake();
  lake.table("b").create().appends(1, 3);
  await lake.crawl();
  expect((await lake.registry.who("b", { at: new Date(hour(2)) })).version).toBe(2);

  const hooks = `export const resolve = (name, context, next) => name === "zod" ? Promise.reject(new Error("zod")) : next(name, context);`;
  writeFileSync(join(lake.folder, "hooks.mjs"), hooks);
  writeFileSync(
    join(lake.folder, "no-zod.mjs"),
    '(await import("node:module")).register("./hooks.mjs", import.meta.url);',
  );
  const env = { NODE_OPTIONS: "--import ./no-zod.mjs" };
  expect(await cli(["who", "b", "--db", lake.db], { cwd: lake.folder, env })).toMatchObject({ code: 0, stderr: "" });
});
