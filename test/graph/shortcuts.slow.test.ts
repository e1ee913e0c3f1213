import { describe, expect, test } from "vitest";
import { readerOf } from "../../src/api/registry.js";
import { treeLines } from "../../src/cli/output/tree.js";
import { groupBy } from "../../src/core/collections.js";
import { objectReference } from "../../src/core/reference.js";
import { rangesOf } from "../../src/core/ranges.js";
import { gapsOf } from "../../src/graph/blind-spots.js";
import { LineageGraph } from "../../src/graph/graph.js";
import { findSubject } from "../../src/graph/lookup/subject.js";
import { taintIn } from "../../src/questions/taint/query.js";
import { hopOf, trace, walk } from "../../src/questions/trace/query.js";
import type { Hop } from "../../src/questions/trace/types.js";
import { command } from "../support/command.js";
import { hour } from "../support/lake.js";
import { sharedLake } from "../support/shared-lake.js";
import { importFacts, statement, view } from "../support/statements.js";
import { picker, TABLES, VERSIONS, writeSteadyLake } from "../support/steady-lake.js";

const NAMES = Array.from({ length: TABLES }, (_, n) => `t${n}`);
const SEEDS = Array.from({ length: Math.ceil(Number(process.env["PROPERTY_RUNS"] ?? 2)) }, (_, at) => at + 1);

/** What `runs` promises, worked out from the plain rows. */
function folded(hops: readonly Hop[]) {
  const wayOf = (hop: Hop) =>
    JSON.stringify({
      ...hop,
      changes_from_version: hop.changes_from_version !== null,
      source_version: 0,
      earliest_possible_version: 0,
      target_version: 0,
      last_seen_at: 0,
      commits: 0,
    });
  return [...groupBy(hops, wayOf).values()].map((group) => {
    const read = group.flatMap(({ source_version: last, changes_from_version: first }) =>
      last === null ? [] : Array.from({ length: last - (first ?? last) + 1 }, (_, at) => last - at),
    );
    const written = new Set(group.flatMap((hop) => hop.target_version ?? []));
    const newest = group.reduce((a, b) => ((b.target_version ?? 0) > (a.target_version ?? 0) ? b : a));
    const commits = written.size || newest.commits;
    return { ...newest, commits, source_versions: rangesOf(read), target_versions: rangesOf([...written]) };
  });
}

const sorted = (rows: readonly object[]) => rows.map((row) => JSON.stringify(row)).sort();

