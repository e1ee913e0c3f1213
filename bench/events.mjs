// Posts events to a server on a copy of a registry: node bench/events.mjs FILE
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { openRegistry } from "../dist/index.js";

const [CLIENTS, BURST] = [20, 5000];
const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

const folder = mkdtempSync(join(tmpdir(), "delta-lineage-bench-"));
const db = join(folder, "lineage.duckdb");
copyFileSync(process.argv[2], db);
const ask = async (sql) => (await openRegistry(db).sql(sql)).rows;
const tables = await ask("SELECT location FROM tables ORDER BY 1 LIMIT 20");
const server = spawn(process.execPath, [MAIN, "serve", "--db", db, "--port", "0"], {
  stdio: ["ignore", "pipe", "inherit"],
});
const agent = new Agent({ keepAlive: true });
let sent = 0;

async function post(url) {
  const dataset = (at) => ({ namespace: "file", name: tables[at % tables.length].location });
  const event = {
    eventType: "COMPLETE",
    eventTime: new Date().toISOString(),
    run: { runId: randomUUID() },
    job: { namespace: "bench", name: `job_${sent % tables.length}` },
    inputs: [dataset(sent)],
    outputs: [dataset(++sent)],
  };
  const [answer] = await once(request(url, { method: "POST", agent }).end(JSON.stringify(event)), "response");
  await once(answer.resume(), "end");
  if (answer.statusCode !== 200) throw new Error(`The server answered ${answer.statusCode}.`);
}

async function seconds(work) {
  const start = performance.now();
  await work();
  return Number(((performance.now() - start) / 1000).toFixed(2));
}

async function published() {
  while (readdirSync(`${db}.events`).length > 0) await sleep(20);
}

try {
  const [home] = /http:\S+\//.exec(String(await once(server.stdout, "data")));
  const url = `${home}api/v1/lineage`;
  for (const which of ["first", "second", "third"]) {
    await post(url);
    console.log(`The ${which} event is published ${await seconds(published)} s after its answer.`);
    await sleep(3000);
  }
  const end = sent + BURST;
  const client = async () => {
    while (sent < end) await post(url);
  };
  const took = await seconds(() => Promise.all(Array.from({ length: CLIENTS }, client)));
  console.log(`${CLIENTS} clients post ${Math.round(BURST / took)} events a second.`);
  console.log(`The last of ${BURST} is published ${await seconds(published)} s after its answer.`);
  const stored = Number((await ask("SELECT sum(documents) AS n FROM imports WHERE origin = 'http'"))[0].n);
  if (stored !== sent) throw new Error(`The registry holds ${stored} of ${sent} events.`);
} finally {
  agent.destroy();
  server.kill();
  await once(server, "exit");
  rmSync(folder, { recursive: true });
}
