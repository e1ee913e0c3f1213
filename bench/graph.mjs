// Five hops through the library, beside a plain recursive CTE over the same edges. Alone: node bench/graph.mjs [SCALE [FOLDER]]
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { treeLines } from "../dist/cli/output/tree.js";
import { Database } from "../dist/duckdb/database.js";
import { openRegistry } from "../dist/index.js";
import { DAYS, largeRegistry, plan, runAlone, seeded } from "./graph-lake.mjs";
import { percentile } from "./processes.mjs";

// The CTE takes up to seconds, so it gets only the first of the same subjects.
const PEER_QUESTIONS = 6;
const CLIENTS = 20;

const ends = (direction) => (direction === "upstream" ? ["target", "source"] : ["source", "target"]);

function byTable(direction) {
  const [near, far] = ends(direction);
  return `
    WITH RECURSIVE walk(id, distance) AS (
      SELECT $id::BIGINT, 0
      UNION SELECT e.${far}_table_id, distance + 1 FROM walk JOIN _derived.edges e ON e.${near}_table_id = id WHERE distance < 5)
    SELECT DISTINCT id::VARCHAR AS node FROM walk WHERE distance > 0 AND id IS NOT NULL`;
}

// A snapshot of a table that is appended to holds all its earlier writes. In this lake, those tables are the partitioned ones.
function byVersion(direction) {
  const [near, far] = ends(direction);
  const holds =
    direction === "upstream"
      ? "is_snapshot AND e.target_version < version"
      : "e.changes_from_version IS NULL AND e.source_version > version";
  return `
    WITH RECURSIVE walk(id, version, is_snapshot, distance) AS (
      SELECT $id::BIGINT, $version::BIGINT, true, 0
      UNION SELECT e.${far}_table_id, e.${far}_version, e.changes_from_version IS NULL, distance + 1
      FROM walk JOIN _derived.states s ON s.table_id = id JOIN _derived.edges e ON e.${near}_table_id = id
      WHERE distance < 5 AND (e.${near}_version = version OR (s.partition_columns <> '[]' AND ${holds})))
    SELECT DISTINCT id || '@' || version AS node FROM walk WHERE distance > 0 AND id IS NOT NULL`;
}

async function timed(work) {
  const started = performance.now();
  const result = await work();
  return [performance.now() - started, result];
}

/** Asks about one table until the process has stopped reading ahead. */
async function warmUp(registry, name) {
  for (let quiet = 0; quiet < 30; ) {
    await registry.upstream(`${name}@v0`, { depth: 1 });
    const before = process.cpuUsage();
    await sleep(50);
    const { user, system } = process.cpuUsage(before);
    quiet = user + system < 4000 ? quiet + 1 : 0;
  }
}

export async function run({ scale, folder }) {
  const file = await largeRegistry(folder, scale);
  const { tables } = plan(scale);
  const registry = openRegistry(file);
  const random = seeded(7);
  const questions = Math.max(CLIENTS, Math.round(200 * Math.min(1, scale)));
  // Each subject has at least five layers on the side that is asked about.
  const draw = (direction, days) => {
    const deep = tables.filter(({ layer }) => (direction === "upstream" ? layer >= 5 : layer <= 2));
    return Array.from({ length: questions }, () => {
      const { id, name } = deep[Math.floor(random() * deep.length)];
      const version = days && DAYS - 1 - Math.floor(random() * days);
      return days ? { text: `${name}@v${version}`, key: { id, version } } : { text: name, key: { id } };
    });
  };
  const cases = ["upstream", "downstream"].flatMap((direction) =>
    [
      ["by table", 0],
      ["of a version from the last week", 7],
      ["of any version", DAYS],
    ].map(([what, days]) => ({ direction, what, days, subjects: draw(direction, days), reached: [] })),
  );

  await warmUp(registry, tables.at(-1).name);
  for (const item of cases) {
    const { direction, days, subjects, reached } = item;
    const far = ends(direction)[1];
    [item.times, item.sizes] = [[], []];
    for (const { text } of subjects) {
      const [time, { rows }] = await timed(() => registry[direction](text));
      item.times.push(time);
      item.sizes.push(rows.length);
      if (reached.length === PEER_QUESTIONS) continue;
      const crawled = rows.filter((row) => row[`${far}_table_id`] !== null);
      reached.push(new Set(crawled.map((row) => row[`${far}_table_id`] + (days ? `@${row[`${far}_version`]}` : ""))));
    }
  }

  const inRanges = [];
  for (const { direction, what, times, subjects } of cases.filter(({ days }) => days > 0)) {
    const measured = { "in ranges": [], "as a tree of ranges": [], sizes: [] };
    for (const { text } of subjects) {
      const [time, { rows }] = await timed(() => registry[direction](text, { ranges: true }));
      const [drawing] = await timed(() => treeLines(text, rows, true));
      measured["in ranges"].push(time);
      measured["as a tree of ranges"].push(time + drawing);
      measured.sizes.push(rows.length);
    }
    for (const form of ["in ranges", "as a tree of ranges"]) {
      const work = `Five hops ${direction} ${what} ${form}, p99 (${percentile(measured.sizes, 0.99)} rows)`;
      const [ours, peer] = [percentile(measured[form], 0.99), percentile(times, 0.99)];
      inRanges.push({ work, ours, peer, unit: "ms", peerName: "a row for each step", target: "50 ms" });
    }
  }

  // Each client asks by table, then thinks for a tenth of a second on average.
  const served = [];
  const client = async (_, first) => {
    for (let at = first; at < questions; at += CLIENTS) {
      for (const { direction, subjects } of cases.filter(({ days }) => days === 0)) {
        const pause = random() * 200;
        const [time] = await timed(() => sleep(pause).then(() => registry[direction](subjects[at].text)));
        served.push(time - pause);
      }
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));

  const peer = await Database.openReadOnly(file);
  const rows = [];
  try {
    for (const { direction, what, days, subjects, reached, times, sizes } of cases) {
      const peerTimes = [];
      for (const [at, ours] of reached.entries()) {
        const [time, nodes] = await timed(() => peer.rows((days ? byVersion : byTable)(direction), subjects[at].key));
        assert.deepEqual(ours, new Set(nodes.map(({ node }) => node)), `${direction} of ${subjects[at].text}`);
        peerTimes.push(time);
      }
      for (const share of [0.5, 0.99]) {
        rows.push({
          work: `Five hops ${direction} ${what}, p${share * 100} (${percentile(sizes, share)} rows)`,
          ours: percentile(times, share),
          peer: percentile(peerTimes, share),
          unit: "ms",
          peerName: share === 0.5 ? "recursive CTE" : `recursive CTE, slowest of ${PEER_QUESTIONS}`,
          target: share === 0.5 || days > 0 ? null : "20 ms",
        });
      }
    }
  } finally {
    peer.close();
  }
  const alone = cases.flatMap(({ days, times }) => (days === 0 ? times : []));
  const work = `Five hops by table for ${CLIENTS} clients, p99`;
  const [ours, one] = [percentile(served, 0.99), percentile(alone, 0.99)];
  return [...rows, ...inRanges, { work, ours, peer: one, unit: "ms", peerName: "one client", target: "50 ms" }];
}

await runAlone(import.meta.url, run);
