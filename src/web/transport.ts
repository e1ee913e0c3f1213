/** One exchange with the server, and what becomes of it when the server falls silent. */
import type { Failure } from "../server/types.js";

export class RequestFailure extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly hint: string,
  ) {
    super(message);
  }

  /** The server itself gave no answer. */
  get isOutage(): boolean {
    return this.code === "unreachable" || this.code === "no-answer";
  }

  /** Nothing says that a step was refused. A proxy that gives up waiting, for one, does not take it back. */
  get leavesDoubt(): boolean {
    return this.isOutage || this.code === "unexpected";
  }
}

/** Only a ping has a time limit. A question may take as long as the server lets it. */
const PING_MS = 10_000;
/** What a server was holding comes in this time, once it is back. */
const GRACE_MS = 2000;
/** A browser keeps six connections to a server, and dead requests on all of them would shut out the pings for good. */
const MOST_SILENT_PINGS = 4;

const CHECK = "Check that `delta-lineage serve` is still running.";
const noAnswer = (): RequestFailure => new RequestFailure("no-answer", "The server is not answering.", CHECK);
const sentAway = (): RequestFailure =>
  new RequestFailure(
    "sign-in-needed",
    "Your sign-in at the proxy seems to have ended.",
    "Reload the page to sign in again. What you typed is kept in this tab.",
  );

interface Waiting {
  sendAgain(): void;
  giveUp(): void;
}

const waiting = new Set<Waiting>();
let silentPings = 0;
let wasAway = false;

async function exchange(path: string, options: RequestInit): Promise<unknown> {
  const unreachable = (error: unknown): never => {
    throw options.signal?.aborted ? error : new RequestFailure("unreachable", "The server cannot be reached.", CHECK);
  };
  const response = await fetch(path, options).catch(unreachable);
  const body = parsed(await response.text().catch(unreachable));
  silentPings = 0;
  if (response.ok && body !== undefined) return body;
  const { error } = (body ?? {}) as Partial<Failure>;
  if (error?.code) throw new RequestFailure(error.code, error.message, error.hint);
  const cause = `Something in front of the server answered with status ${response.status}.`;
  throw response.status === 502 || response.status === 503
    ? new RequestFailure("unreachable", cause, CHECK)
    : new RequestFailure("unexpected", cause, "Reload the page.");
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * `path` is relative, such as `api/v1/who`. A request that has waited through an outage is sent once more, and the first
 * answer counts: it may be lost, or only slow. So whatever is posted must be safe to repeat.
 */
export async function request<Result>(path: string, options: RequestInit = {}): Promise<Result> {
  const over = new AbortController();
  const { signal } = over;
  options.signal?.addEventListener("abort", () => over.abort());
  let entry: Waiting | undefined;
  try {
    return (await new Promise<unknown>((resolve, reject) => {
      const send = (): void => void exchange(path, { ...options, signal }).then(resolve, reject);
      entry = { sendAgain: send, giveUp: () => reject(noAnswer()) };
      waiting.add(entry);
      send();
    })) as Result;
  } finally {
    if (entry) waiting.delete(entry);
    over.abort();
  }
}

/** A sign-on proxy redirects to its own site. A script may not follow, and fails just as if the server were down. */
function isRedirected(path: string, signal: AbortSignal): Promise<boolean> {
  return fetch(path, { redirect: "manual", signal }).then(
    ({ type }) => type === "opaqueredirect",
    () => false,
  );
}

/** A request that the server answers at once, so that silence means an outage. */
export async function ping<Result>(path: string): Promise<Result> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), PING_MS);
  try {
    const result = await exchange(path, { signal: late.signal });
    const held = wasAway ? [...waiting] : [];
    for (const each of held) setTimeout(() => waiting.has(each) && each.sendAgain(), GRACE_MS);
    wasAway = false;
    return result as Result;
  } catch (error) {
    wasAway = true;
    if (!late.signal.aborted) throw (await isRedirected(path, late.signal)) ? sentAway() : error;
    if (++silentPings >= MOST_SILENT_PINGS) for (const each of waiting) each.giveUp();
    throw noAnswer();
  } finally {
    clearTimeout(timer);
  }
}
