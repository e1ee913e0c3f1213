/**
 * A lock that serves in order of arrival, by Lamport's bakery algorithm. The queue is a folder of tickets, which
 * exists only while someone is in it. No name is used twice, so clearing a dead ticket cannot harm a live one.
 */
import { existsSync, mkdirSync, renameSync, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, systemCode } from "../../core/errors.js";
import { backoffMillis } from "../../core/retry.js";
import { type Database, lockHolder } from "../../duckdb/database.js";
import { copyPermissions } from "../publish/permissions.js";
import { clearIfDead, folderOf, holdTicket, listTickets, newTicketId, removeTicket, type Ticket } from "./ticket.js";

export interface Lock {
  /** An empty folder for the holder's own files. It goes with the lock, also after a crash. */
  readonly folder: string;
  release(): void;
}

export interface LockOptions {
  /** Seconds. */
  readonly wait: number;
  readonly signal?: AbortSignal;
  /** Called once, when the wait has become long enough to mention. */
  onWait?(holder: string): void;
  busy(holder: string): Error;
}

const POLL_MS = 20;
const PROBE_MS = 500;
const QUIET_MS = 500;
/** Someone who is choosing a number holds nothing yet, and is waited for even by those who do not wait. */
const CHOOSING_MS = 10_000;
const JOIN_ATTEMPTS = 20;
const STICKY = 0o1000;
const SET_GROUP = 0o2000;

export async function takeLock(queue: string, lockOptions: LockOptions): Promise<Lock> {
  // Before anything is written, since what the dead left may be what fills the disk.
  await clearDead(queue);
  const { path, held } = await joinQueue(queue);
  let isReleased = false;
  const release = (): void => {
    if (isReleased) return;
    isReleased = true;
    try {
      removeTicket(path);
    } finally {
      held.close();
      removeIfEmpty(queue);
    }
  };
  try {
    await awaitTurn(queue, path, lockOptions);
    makeFolder(folderOf(path));
    return { folder: folderOf(path), release };
  } catch (error) {
    release();
    throw error;
  }
}

export async function clearDead(queue: string): Promise<void> {
  if (!existsSync(queue)) return;
  for (const ticket of listTickets(queue)) await clearIfDead(ticket);
  removeIfEmpty(queue);
}

async function joinQueue(queue: string): Promise<{ path: string; held: Database }> {
  for (let attempt = 1; ; attempt++) {
    const id = newTicketId();
    const choosing = join(queue, `0_${id}`);
    let held: Database | undefined;
    try {
      makeFolder(queue);
      held = await holdTicket(choosing);
      copyPermissions(choosing, statSync(queue), 0o644);
      const path = join(queue, `${(listTickets(queue).at(-1)?.number ?? 0) + 1}_${id}`);
      renameSync(choosing, path);
      return { path, held };
    } catch (error) {
      held?.close();
      rmSync(choosing, { force: true });
      removeIfEmpty(queue);
      // Until it is locked a ticket looks dead, and until then its queue looks empty. Either may have been cleared.
      const wasCleared = lockHolder(error) !== null || /no such file/i.test(messageOf(error));
      if (!wasCleared || attempt === JOIN_ATTEMPTS) throw error;
      await sleep(backoffMillis({ firstMs: POLL_MS, growth: "linear", jitter: [0, 1] }, attempt));
    }
  }
}

async function awaitTurn(queue: string, path: string, lockOptions: LockOptions): Promise<void> {
  const startedAt = performance.now();
  let hasTold = false;
  const outlast = async (ticket: Ticket): Promise<void> => {
    const holder = `PID ${ticket.pid} on ${ticket.host}`;
    const firstSeenAt = performance.now();
    for (let probeAt = 0; existsSync(ticket.path); await sleep(POLL_MS)) {
      const now = performance.now();
      if (now >= probeAt) {
        if (await clearIfDead(ticket)) return;
        probeAt = now + PROBE_MS;
      }
      const isOver = lockOptions.signal?.aborted || now - startedAt >= lockOptions.wait * 1000;
      if (isOver && (ticket.number > 0 || now - firstSeenAt > CHOOSING_MS)) throw lockOptions.busy(holder);
      if (!hasTold && !isOver && now - startedAt > QUIET_MS) {
        hasTold = true;
        lockOptions.onWait?.(holder);
      }
    }
  };
  // Those who were choosing may end up ahead, so the numbers count only in a listing made after they chose.
  for (const ticket of listTickets(queue)) if (ticket.number === 0) await outlast(ticket);
  const numbered = listTickets(queue).filter((ticket) => ticket.number > 0);
  const place = numbered.findIndex((ticket) => ticket.path === path);
  if (place === -1) throw Object.assign(new Error(`something removed ${path}`), { code: "ENOENT" });
  for (const ticket of numbered.slice(0, place)) await outlast(ticket);
}

/** Open to exactly those who may replace files beside it: they must be able to queue, and to clear up after a crash. */
export function makeFolder(path: string): void {
  try {
    mkdirSync(path, 0o700);
  } catch (error) {
    if (systemCode(error) === "EEXIST") return;
    throw error;
  }
  const parent = statSync(dirname(path));
  if (parent.mode & STICKY) return;
  const mode =
    0o700 | (parent.mode & SET_GROUP) | (parent.mode & 0o020 ? 0o070 : 0) | (parent.mode & 0o002 ? 0o007 : 0);
  copyPermissions(path, parent, mode);
}

function removeIfEmpty(queue: string): void {
  try {
    rmdirSync(queue);
  } catch {
    // Someone else is in the queue, and will remove it.
  }
}
