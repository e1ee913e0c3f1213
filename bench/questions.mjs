// The questions of an incident as cold commands, each beside `who` on the same registry. Alone: node bench/questions.mjs [SCALE [FOLDER]]
import assert from "node:assert/strict";
import { DAYS, largeRegistry, plan, runAlone } from "./graph-lake.mjs";
import { command, median } from "./processes.mjs";
import { crawledRegistry, scaled } from "./question-lakes.mjs";

const RUNS = 3;

/** The two take turns, so that other work on the machine slows both alike. */
async function beside(ours, peer) {
  const pairs = [];
  for (let run = 0; run < RUNS; run++) pairs.push([await command(ours), await command(peer)]);
  const middle = (side, measure) => median(pairs.map((pair) => pair[side][measure]));
  const cpu = `${middle(0, "cpu").toFixed(1)} s of CPU against ${middle(1, "cpu").toFixed(1)}`;
  return { rows: pairs[0][0].rows.length, cpu, ours: middle(0, "seconds"), peer: middle(1, "seconds"), unit: "s" };
}

export async function run({ scale, folder }) {
  const results = [];
  const ask = async (what, file, table, args, target) => {
    const { rows, cpu, ...times } = await beside([...args, "--db", file], ["who", table, "--db", file]);
    assert(rows > 0 || args[0] === "blame", `${args.join(" ")} found nothing`);
    results.push({ work: `\`${args.join(" ")}\`, ${what} (${rows} rows, ${cpu})`, ...times, peerName: "who", target });
  };

  const batches = scaled(15_000, scale);
  const merges = await crawledRegistry(folder, "merge", batches);
  const tenth = await crawledRegistry(folder, "merge", Math.round(batches / 10));
  const { cpu, rows, ...times } = await beside(...[merges, tenth].map((file) => ["taint", "source@v1", "--db", file]));
  const work = `\`taint source@v1\`, through two MERGE streams of ${batches} batches (${rows} rows, ${cpu})`;
  results.push({ work, ...times, peerName: "a tenth of the batches", target: "6×" });
  await ask("in those streams", merges, "sink", ["taint", `source@v${batches - 20}`], "3×");

  const versions = scaled(100_000, scale);
  const stream = await crawledRegistry(folder, "stream", versions);
  await ask(`in a stream of ${versions}`, stream, "sink", ["taint", `source@v${versions - 20}`], "3×");

  const commits = scaled(15_000, scale);
  const stamped = await crawledRegistry(folder, "stamped", commits);
  for (const args of [
    ["taint", "source@v0", "--column", "column_3"],
    ["blame", "wide"],
    ["blame", "wide.column_3"],
  ])
    await ask(`one statement of 300 columns on ${commits} commits`, stamped, "wide", args, "5×");

  const large = await largeRegistry(folder, scale);
  const { tables } = plan(scale);
  const [hub, last] = [tables.find(({ layer }) => layer === 1).name, tables.at(-1).name];
  const recent = `@v${DAYS - 4}`;
  for (const args of [
    ["downstream", hub, "--at", "2024-05-20"],
    ["doctor"],
    ["insights"],
    ["blame", last, "--since", "2024-06-11"],
    ["taint", hub + recent],
    ["downstream", hub + recent],
    ["upstream", last + recent],
    ["upstream", last + recent, "--ranges"],
  ])
    await ask(`${tables.length} tables`, large, hub, args, "5×");
  return results;
}

await runAlone(import.meta.url, run);
