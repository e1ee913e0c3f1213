/**
 * Publishes events in a process of its own. Deriving would stall the server's event loop, and copying the registry
 * would drop the lock of the reader that questions share.
 */
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import type { RegistryPlace } from "../../model/access.js";

export interface Request {
  readonly place: RegistryPlace;
  readonly redact?: boolean;
}

export type Reply = { readonly notice: string } | { readonly failure: string | null };

const PROGRAM = new URL("../../../dist/ingest/events/publisher-process.js", import.meta.url);

/** Takes one call at a time. */
export class Publisher {
  private running: { child: ChildProcess; ended: Promise<unknown> } | undefined;
  private settle: ((failure: string | null) => void) | undefined;

  constructor(
    private readonly request: Request,
    private readonly onNotice: (message: string) => void,
  ) {}

  /** Resolves to the cause and the fix of a failure, or to null. */
  publish(): Promise<string | null> {
    return new Promise((resolve) => {
      this.settle = resolve;
      (this.running ?? this.start()).child.send(this.request, () => {});
    });
  }

  /** Frees its memory and its locks. The next publish starts it again. */
  async stop(): Promise<void> {
    this.running?.child.kill("SIGKILL");
    await this.running?.ended;
  }

  private start(): { child: ChildProcess; ended: Promise<unknown> } {
    const child = fork(PROGRAM, { execArgv: [], stdio: ["ignore", "ignore", "ignore", "ipc"] });
    child.on("message", (reply: Reply) =>
      "notice" in reply ? this.onNotice(reply.notice) : this.settle?.(reply.failure),
    );
    const ended = once(child, "exit")
      .catch(() => {})
      .then(() => {
        this.running = undefined;
        this.settle?.(
          `Their publisher ended (${child.signalCode ?? child.exitCode}). Check that it has enough memory.`,
        );
      });
    return (this.running = { child, ended });
  }
}
