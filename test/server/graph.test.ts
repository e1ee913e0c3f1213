import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { EdgeStory, Scene } from "../../src/questions/scene/types.js";
import { edgeNotes, edgeText } from "../../src/questions/scene/words.js";
import type { Hop } from "../../src/questions/trace/types.js";
import { graphLake, HOSTILE, HOSTILE_SQL, REVERSING } from "../support/graph-lake.js";
import { hour, stamp } from "../support/lake.js";
import { startServer } from "../support/server.js";
import { importFacts, statement } from "../support/statements.js";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "delta-lineage-test-")));
let lake: Awaited<ReturnType<typeof graphLake>>;
let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  lake = await graphLake(folder, 200);
  const run = (hours: number) => ({ run: { id: `run at ${hours}`, startedAt: hour(hours), endedAt: hour(hours) } });
  const runs = [0.5, 0.7, 9].map((hours) => statement("postgres.crm.leads", ["postgres.crm.forms"], run(hours)));
  lake.table("leads").create(["id"], 1, stamp({ sources: ["postgres.crm.leads"] }));
  lake.table("torn").create().file("00000000000000000001.json", "{");
  lake.table("torn_copy").create(["id"], 1, stamp({ sources: ["torn@v0"] }));
  await lake.registry.crawl(["leads", "torn", "torn_copy"].map((name) => join(lake.root, name)));
  await importFacts(lake.db, "runs", runs);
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

/** The edge's story, in the scene of `query` where that has a subject. */
async function story(source: string, target: string, query: Query = {}) {
  const scene = await get({ subject: source });
  const [source_id, target_id] = [source, target].map((name) => node(scene, name).id);
  const ids = {
    ...(source_id && { source_id: String(source_id) }),
    ...(target_id && { target_id: String(target_id) }),
  };
  return get<EdgeStory>({ source, target, ...ids, ...query }, "/edge");
}

test("an edge has its writes, SQL and expressions", async () => {
  const { chosen, total } = await story("clean", "gold");
  expect(total).toBe(2);
  expect(chosen).toMatchObject({ target_version: 1, certainty: "inferred", job_id: "summing", sql: HOSTILE_SQL });
  expect(chosen?.mappings?.map(({ expression }) => expression)).toEqual(
    expect.arrayContaining(["sum(amount)", "status = 'paid'"]),
  );
  expect((await story("clean", "gold", { at: new Date(hour(4)).toISOString() })).total).toBe(1);
  expect((await story("clean", "opaque")).chosen).toMatchObject({ sql: null, mappings: null });
  expect((await story("gold", "report:Sales")).chosen).toMatchObject({ is_definition: true, time: null });
});

test("a write is found by its key, on the page that has it, and no other stands in", async () => {
  const { writes } = await story("trips", "fares");
  expect(new Set(writes.map(({ key }) => key)).size).toBe(12);
  for (const { key, target_version, place } of [writes[0], writes[6], writes[11]]) {
    const found = await story("trips", "fares", { write: key, limit: "5" });
    expect([found.chosen?.sql, found.offset]).toEqual([
      expect.stringContaining(`+ ${target_version} AS`),
      place - (place % 5),
    ]);
    expect(found.writes.map((write) => write.key)).toContain(key);
  }
  // The commit is the same, whichever version it is now taken to have read.
  expect((await story("trips", "fares", { write: "v1-0-inferred" })).chosen?.key).toBe("v1-1");
  for (const write of ["v12-1", "1", "s0123456789abcdef", "-"])
    expect(await story("trips", "fares", { write })).toMatchObject({ chosen: null, total: 12 });
  const runs = ["postgres.crm.forms", "postgres.crm.leads"] as const;
  const oldest = (await story(...runs)).writes[2];
  expect((await story(...runs, { write: oldest.key })).chosen?.run_id).toBe("run at 0.5");
});

