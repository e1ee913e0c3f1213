import { spawn } from "node:child_process";
import { once } from "node:events";
import { MAIN, ownEnvironment } from "./cli.js";

/** Starts `delta-lineage serve` on a free loopback port. The caller stops it. */
export async function startServer(db: string, args: string[] = [], env: Record<string, string> = {}, main = MAIN) {
  const child = spawn(process.execPath, [main, "serve", "--db", db, "--port", "0", ...args], {
    env: ownEnvironment(env),
  });
  const output = { stdout: "", stderr: "" };
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const ended = once(child, "exit");
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.setEncoding("utf8").on("data", (text) => {
      const [, port] = /http:\/\/\S+:(\d+)\//.exec((output.stdout += text)) ?? [];
      if (port) resolve(`http://127.0.0.1:${port}/`);
    });
    child.on("close", (code) => reject(new Error(`serve exited with ${code}: ${output.stderr}`)));
  });
  return {
    url,
    output,
    pid: child.pid,
    /** `path` has no leading slash. */
    async ask(path: string, options?: RequestInit) {
      const response = await fetch(url + path, options);
      const text = await response.text();
      const body = response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
      return { status: response.status, headers: response.headers, body };
    },
    /** Resolves to the exit code. */
    async stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return (await ended)[0];
    },
  };
}
