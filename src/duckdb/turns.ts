/**
 * A running query holds one of Node's few pool threads. Slow queries share all but two of them,
 * which leaves one for quick queries and one for files.
 */
import pLimit from "p-limit";

const THREADS = Math.max(3, Math.floor(Number(process.env["UV_THREADPOOL_SIZE"])) || 4);
const QUICK_MS = 200;

const quick = pLimit(1);
const slow = pLimit(THREADS - 2);

const hasRoom = (): boolean => slow.activeCount + slow.pendingCount < slow.concurrency;

/** `query` must only read. One that turns out slow while there is no room for that is ended, and run again later. */
export async function inTurn<Result>(
  query: (signal?: AbortSignal) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const run = (stop = signal): Promise<Result> => {
    signal?.throwIfAborted();
    return query(stop);
  };
  if (hasRoom()) return slow(run);

  const trial = new AbortController();
  const end = (): void => trial.abort(signal?.reason);
  signal?.addEventListener("abort", end, { once: true });
  try {
    return await quick(async () => {
      const timer = setTimeout(end, QUICK_MS);
      try {
        return await run(trial.signal);
      } finally {
        clearTimeout(timer);
      }
    });
  } catch (error) {
    if (!trial.signal.aborted || signal?.aborted) throw error;
    return await slow(run);
  } finally {
    signal?.removeEventListener("abort", end);
  }
}