test("a line is as sure as its least sure write, on the page and in every picture", async () => {
  const line = async (query: Query) => {
    const scene = await get(query);
    const edge = scene.edges.find(({ target }) => nameOf(scene, target) === "fares")!;
    return [edge.certainty, edgeNotes(edge), edge.flows.map(({ certainty }) => certainty)];
  };
  expect(await line({ subject: "fares" })).toEqual(["inferred", ["some inferred"], []]);
  expect(await line({ subject: "fares", version: "3", column: "amount" })).toEqual([
    "inferred",
    ["some inferred"],
    ["inferred"],
  ]);
  const follow = { follow: "1", column: "amount" };
  expect(await line({ subject: "fares", version: "3", ...follow })).toEqual(["inferred", [], ["inferred"]]);
  expect(await line({ subject: "trips", version: "1", ...follow })).toEqual(["exact", [], ["exact"]]);
  expect((await story("trips", "fares")).certainties).toEqual({ exact: 11, inferred: 1, unknown: 0 });

  for (const subject of ["fares", "fares.amount"]) {
    const { text, rows } = await lake.registry.graph(subject, { direction: "upstream", format: "dot" });
    expect([text.match(/(?<=-> .*style=)\w+/g), rows[0].certainty]).toEqual([["dashed"], "exact"]);
  }
});

test("following a version lists only the writes on its way", async () => {
  const listed = async (source: string, target: string, subject: string, version: string) =>
    (await story(source, target, { subject, version, follow: "1" })).writes.map(
      (write) => write.target_version ?? write.run_id,
    );
  expect(await listed("trips", "fares", "trips", "1")).toEqual([11, 9, 7, 5, 3, 1]);
  expect(await listed("trips", "fares", "fares", "2")).toEqual([2, 1, 0]);
  expect(await listed("trips", "tips", "trips", "2")).toEqual([0]);
  expect(await listed("trips", "tips", "trips", "1")).toEqual([]);
  expect(await listed("postgres.crm.forms", "postgres.crm.leads", "leads", "0")).toEqual(["run at 0.7", "run at 0.5"]);
});

test("a write with no columns of its own comes with the definition that lights them", async () => {
  const { chosen, columns_from } = await story("trips", "tips");
  expect(chosen).toMatchObject({ target_version: 0, mappings: null });
  expect(columns_from).toMatchObject({ is_definition: true, evidence: "script" });
  expect(columns_from?.mappings?.[0]).toMatchObject({ target_column: "tip", expression: "amount / 10" });
});

test("the page's picture counts the neighbours and columns that it does not draw", async () => {
  const svg = async (query: Query) => (await get<{ svg: string }>(query, "/svg")).svg.match(/\+\d+ \w+ not drawn/g);
  const { key } = node(await get({ subject: "wide" }), "wide");
  expect(await svg({ subject: "wide" })).toEqual(["+3 readers not drawn"]);
  expect(await svg({ subject: "wide", upstream: `-${key}` })).toEqual(["+1 source not drawn"]);
  expect(await svg({ subject: "wide", open: key })).toContain("+488 columns not drawn");
  expect(await svg({ subject: "wide", open: key, find: `${key}.499` })).toContain("+499 columns not drawn");
  expect(await svg({ subject: "wide", column: "measure_499" })).toContain("+2 columns not drawn");
});

test.each(["svg", "mermaid", "dot"] as const)("the command's %s marks where it is cut off", async (format) => {
  const marks = async (subject: string, options = {}) =>
    (await lake.registry.graph(subject, { format, ...options })).text.match(/\+\d+ \w+ not drawn/g);
  expect(await marks("fares")).toBeNull();
  expect(await marks("city_revenue_by_day", { depth: 1 })).toEqual(["+1 source not drawn", "+1 reader not drawn"]);
  expect(await marks("hub")).toEqual(["+1 reader not drawn"]);
  expect(await marks("wide.measure_499")).toEqual(["+499 columns not drawn", "+2 columns not drawn"]);
  const { text } = await lake.registry.graph(REVERSING, { format, level: "column" });
  expect([text.includes("u202egnp"), text.includes("\u202e")]).toEqual([true, false]);
});

test.each([
  [{ subject: "claen" }, "unknown-table"],
  [{ subject: "clean", version: "9" }, "unknown-version"],
  [{ subject: "clean", version: "1.amount" }, "usage"],
  [{ subject: "clean", column: "amuont" }, "unknown-column"],
])("%j is refused", async (query, code) => {
  expect((await ask("", query)).body.error.code).toBe(code);
});

test("today's graph and its picture say which tables have a newer commit than the one drawn", async () => {
  const note = "torn (up to v1) have not been read";
  expect((await get({ subject: "torn_copy" })).caveats.join()).toContain(note);
  expect((await get<{ svg: string }>({ subject: "torn_copy" }, "/svg")).svg).toContain("torn (up to v1)");
  expect((await get({ subject: "torn_copy", version: "v0" })).caveats.join()).not.toContain(note);
});