describe.each(SEEDS)("lake %i", (seed) => {
  const steadyLake = sharedLake(async (lake) => {
    writeSteadyLake(lake, seed);
    await lake.crawl();
    // Views make taint read whole histories, so they are on few tables, and in every other lake.
    const report = statement(objectReference("report", "Sales"), ["shown"]);
    if (seed % 2 === 0)
      await importFacts(lake.db, "rules", [
        view("shown", "SELECT x FROM t4"),
        view("outside", "SELECT x FROM pg.app.x"),
        report,
      ]);
    return { ids: (await lake.column("SELECT table_id FROM tables")) as number[], read: readerOf({ file: lake.db }) };
  });

  test("taint gives the same rows, plan and lanes from the ends of the histories as from the whole", async () => {
    const { ids, read } = await steadyLake();
    const pick = picker(seed);
    const methods = new Set<string>();
    let shortened = 0;
    await read(async (reader) => {
      const whole = await LineageGraph.open(reader);
      await whole.loadHistories(ids);
      for (const name of NAMES.filter((_, n) => n % 2 === seed % 2)) {
        const origin = { table: `${name}@v${VERSIONS - 1 - pick(12)}` };
        const options = pick(3) === 0 ? { column: "x" } : {};
        const ends = await LineageGraph.open(reader, undefined, { withExpressions: false });
        const answer = await taintIn(ends, origin, options);
        expect(answer, origin.table).toEqual(await taintIn(whole, origin, options));
        for (const step of answer.taint.plan) methods.add(step.method);
        shortened += answer.taint.rows.filter(
          (row) => row.table_name === name && ends.history(row.table_id).start > 0,
        ).length;
      }
    });
    expect(shortened).toBeGreaterThan(1);
    expect(methods.size).toBeGreaterThan(1);
  });

  test("runs are the plain steps, folded", async () => {
    const { registry } = await steadyLake();
    const pick = picker(seed);
    const counts = { plain: 0, runs: 0 };
    for (const name of NAMES) {
      const subject = `${name}@v${pick(VERSIONS)}`;
      const options = { depth: 1 + pick(6), ...(pick(6) === 0 && { column: "x" }) };
      const plain = await registry.lineage(subject, options);
      const runs = await registry.lineage(subject, { ...options, ranges: true });
      expect(sorted(runs.rows), subject).toEqual(sorted(folded(plain.rows)));
      expect(runs.caveats).toEqual(plain.caveats);
      counts.plain += plain.rows.length;
      counts.runs += runs.rows.length;
    }
    expect(counts.plain).toBeGreaterThan(2 * counts.runs);
  });

  test("a process's first walk by version, which reads ahead, gives what a server's does", async () => {
    const { read } = await steadyLake();
    const pick = picker(seed + 100);
    let rows = 0;
    await read(async (reader) => {
      for (const name of NAMES.filter((_, n) => n % 2 === seed % 2)) {
        const ask = [`${name}@v${pick(VERSIONS)}`, ["upstream", "downstream"], { depth: 2 + pick(3) }] as const;
        const first = await trace({ ...reader, memory: undefined }, ...ask);
        expect(first, ask[0]).toEqual(await trace({ ...reader, isRemote: true }, ...ask));
        rows += first.rows.length;
      }
    });
    expect(rows).toBeGreaterThan(100);
  });

  test("a column is followed from a version through the ends of the histories as through the whole", async () => {
    const { registry } = await steadyLake();
    const pick = picker(seed + 200);
    let rows = 0;
    for (const name of NAMES.slice(0, 4)) {
      const subject = `${name}@v${VERSIONS - 1 - pick(10)}`;
      const ends = await registry.downstream(subject, { column: "x" });
      expect(ends.rows, subject).toEqual((await registry.downstream(subject, { column: "x", at: "2200-01-01" })).rows);
      rows += ends.rows.length;
    }
    expect(rows).toBeGreaterThan(10);
  });

  test("links and tables at a past time are the same from summaries as from histories", async () => {
    const { ids, read } = await steadyLake();
    const pick = picker(seed);
    const statuses = new Set<string>();
    await read(async (reader) => {
      for (const name of NAMES.filter((_, n) => n % 2 === seed % 2)) {
        const at = hour(12 + pick(VERSIONS * 26));
        const [summed, whole] = [await LineageGraph.open(reader, at), await LineageGraph.open(reader, at)];
        await whole.loadHistories(ids);
        const subject = await findSubject(whole, name);
        for (const direction of ["upstream", "downstream"] as const) {
          const options = { depth: 1 + pick(4), types: pick(3) === 0 ? (["job"] as const) : undefined };
          const ask = async (graph: LineageGraph) => {
            const { steps, caveats } = await walk(graph, subject, direction, options);
            return {
              caveats,
              hops: steps.map((step) => [hopOf(graph, step, direction), step.link.newest.mapping_id] as const),
            };
          };
          const answer = await ask(summed);
          expect(answer, `${direction} of ${name}`).toEqual(await ask(whole));
          for (const [hop] of answer.hops) statuses.add(hop.status);
        }
        await summed.loadTablesThen(ids);
        for (const table of ids.map((id) => whole.history(id)))
          expect(summed.tableThen(table.id)).toMatchObject({
            ...gapsOf(table),
            version: table.commits.at(-1)?.version ?? null,
          });
      }
    });
    expect([...statuses]).toEqual(expect.arrayContaining(["current", "stopped"]));
  });

  test("doctor's counts are those of the coverage view", async () => {
    const { registry, rows } = await steadyLake();
    const { by_table, by_writer } = await registry.doctor();
    const sums = "sum(COLUMNS('^(commits|with_.*)$'))";
    expect(sorted(by_table)).toEqual(
      sorted(await rows(`SELECT table_id, table_name, ${sums} FROM coverage GROUP BY ALL`)),
    );
    expect(sorted(by_writer)).toEqual(sorted(await rows(`SELECT writer, ${sums} FROM coverage GROUP BY ALL`)));
  });

  test("the command draws the same tree from runs, and wants a version for them", async () => {
    const { db, registry } = await steadyLake();
    const tree = async (...more: string[]) => (await command(["upstream", "t1@v5", "--db", db, ...more])).stdout;
    const plain = treeLines("Upstream of t1@v5", (await registry.upstream("t1@v5")).rows, true);
    expect((await tree()).split("\n").slice(0, plain.length)).toEqual(plain);
    expect(plain.length).toBeGreaterThan(1);
    expect(await tree("--ranges", "--format", "csv")).toMatch(/,source_versions,target_versions\n.*\[\[/);
    expect((await command(["upstream", "t1", "--ranges", "--db", db])).stderr).toContain(
      "--ranges is for a question about a version.",
    );
  });
});
