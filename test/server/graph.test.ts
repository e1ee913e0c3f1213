import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { EdgeStory, Scene } from "../../src/questions/scene/types.js";
import { edgeText } from "../../src/questions/scene/words.js";
import type { Hop } from "../../src/questions/trace/types.js";
import { graphLake, HOSTILE, HOSTILE_SQL } from "../support/graph-lake.js";
import { hour } from "../support/lake.js";
import { startServer } from "../support/server.js";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "delta-lineage-test-")));
let lake: Awaited<ReturnType<typeof graphLake>>;
let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  lake = await graphLake(folder, 200);
  server = await startServer(lake.db);
});
afterAll(async () => {
  await server?.stop();
  rmSync(folder, { recursive: true });
});

type Query = Record<string, string>;
const ask = (path: string, query: Query) => server.ask(`page/graph${path}?${new URLSearchParams(query)}`);
async function get<Body = Scene>(query: Query, path = ""): Promise<Body> {
  const { status, body } = await ask(path, query);
  expect(body.error ?? status).toBe(200);
  return body;
}
const node = (scene: Scene, name: string) => scene.nodes.find((each) => each.name === name)!;
const nameOf = (scene: Scene, key: string) => scene.nodes.find((each) => each.key === key)!.name;
const edges = (scene: Scene) =>
  scene.edges.map((edge) => `${nameOf(scene, edge.source)} > ${nameOf(scene, edge.target)}: ${edgeText(edge)}`).sort();
const distinct = (rows: unknown[][]) => [...new Set(rows.map((row) => JSON.stringify(row)))].sort();

test.each([
  ["today", undefined],
  ["v1", 3],
  ["v0", 1],
])("the graph of %s has the edges that `lineage` gives", async (version, hours) => {
  const scene = await get({ subject: "clean", ...(hours && { version }) });
  const { rows } = await lake.registry.lineage("clean", {
    at: hours === undefined ? undefined : new Date(hour(hours)),
  });
  expect(rows.length).toBeGreaterThan(0);
  expect(
    distinct(
      scene.edges.map((e) => [
        nameOf(scene, e.source),
        nameOf(scene, e.target),
        e.read?.last,
        e.written?.last,
        e.certainty,
        e.status,
        e.commits,
      ]),
    ),
  ).toEqual(
    distinct(
      rows.map((h) => [
        h.source_table,
        h.target_table,
        h.source_version,
        h.target_version,
        h.certainty,
        h.status,
        h.commits,
      ]),
    ),
  );
});

test("a past graph has the versions, columns and counts of its time", async () => {
  const open = node(await get({ subject: "clean" }), "clean").key;
  const [then, now] = [await get({ subject: "clean", version: "1", open }), await get({ subject: "clean", open })];
  expect(node(then, "clean").columns.map(({ name }) => name)).toEqual(["id", "amount", "status"]);
  expect(node(now, "clean").columns).toContainEqual({ name: "amount", type: "string", tags: ["money"] });
  expect(node(now, "clean").columns).toHaveLength(4);
  const early = await get({ subject: "clean", version: "1", column: "note" });
  expect([node(early, "clean").lit, early.caveats]).toEqual([
    [],
    expect.arrayContaining(["clean had no column note at this version."]),
  ]);
  expect([node(then, "raw").version, node(now, "raw").version]).toEqual([1, 2]);
  expect(node(await get({ subject: "hub", version: "1" }), "hub").downstream.total).toBe(100);
});

test("following a version sums up its walk as runs", async () => {
  const scene = await get({ subject: "raw", version: "1", follow: "1" });
  const { rows } = await lake.registry.lineage("raw@v1");
  const shown = (hop: Hop) => node(scene, hop.source_table) && node(scene, hop.target_table);
  const versions = scene.edges.flatMap(({ source, target, written }) =>
    (written?.ranges ?? []).flatMap(([from, to]) =>
      Array.from({ length: to - from + 1 }, (_, n) => [nameOf(scene, source), nameOf(scene, target), from + n]),
    ),
  );
  const written = rows.filter((hop) => shown(hop) && hop.target_version !== null);
  expect(distinct(versions)).toEqual(distinct(written.map((h) => [h.source_table, h.target_table, h.target_version])));
  expect(edges(scene)).toContain("postgres.shop.orders > raw: unknown → v0–1");
  expect(edges(scene)).toContain("clean > gold: v0–2 → v0–1");
});

