import { constants } from "node:os";

export interface Stop {
  readonly signal: AbortSignal;
  /** As a shell reports a process that the signal ended. */
  exitCode(): number;
}

/** The first SIGINT or SIGTERM asks the work to save what it has and end. A second one ends the process. */
export function stopOnSignals(): Stop {
  const controller = new AbortController();
  let [code, askedAt] = [0, 0];
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    process.on(name, () => {
      // npm and timeout(1) pass on a signal that the whole process group has just had.
      if (code !== 0 && Date.now() - askedAt > 500) process.exit(code);
      if (code === 0) [code, askedAt] = [128 + constants.signals[name], Date.now()];
      controller.abort();
    });
  }
  return { signal: controller.signal, exitCode: () => code };
}
