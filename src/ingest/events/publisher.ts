/**
 * Publishes events in a process of its own. Deriving would stall the server's event loop, copying the registry
 * would drop the lock of the reader that questions share, and an event may end the process that derives it.
 */
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import type { RegistryAddress } from "../../core/access.js";
import { DeltaLineageError, type ErrorCode } from "../../core/errors.js";
import { OUT_OF_TIME } from "./watchdog.js";

/** To publish all that waits, or to store these lines for the process that holds the inbox. */
export type Request = { readonly address: RegistryAddress; readonly redact?: boolean } & (
  | { readonly isolated: boolean }
  | { readonly lines: readonly string[]; readonly folder: string }
);

/** Text alone is a failure that an event may have caused. */
export type Failure = string | { readonly code: ErrorCode; readonly message: string; readonly hint: string };
export type Reply = { readonly notice: string } | { readonly failure: Failure | null };

export class PublisherCrash extends Error {}

const PROGRAM = new URL("../../../dist/ingest/events/publisher-process.js", import.meta.url);

/** Takes one call at a time. */
export class Publisher {
  private running: { child: ChildProcess; ended: Promise<unknown> } | undefined;
  private settle: ((error: Error | null) => void) | undefined;

  constructor(private readonly onNotice?: (message: string) => void) {}

  ask(request: Request): Promise<void> {
    return new Promise((resolve, reject) => {
      this.settle = (error) => (error ? reject(error) : resolve());
      (this.running ?? this.start()).child.send(request, () => {});
    });
  }

  /** Frees its memory and its locks. The next call starts it again. */
  async stop(): Promise<void> {
    this.running?.child.kill("SIGKILL");
    await this.running?.ended;
  }

  private start(): { child: ChildProcess; ended: Promise<unknown> } {
    const child = fork(PROGRAM, { execArgv: [], stdio: ["ignore", "ignore", "ignore", "ipc"] });
    child.on("message", (reply: Reply) =>
      "notice" in reply ? this.onNotice?.(reply.notice) : this.settle?.(errorOf(reply.failure)),
    );
    const ended = once(child, "exit")
      .catch(() => {})
      .then(() => {
        this.running = undefined;
        const how = child.signalCode ?? child.exitCode;
        const cause =
          how === OUT_OF_TIME
            ? "ran past its time limit, and was ended."
            : `ended (${how}). Check that it has enough memory.`;
        this.settle?.(new PublisherCrash(`The publishing process ${cause}`));
      });
    return (this.running = { child, ended });
  }
}

function errorOf(failure: Failure | null): Error | null {
  if (typeof failure === "string") return new Error(failure);
  return failure && new DeltaLineageError(failure.code, failure.message, failure.hint);
}
