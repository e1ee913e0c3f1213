/** Ends a process that is stuck. It has a thread of its own, since the main one may be in an endless loop. */
import { Worker } from "node:worker_threads";

/** How the process ends when its time is up. Windows has no signal but a plain kill. */
export const OUT_OF_TIME = process.platform === "win32" ? "SIGKILL" : "SIGALRM";

const PROGRAM = `
  const { parentPort, workerData: parent } = require("node:worker_threads");
  let timer;
  parentPort.on("message", (seconds) => {
    clearTimeout(timer);
    if (seconds !== null) timer = setTimeout(() => process.kill(process.pid, "${OUT_OF_TIME}"), seconds * 1000);
  });
  setInterval(() => process.ppid === parent || process.kill(process.pid, "SIGKILL"), 1000);`;

/** Returns what sets the time limit, and lifts it with null. The process also ends with its parent, or it would keep its locks. */
export function startWatchdog(): (seconds: number | null) => void {
  const worker = new Worker(PROGRAM, { eval: true, workerData: process.ppid });
  worker.unref();
  return (seconds) => worker.postMessage(seconds);
}
