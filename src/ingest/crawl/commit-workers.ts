import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { Job, JobDone, Reply, WorkerSetup } from "./commit-worker.js";

const ENTRY = new URL("./commit-worker.js", import.meta.url);
/** Starting the threads costs about as much as reading this many commits. */
const WORTH_THREADS = 1000;
const MOST_THREADS = 4;

interface Thread {
  readonly worker: Worker;
  readonly waiting: { resolve(done: JobDone): void; reject(error: unknown): void }[];
  failure?: unknown;
}

/** Spreads the reading of commits on disk over the cores, once there is enough of it. */
export class CommitWorkers {
  private threads: Thread[] | undefined;
  private offered = 0;

  constructor(private readonly setup: WorkerSetup) {}

  /** Starts the threads while the search goes on, where it has found many tables that the registry lacks. */
  expect(newTables: number): void {
    if (newTables < WORTH_THREADS / 20) return;
    this.offered = WORTH_THREADS;
    this.threads ??= this.start();
  }

  /** Null where the caller should do the job itself. */
  offer(job: Job): Promise<JobDone> | null {
    this.offered += job.versions.length;
    if (this.offered < WORTH_THREADS) return null;
    this.threads ??= this.start();
    const [thread] = this.threads.toSorted((a, b) => a.waiting.length - b.waiting.length);
    if (!thread) return null;
    return new Promise((resolve, reject) => {
      if (thread.failure !== undefined) return reject(thread.failure);
      thread.waiting.push({ resolve, reject });
      thread.worker.postMessage(job);
    });
  }

  /** A later job may start them again. */
  async stop(): Promise<void> {
    const threads = this.threads ?? [];
    [this.threads, this.offered] = [undefined, 0];
    await Promise.all(threads.map(({ worker }) => worker.terminate()));
  }

  private start(): Thread[] {
    const cores = availableParallelism();
    // A program that bundles this library has no such file.
    const count = cores > 1 && existsSync(ENTRY) ? Math.min(cores, MOST_THREADS) : 0;
    return Array.from({ length: count }, () => {
      const thread: Thread = {
        worker: new Worker(ENTRY, {
          workerData: this.setup,
          execArgv: [],
          resourceLimits: { maxYoungGenerationSizeMb: 48 },
        }),
        waiting: [],
      };
      const fail = (error: unknown): void => {
        thread.failure ??= error;
        for (const job of thread.waiting.splice(0)) job.reject(thread.failure);
      };
      thread.worker.on("message", (reply: Reply) => {
        const job = thread.waiting.shift();
        if ("failure" in reply) job?.reject(Object.assign(new Error(reply.failure), { code: reply.code }));
        else job?.resolve(reply);
      });
      thread.worker.on("error", fail).on("exit", () => fail(new Error("a worker thread ended early")));
      return thread;
    });
  }
}
