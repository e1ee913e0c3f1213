// Five hops over HTTP for 20 clients, while a crawl keeps publishing. Alone: node bench/serve.mjs [SCALE [FOLDER]]
import assert from "node:assert/strict";
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { Agent, get } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { deriveTables } from "../dist/ingest/derive/derive-tables.js";
import { writeRegistry } from "../dist/registry/publish/publish.js";
import { DAYS, largeRegistry, plan, runAlone, seeded } from "./graph-lake.mjs";
import { makeLake, VERSIONS, writeCommit } from "./lake.mjs";
import { command, MAIN, percentile, start } from "./processes.mjs";

const CLIENTS = 20;
const LIVE_TABLES = 20;
const LEAST_PUBLISHES = 2;

// It sends as many bytes as it is asked for, and does nothing else.
const BARE_SERVER = `
  const bytes = Buffer.alloc(1 << 20, " ");
  const server = require("node:http").createServer(({ url }, response) => response.end(bytes.subarray(0, Number(url.slice(1)))));
  server.listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + server.address().port + "/"));`;

/** A crawl keeps only the tables that it finds a record of, so the made-up ones get one. */
async function crawlableCopy(original, file) {
  copyFileSync(original, file);
  await writeRegistry({ file }, { create: false }, async (database) => {
    await database.run(`INSERT INTO _raw.table_events
      SELECT table_id, 0, replace(location, 's3:/', ''), 'active', first_seen_at FROM _derived.tables`);
    await deriveTables(database, {}, false);
  });
}

function ask(agent, url) {
  return new Promise((resolve) => {
    const failed = () => resolve({ status: 0, body: Buffer.alloc(0) });
    get(url, { agent }, (response) => {
      response.toArray().then((parts) => resolve({ status: response.statusCode, body: Buffer.concat(parts) }), failed);
    }).on("error", failed);
  });
}

/** Each client asks, then thinks for a tenth of a second on average. */
async function load(nextUrl, isDone) {
  const [agent, random, answers] = [new Agent({ keepAlive: true }), seeded(8), []];
  const client = async () => {
    while (!isDone()) {
      await sleep(random() * 200);
      const started = performance.now();
      const { status, body } = await ask(agent, nextUrl());
      answers.push({ status, size: body.length, time: performance.now() - started });
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));
  agent.destroy();
  return answers;
}

function after(seconds) {
  const end = performance.now() + seconds * 1000;
  return () => performance.now() > end;
}

/** A server that is asked often reads the graph into memory. This asks until it has stopped. */
async function warmUp(url, name) {
  const used = async () => Number(/^\S+cpu_seconds_total (.+)/m.exec(await (await fetch(`${url}metrics`)).text())[1]);
  const askOnce = async () => (await fetch(`${url}api/v1/upstream?subject=${name}@v0&depth=1`)).text();
  for (let asked = 0; asked < 100; asked++) await askOnce();
  for (let quiet = 0; quiet < 3; ) {
    await askOnce();
    const before = await used();
    await sleep(1000);
    quiet = (await used()) - before < 0.04 ? quiet + 1 : 0;
  }
}

export async function run({ scale, folder }) {
  const scratch = mkdtempSync(join(folder, "serve-"));
  const db = join(scratch, "lineage.duckdb");
  const seconds = Math.max(3, 30 * Math.min(1, scale));
  const { tables } = plan(scale);
  const random = seeded(7);
  const pick = (items) => items[Math.floor(random() * items.length)];
  // Each subject has at least five layers on the side that is asked about.
  const deep = {
    upstream: tables.filter(({ layer }) => layer >= 5),
    downstream: tables.filter(({ layer }) => layer <= 2),
  };
  const question = (days) => {
    const direction = pick(["upstream", "downstream"]);
    const version = days ? `@v${DAYS - 1 - Math.floor(random() * days)}` : "";
    return `api/v1/${direction}?depth=5&subject=${pick(deep[direction]).name}${version}`;
  };

  const processes = [];
  const started = (...args) => processes[processes.push(start(...args)) - 1];
  let ticker;
  try {
    await crawlableCopy(await largeRegistry(folder, scale), db);
    const { root } = makeLake(scratch, LIVE_TABLES, 2);
    await command(["crawl", root, "--db", db]);
    const url = await started(MAIN, "serve", "--db", db, "--port", "0").url();
    const bare = await started("-e", BARE_SERVER).url();
    const json = async (path) => (await fetch(url + path)).json();

    await warmUp(url, tables.at(-1).name);

    const crawl = started(MAIN, "crawl", root, "--watch", "--db", db);
    const editions = new Set();
    let written = 0;
    ticker = setInterval(() => {
      writeCommit(root, written % LIVE_TABLES, VERSIONS + Math.floor(written / LIVE_TABLES), 2);
      written++;
      json("page/session").then(
        ({ edition }) => editions.add(edition),
        () => {},
      );
    }, 250);

    const rows = [];
    for (const [what, days] of [
      ["by table", 0],
      ["of a version from the last week", 7],
    ]) {
      const [before, isTime] = [Math.max(1, editions.size), after(seconds)];
      const publishes = () => editions.size - before;
      const isDone = () => {
        for (const each of processes) each.requireRunning();
        return isTime() && publishes() >= LEAST_PUBLISHES;
      };
      const ours = await load(() => url + question(days), isDone);
      const failed = ours.filter(({ status }) => status !== 200).length;
      const counts = `${ours.length} requests, ${failed} failed, ${publishes()} publishes`;
      const peer = await load(() => bare + pick(ours).size, after(seconds / 3));
      for (const share of [0.5, 0.99]) {
        const [time, peerTime] = [ours, peer].map((answers) =>
          percentile(
            answers.map(({ time }) => time),
            share,
          ),
        );
        rows.push({
          work: `The first page of five hops ${what} over HTTP, ${CLIENTS} clients during a crawl, p${share * 100} (${counts})`,
          ours: time,
          peer: peerTime,
          unit: "ms",
          peerName: "bare node:http, as many bytes",
          target: share === 0.5 ? null : "50 ms, none failed",
        });
      }
    }
    crawl.requireRunning();
    const { rows: farthest } = await json(`api/v1/upstream?subject=${tables.at(-1).name}&limit=1000`);
    assert.equal(farthest.at(-1).distance, 5, "the crawl has changed the graph that was measured");
    assert((await json("api/v1/history?table=t0&limit=1")).total > VERSIONS, "the server never saw the new commits");
    return rows;
  } finally {
    clearInterval(ticker);
    await Promise.all(processes.map((each) => each.stop()));
    rmSync(scratch, { recursive: true, force: true });
  }
}

await runAlone(import.meta.url, run);
