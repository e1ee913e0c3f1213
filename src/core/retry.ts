/** How long to wait before trying again. Each caller decides which failures are worth another try. */
export interface Backoff {
  readonly firstMs: number;
  /** The factor from one pause to the next, 2 by default. A linear pause grows by `firstMs`. */
  readonly growth?: number | "linear";
  /** Applies before the jitter. */
  readonly longestMs?: number;
  /** The range of a random factor, so that those who failed together do not come back together. */
  readonly jitter?: readonly [least: number, most: number];
}

/** `failures` is 1 for the first pause. */
export function backoffMillis(backoff: Backoff, failures: number): number {
  const { firstMs, growth = 2, longestMs = Number.POSITIVE_INFINITY, jitter: [least, most] = [1, 1] } = backoff;
  const pause = firstMs * (growth === "linear" ? failures : growth ** (failures - 1));
  return Math.min(pause, longestMs) * (least + Math.random() * (most - least));
}

/** The pause that a Retry-After header asks for, in seconds or as a date. */
export function retryAfterMillis(header: string | null): number | null {
  const text = header ?? "";
  const wait = /^\d+(?:\.\d+)?$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now();
  return Number.isNaN(wait) ? null : Math.max(wait, 0);
}
