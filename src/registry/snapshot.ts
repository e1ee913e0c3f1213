/** One published file, shared by the questions that ask about it. */
import { statSync } from "node:fs";
import type { Database } from "../duckdb/database.js";

/** What outlasts one question. */
export interface Memory {
  /** Holds for this published file alone. */
  readonly ofFile: Map<symbol, unknown>;
  /** Passes to the registry's next published file, so its entries must be checked against that. */
  readonly ofRegistry: Map<symbol, unknown>;
  /** Runs work that no question waits for. False if it failed, or the file had been let go. */
  inBackground(work: (reader: Reader) => Promise<void>): Promise<boolean>;
}

/** What a question may do with the registry. */
export interface Reader extends Pick<Database, "rows" | "all" | "select"> {
  readonly memory?: Memory;
}

// An open file keeps people from opening it for writing, and on Windows a crawl from replacing it.
const OPEN_WHILE_IDLE_MS = process.platform === "win32" ? 0 : 250;
const REMEMBERED_WHILE_IDLE_MS = 600_000;
const REGISTRIES_REMEMBERED = 4;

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
  private users = 0;
  /** Whether to stay open for the next question. */
  private isExpecting = false;
  private timer: NodeJS.Timeout | undefined;
  private readonly memory: Memory;

  private constructor(
    private readonly registry: string,
    readonly path: string,
    readonly identity: string | null,
    ofRegistry = new Map<symbol, unknown>(),
  ) {
    this.memory = { ofFile: new Map(), ofRegistry, inBackground: (work) => this.inBackground(work) };
  }

  static last(registry: string): Snapshot | undefined {
    return newest.get(registry);
  }

  static of(registry: string, path: string): Snapshot {
    const [last, identity] = [newest.get(registry), identityOf(path)];
    if (last?.path === path && last.identity === identity) return last;
    const snapshot = new Snapshot(registry, path, identity, last?.memory.ofRegistry);
    last?.forget();
    newest.set(registry, snapshot);
    for (const old of [...newest.values()].slice(0, -REGISTRIES_REMEMBERED)) old.forget();
    return snapshot;
  }

  get isOpen(): boolean {
    return this.database !== null;
  }

  /** Null where `open` finds that the file cannot be read in place. */
  async read<Result>(
    open: () => Promise<Database | null>,
    work: (reader: Reader) => Promise<Result>,
  ): Promise<{ result: Result } | null> {
    clearTimeout(this.timer);
    this.questions++;
    this.users++;
    try {
      const database = await (this.opened ??= this.openChecked(open));
      if (!database) return null;
      return { result: await work(this.isSure ? this.readerOf(database) : database) };
    } finally {
      this.questions--;
      this.isExpecting = this.isOpen && newest.get(this.registry) === this;
      if (this.questions === 0) this.after(OPEN_WHILE_IDLE_MS, () => this.rest());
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

  private readerOf(database: Database): Reader {
    return {
      rows: (sql, parameters) => database.rows(sql, parameters),
      all: (sql, parameters) => database.all(sql, parameters),
      select: (sql) => database.select(sql),
      memory: this.memory,
    };
  }

  private async inBackground(work: (reader: Reader) => Promise<void>): Promise<boolean> {
    // A process with nothing else to do ends here.
    await new Promise((resolve) => setTimeout(resolve).unref());
    if (!this.database || !this.isSure || (!this.isExpecting && this.questions === 0)) return false;
    this.users++;
    try {
      await work(this.readerOf(this.database));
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
    [this.opened, this.database] = [null, null];
  }
}
