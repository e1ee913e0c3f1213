/** Posts one message. The URL may be a secret, so nothing that is returned holds any of it. */
import { setTimeout as sleep } from "node:timers/promises";
import { systemCode } from "../core/errors.js";
import { type Backoff, backoffMillis } from "../core/retry.js";

export interface Attempt {
  readonly attempted_at: number;
  readonly http_status: number | null;
  readonly error: string | null;
}

const TIMEOUT_MS = 10_000;
const BACKOFF: Backoff = { firstMs: 300, growth: 3 };
const LONGEST_PAUSE_MS = 10_000;

/** Whether the fault is the receiver's for now, and not this message's. */
export function mayPass({ http_status: status, error }: Attempt): boolean {
  return error !== null && (status === null || status >= 500 || [408, 425, 429].includes(status));
}

export async function postMessage(url: string, body: string, tries: number): Promise<Attempt[]> {
  const attempts: Attempt[] = [];
  for (;;) {
    const { attempt, asked } = await postOnce(url, body);
    attempts.push(attempt);
    // A longer wait is left to the next crawl, so that no step hangs on a receiver.
    if (!mayPass(attempt) || attempts.length >= tries || asked > LONGEST_PAUSE_MS) return attempts;
    await sleep(Math.max(asked, backoffMillis(BACKOFF, attempts.length)));
  }
}

/** `asked` is the pause that the receiver wants, in milliseconds. */
async function postOnce(url: string, body: string): Promise<{ attempt: Attempt; asked: number }> {
  const attempted_at = Date.now();
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", "user-agent": "delta-lineage" },
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel().catch(() => {});
    const { status, ok, headers } = response;
    const error = ok ? null : `HTTP ${status}${status < 400 ? ", a redirect, which is not followed" : ""}`;
    return {
      attempt: { attempted_at, http_status: status, error },
      asked: Number(headers.get("retry-after")) * 1000 || 0,
    };
  } catch (failure) {
    const isSilent = failure instanceof Error && failure.name === "TimeoutError";
    const code = systemCode(failure instanceof Error ? failure.cause : null);
    const error = isSilent ? `no answer in ${TIMEOUT_MS / 1000} s` : `no connection${code ? ` (${code})` : ""}`;
    return { attempt: { attempted_at, http_status: null, error }, asked: isSilent ? Number.POSITIVE_INFINITY : 0 };
  }
}
