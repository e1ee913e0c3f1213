/** One published file, shared by the questions that ask about it. */
import { statSync } from "node:fs";
import type { Database } from "../duckdb/database.js";
import { type Asker, type Memory, type Reader, readerOn } from "./reader.js";

// An open file keeps people from opening it for writing, and on Windows a crawl from replacing it.
const OPEN_WHILE_IDLE_MS = process.platform === "win32" ? 0 : 250;
const REMEMBERED_WHILE_IDLE_MS = 600_000;
const REGISTRIES_REMEMBERED = 4;
const BUSY_AFTER_QUESTIONS = 100;
const BUSY_PATIENCE = 8;
const LONGEST_HANDOVER_MS = 4000;

/** Changes when the file is replaced or written. Null where there is no such file. */
export function identityOf(path: string): string | null {
  try {
    const { dev, ino, size, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
    return `${dev}/${ino}/${size}/${mtimeNs}/${ctimeNs}`;
  } catch {
    return null;
  }
}

const newest = new Map<string, Snapshot>();

export class Snapshot {
  private opened: Promise<Database | null> | null = null;
  private database: Database | null = null;
  private questions = 0;
  private questionsInARow = 0;
  private successor: Snapshot | null = null;
  private users = 0;
  /** Whether to stay open for the next question. */
  private isExpecting = false;
  private timer: NodeJS.Timeout | undefined;
  private readonly memory: Memory;

  private constructor(
    private readonly registry: string,
    readonly path: string,
    readonly identity: string | null,
    { ofRegistry, warmers }: Pick<Memory, "ofRegistry" | "warmers"> = { ofRegistry: new Map(), warmers: new Set() },
  ) {
    this.memory = { ofFile: new Map(), ofRegistry, warmers, inBackground: (work) => this.inBackground(work) };
  }

  static last(registry: string): Snapshot | undefined {
    return newest.get(registry);
  }

  static of(registry: string, path: string): Snapshot {
    const [last, identity] = [newest.get(registry), identityOf(path)];
    if (last?.path === path && last.identity === identity) return last;
    const ready = last?.successor;
    const isReady = ready?.path === path && ready.identity === identity && ready.isSure;
    return Snapshot.promote(isReady ? ready : new Snapshot(registry, path, identity, last?.memory));
  }

  private static promote(snapshot: Snapshot): Snapshot {
    newest.get(snapshot.registry)?.forget();
    newest.set(snapshot.registry, snapshot);
    for (const old of [...newest.values()].slice(0, -REGISTRIES_REMEMBERED)) old.forget();
    return snapshot;
  }

  /** A server's questions have come without a break for a while, and more are likely. */
  get isBusy(): boolean {
    return this.isOpen && this.questionsInARow >= BUSY_AFTER_QUESTIONS;
  }

  get hasSuccessor(): boolean {
    return this.successor !== null;
  }

  /** Reads into memory from the next published file what was kept of this one, and only then lets it take over. */
  async handOver(path: string, open: () => Promise<Database | null>): Promise<void> {
    const next = new Snapshot(this.registry, path, identityOf(path), this.memory);
    this.successor = next;
    const takeOver = (): void => {
      if (newest.get(this.registry) !== this) return;
      next.questionsInARow = this.questionsInARow;
      Snapshot.promote(next.isSure ? next : new Snapshot(this.registry, path, identityOf(path), this.memory));
    };
    const limit = setTimeout(takeOver, LONGEST_HANDOVER_MS).unref();
    const isWanted = (): boolean => newest.get(this.registry) === this;
    try {
      await next.read(open, {}, async (reader) => {
        for (const warm of this.memory.warmers) while (next.isSure && isWanted() && !(await warm(reader)));
        takeOver();
      });
    } catch {
      // The next question meets the same failure, and reports it.
    } finally {
      clearTimeout(limit);
      takeOver();
    }
  }

  get isOpen(): boolean {
    return this.database !== null;
  }

  /** Null where `open` finds that the file cannot be read in place. */
  async read<Result>(
    open: () => Promise<Database | null>,
    asker: Asker,
    work: (reader: Reader) => Promise<Result>,
  ): Promise<{ result: Result } | null> {
    clearTimeout(this.timer);
    this.questions++;
    if (asker.isRemote) this.questionsInARow++;
    this.users++;
    try {
      const database = await (this.opened ??= this.openChecked(open));
      if (!database) return null;
      return { result: await work(readerOn(database, asker, this.isSure ? this.memory : undefined)) };
    } finally {
      this.questions--;
      this.isExpecting = this.isOpen && newest.get(this.registry) === this;
      if (this.questions === 0) this.after(OPEN_WHILE_IDLE_MS * (this.isBusy ? BUSY_PATIENCE : 1), () => this.rest());
      this.release();
    }
  }

  /** False once a crawl has published between the look at the file and its opening. */
  private isSure = true;

  private async openChecked(open: () => Promise<Database | null>): Promise<Database | null> {
    this.database = await open();
    if (identityOf(this.path) !== this.identity) {
      this.isSure = false;
      this.forget();
    }
    return this.database;
  }

  private async inBackground(work: (reader: Reader) => Promise<void>): Promise<boolean> {
    // A process with nothing else to do ends here.
    await new Promise((resolve) => setTimeout(resolve).unref());
    if (!this.database || !this.isSure || (!this.isExpecting && this.questions === 0)) return false;
    this.users++;
    try {
      await work(readerOn(this.database, {}, this.memory));
      return true;
    } catch {
      // A question that needs the same rows meets the same failure, and reports it.
      return false;
    } finally {
      this.release();
    }
  }

  private after(delay: number, action: () => void): void {
    clearTimeout(this.timer);
    if (newest.get(this.registry) !== this) return;
    if (delay === 0) action();
    else this.timer = setTimeout(action, delay).unref();
  }

  private rest(): void {
    this.isExpecting = false;
    this.closeIfUnused();
    this.after(REMEMBERED_WHILE_IDLE_MS, () => this.forget());
  }

  private forget(): void {
    if (newest.get(this.registry) === this) newest.delete(this.registry);
    clearTimeout(this.timer);
    this.isExpecting = false;
    this.closeIfUnused();
  }

  private release(): void {
    this.users--;
    this.closeIfUnused();
  }

  private closeIfUnused(): void {
    if (this.users > 0 || this.isExpecting) return;
    this.database?.close();
    [this.opened, this.database, this.questionsInARow] = [null, null, 0];
  }
}
