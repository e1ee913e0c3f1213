import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
export const MAIN = `${ROOT}dist/cli/main.js`;
export const FIXTURE_LAKE = `${ROOT}fixtures/lake`;

interface RunOptions {
  env?: Record<string, string>;
  cwd?: string;
  input?: string | Uint8Array;
}

/** The environment, without the developer's own AWS, npm and registry settings. */
export function ownEnvironment(env?: Record<string, string>) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(AWS_|DELTA_LINEAGE_|COLUMNS$|npm_|NODE_ENV)/.test(name),
  );
  return { ...Object.fromEntries(inherited), AWS_EC2_METADATA_DISABLED: "true", ...env };
}

export function run(program: string, args: string[], { env, cwd, input }: RunOptions = {}) {
  const child = spawn(program, args, { cwd, env: ownEnvironment(env) });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  child.stdin.on("error", () => {}).end(input);
  return new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve, reject) => {
    child.on("error", reject).on("close", (code) => resolve({ code, ...output }));
  });
}

export const cli = (args: string[], options?: RunOptions) => run(process.execPath, [MAIN, ...args], options);

/** Runs commands as a manual prints them. */
export const shell = (commands: string, options?: RunOptions) =>
  run(
    "bash",
    ["-eo", "pipefail", "-c", `delta-lineage() { "${process.execPath}" "${MAIN}" "$@"; }\n${commands}`],
    options,
  );