test("a column's path has the flows that `lineage` gives, and a step with no column lineage is unknown", async () => {
  const scene = await get({ subject: "clean", column: "amount" });
  const flows = scene.edges.flatMap((edge) =>
    edge.flows.map((flow) => [
      nameOf(scene, edge.source),
      flow.source,
      nameOf(scene, edge.target),
      flow.target,
      flow.kind,
    ]),
  );
  const { rows } = await lake.registry.lineage("clean.amount");
  expect(distinct(flows.filter((flow) => /direct/.test(String(flow[4]))).map((flow) => flow.slice(0, 4)))).toEqual(
    distinct(
      rows
        .filter((h) => h.transformation)
        .map((h) => [h.source_table, h.source_column, h.target_table, h.target_column]),
    ),
  );
  expect(flows).toContainEqual(["clean", "amount", "opaque", null, "unknown"]);
  expect(flows).toContainEqual(["postgres.shop.orders", null, "raw", "amount", "unknown"]);
  expect(flows).toContainEqual(["opaque", null, "beyond", null, "whole"]);

  const kinds = async (query: Query) =>
    (await get({ subject: "clean", column: "total", of: node(scene, "gold").key, ...query })).edges.flatMap((edge) =>
      edge.flows.map(({ kind }) => kind),
    );
  expect(await kinds({})).toContain("indirect");
  expect(await kinds({ direct: "1" })).not.toContain("indirect");
});

test("any node expands and collapses, and counts what lies beyond", async () => {
  const first = await get({ subject: "clean" });
  expect(node(first, "old").downstream).toEqual({ total: 4, hidden: 3, is_expanded: false });
  const more = await get({ subject: "clean", downstream: `${node(first, "old").key}.-${node(first, "clean").key}` });
  expect(more.nodes.map(({ name, status }) => `${name.replace(/^remade.*/, "remade")} ${status}`).sort()).toEqual([
    "clean active",
    "old active",
    "postgres.shop.orders active",
    "raw active",
    "remade active",
    "remade replaced",
    "wide active",
  ]);
});

test("cycles, self-reads, reports and unknown sources", async () => {
  expect(edges(await get({ subject: "ping" }))).toEqual([
    "ping > pong: v1 → v1",
    `pong > ${HOSTILE}: v1 → v0`,
    "pong > ping: v0 → v1",
    "pong > pong: v0 → v1",
  ]);
  const report = await get({ subject: "report:Sales" });
  expect(report.nodes[0]).toMatchObject({ id: null, type: "report", owner: "finance", unknown_sources: null });
  expect(["old", "postgres.shop.orders"].map((name) => node(report, name).unknown_sources)).toEqual([null, "all"]);
  expect((await get({ subject: "alone" })).nodes).toMatchObject([{ unknown_sources: "all" }]);
});

test("a hub folds, its list is filtered and paged, and the whole is bounded", async () => {
  const scene = await get({ subject: "hub" });
  expect(scene.nodes).toHaveLength(11);
  expect(scene.nodes[0]?.downstream).toEqual({ total: 200, hidden: 190, is_expanded: true });
  const list = (query: Query) =>
    get<{ rows: { key: string; name: string }[]; total: number }>(
      { subject: "hub", node: node(scene, "hub").key, side: "downstream", ...query },
      "/neighbours",
    );
  const found = await list({ filter: "R_019", offset: "8" });
  expect([found.total, ...found.rows.map(({ name }) => name)]).toEqual([10, "reader_0198", "reader_0199"]);

  const full = await get({ subject: "hub", pin: (await list({ limit: "200" })).rows.map(({ key }) => key).join(".") });
  expect(full.nodes).toHaveLength(150);
  expect(full.left_out).toContain("Left out: 51 nodes");
});

test("an edge has its writes, SQL and expressions", async () => {
  const scene = await get({ subject: "clean" });
  const story = (source: string, target: string, query: Query = {}) => {
    const [source_id, target_id] = [source, target].map((name) => node(scene, name).id);
    const ids = { source_id: String(source_id), ...(target_id && { target_id: String(target_id) }) };
    return get<EdgeStory>({ source, target, ...ids, ...query }, "/edge");
  };
  const { chosen, total } = await story("clean", "gold");
  expect(total).toBe(2);
  expect(chosen).toMatchObject({ target_version: 1, certainty: "inferred", job_id: "summing", sql: HOSTILE_SQL });
  expect(chosen?.mappings?.map(({ expression }) => expression)).toEqual(
    expect.arrayContaining(["sum(amount)", "status = 'paid'"]),
  );
  expect((await story("clean", "gold", { limit: "1", write: "1" })).chosen).toMatchObject({
    index: 1,
    target_version: 0,
  });
  expect((await story("clean", "gold", { at: new Date(hour(4)).toISOString() })).total).toBe(1);
  expect((await story("clean", "opaque")).chosen).toMatchObject({ sql: null, mappings: null });
  expect((await story("gold", "report:Sales")).chosen).toMatchObject({ is_definition: true, time: null });
});

test.each([
  [{ subject: "claen" }, "unknown-table"],
  [{ subject: "clean", version: "9" }, "unknown-version"],
  [{ subject: "clean", version: "1.amount" }, "usage"],
  [{ subject: "clean", column: "amuont" }, "unknown-column"],
])("%j is refused", async (query, code) => {
  expect((await ask("", query)).body.error.code).toBe(code);
});
