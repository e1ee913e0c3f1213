// Whole processes, timed from outside.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
// The process says how much memory it took, as it ends.
const PEAK = `data:text/javascript,process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS))`;

async function timed(program, args, env) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(AWS_|DELTA_LINEAGE_)/.test(name));
  const started = performance.now();
  const output = await promisify(execFile)(program, args, {
    env: { ...Object.fromEntries(inherited), AWS_EC2_METADATA_DISABLED: "true", ...env },
  });
  return { ...output, seconds: (performance.now() - started) / 1000 };
}

export async function command(args, env) {
  const { stdout, stderr, seconds } = await timed(
    process.execPath,
    ["--import", PEAK, inProject("dist/cli/main.js"), ...args, "--format", "json"],
    env,
  );
  const peaks = [...stderr.matchAll(/^peak (\d+)/gm)].map(([, kilobytes]) => kilobytes / 1024);
  return { rows: JSON.parse(stdout), seconds, megabytes: Math.max(...peaks) };
}

export async function peer(args, env) {
  const { stdout, seconds } = await timed(
    inProject(".tools/venv/bin/python"),
    [inProject("bench/peers.py"), ...args],
    env,
  );
  return { commits: Number(stdout), seconds };
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
