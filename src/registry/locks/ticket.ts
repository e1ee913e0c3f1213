/**
 * A ticket shows that a process is alive. It is an empty DuckDB file held open: DuckDB takes a system lock,
 * which Node cannot, and the system frees it when the holder dies, in whichever container that was.
 */
import { randomBytes } from "node:crypto";
import { existsSync, fstatSync, readdirSync, rmSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { messageOf, systemCode } from "../../core/errors.js";
import { Database } from "../../duckdb/database.js";

export interface Ticket {
  readonly name: string;
  readonly path: string;
  /** The place in the queue. It is 0 until the owner has chosen one. */
  readonly number: number;
  readonly pid: number;
  readonly host: string;
}

const NAME = /^(\d+)_[0-9a-f]{12}_(\d+)_([\w-]*)$/;
const SMALL = { threads: "1", enable_external_access: "false" };

export function newTicketId(): string {
  return `${randomBytes(6).toString("hex")}_${process.pid}_${hostname()
    .split(".")[0]
    ?.replace(/[^\w-]/g, "")}`;
}

/** In the order of the queue. */
export function listTickets(queue: string): Ticket[] {
  let names: string[] = [];
  try {
    names = readdirSync(queue).sort();
  } catch (error) {
    if (systemCode(error) !== "ENOENT") throw error;
  }
  const tickets = names.flatMap((name) => {
    const [, number, pid, host = ""] = NAME.exec(name) ?? [];
    return number ? [{ name, path: join(queue, name), number: Number(number), pid: Number(pid), host }] : [];
  });
  return tickets.sort((a, b) => a.number - b.number);
}

export function holdTicket(path: string): Promise<Database> {
  return Database.open(path, SMALL);
}

export function folderOf(ticketPath: string): string {
  return `${ticketPath}.files`;
}

/** The folder goes first, so that none is ever left without its ticket. */
export function removeTicket(path: string): void {
  rmSync(folderOf(path), { recursive: true, force: true, maxRetries: 3 });
  rmSync(path, { force: true });
}

/** Removes a dead holder's ticket and files. In doubt, the holder counts as alive. */
export async function clearIfDead(ticket: Ticket): Promise<boolean> {
  // A second open in the holder's own process would succeed, and closing it would drop the lock.
  if (ticket.pid === process.pid && isOpenHere(ticket.path)) return false;
  try {
    (await Database.open(ticket.path, { ...SMALL, access_mode: "READ_ONLY" })).close();
  } catch (error) {
    const isUnfinished = /not a valid DuckDB|Could not read|checksum/i.test(messageOf(error));
    if (!isUnfinished && existsSync(ticket.path)) return false;
  }
  removeTicket(ticket.path);
  return true;
}

/** Asks the system and not a variable, which other threads do not share. Containers reuse process ids. */
function isOpenHere(path: string): boolean {
  const file = statSync(path, { throwIfNoEntry: false, bigint: true });
  if (!file) return false;
  // Windows has no such list, and needs none: its locks belong to a handle and not to a process.
  if (!existsSync("/dev/fd")) return process.platform !== "win32";
  return readdirSync("/dev/fd").some((handle) => {
    try {
      const open = fstatSync(Number(handle), { bigint: true });
      return open.ino === file.ino && open.dev === file.dev;
    } catch {
      return false;
    }
  });
}
