// `who` as a whole process. Alone: node bench/startup.mjs [SCALE [FOLDER]]
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { openRegistry } from "../dist/index.js";
import { largeRegistry, runAlone } from "./graph-lake.mjs";

const ROUNDS = 15;
const ROOT = fileURLToPath(new URL("../", import.meta.url));
const FLOOR = `const duckdb = require("@duckdb/node-bindings");
  const config = duckdb.create_config();
  duckdb.set_config(config, "access_mode", "READ_ONLY");
  duckdb.open(process.argv[1], config)`;

export async function run({ scale, folder }) {
  const small = join(folder, "startup.duckdb");
  await openRegistry(small).crawl(join(ROOT, "fixtures/lake"));
  const large = await largeRegistry(folder, scale);
  const who = (table, file) => ["dist/cli/main.js", "who", table, "v2", "--db", file];
  const commands = [
    ["node -e 0", ["-e", "0"]],
    ["The floor: Node, DuckDB's bare bindings, and opening a small registry", ["-e", FLOOR, small]],
    ["`who` on a small registry", who("clean_orders", small), "5×"],
    ["`who` on the large registry", who("t5_7", large), "5×"],
  ].map(([work, args, target = null]) => ({ work, args, target, times: [] }));
  // Extra certificates double the time that Node takes to start, which would flatter the ratio.
  const { NODE_EXTRA_CA_CERTS, NODE_OPTIONS, ...env } = process.env;
  for (let round = 0; round < ROUNDS; round++) {
    for (const { args, times } of commands) {
      const started = performance.now();
      execFileSync(process.execPath, args, { cwd: ROOT, env });
      times.push(performance.now() - started);
    }
  }
  const median = ({ times }) => times.toSorted((a, b) => a - b)[ROUNDS >> 1];
  const [node, ...rest] = commands;
  return rest.map((command) => {
    const { work, target } = command;
    return { work, ours: median(command), peer: median(node), unit: "ms", peerName: node.work, target };
  });
}

await runAlone(import.meta.url, run);
