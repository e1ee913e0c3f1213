import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { ROOT } from "./cli.js";

/** Another process that runs `script`, and then holds on until the test ends. */
export async function otherProcess(script: string) {
  const source = `const hold = () => new Promise(() => { console.log("ready"); setInterval(() => {}, 1000); }); ${script}`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", source], {
    cwd: ROOT,
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  const kill = async () => {
    child.kill("SIGKILL");
    await once(child, "close");
  };
  return { pid: child.pid, kill };
}
