import type { WatchOptions } from "./types.js";

const BUSY_SECONDS = 1;
const LEAST_IDLE_SECONDS = 5;
/** Idle tables share this many listings a second, which bounds what a watch costs. */
const IDLE_POLLS_A_SECOND = 20;
/** A table is polled ten times in the time since its last commit. */
const POLLS_PER_SILENCE = 10;
/** Keeps a pass short, so that a busy table never waits behind thousands of idle ones. */
const MOST_AT_ONCE = 500;

/** When to look at each table next. Times are milliseconds. */
export class PollSchedule<Table extends { readonly writtenAt: number }> {
  private polledAt = new Map<Table, number>();

  constructor(private readonly options: Pick<WatchOptions, "watchInterval" | "idleInterval">) {}

  /** Replaces the set of tables. New ones count as polled at `time`. */
  track(tables: readonly Table[], time: number): void {
    this.polledAt = new Map(tables.map((table) => [table, this.polledAt.get(table) ?? time]));
  }

  polled(tables: Iterable<Table>, time: number): void {
    for (const table of tables) this.polledAt.set(table, time);
  }

  idleInterval(): number {
    const seconds = this.options.idleInterval ?? Math.max(LEAST_IDLE_SECONDS, this.polledAt.size / IDLE_POLLS_A_SECOND);
    return Math.max(seconds * 1000, this.busyInterval());
  }

  /** Those most overdue for their interval first. It takes those that are nearly due too, to save passes. */
  due(now: number): Table[] {
    return [...this.polledAt]
      .map(([table, at]) => ({ table, waited: (now - at) / this.intervalOf(table, at) }))
      .filter(({ waited }) => waited >= 0.9)
      .sort((a, b) => b.waited - a.waited)
      .slice(0, MOST_AT_ONCE)
      .map(({ table }) => table);
  }

  nextDue(): number {
    let next = Number.POSITIVE_INFINITY;
    for (const [table, at] of this.polledAt) next = Math.min(next, at + this.intervalOf(table, at));
    return next;
  }

  oldestPoll(): number {
    let oldest = Number.POSITIVE_INFINITY;
    for (const at of this.polledAt.values()) oldest = Math.min(oldest, at);
    return oldest;
  }

  private busyInterval(): number {
    return (this.options.watchInterval ?? BUSY_SECONDS) * 1000;
  }

  private intervalOf({ writtenAt }: Table, polledAt: number): number {
    return Math.min(this.idleInterval(), Math.max(this.busyInterval(), (polledAt - writtenAt) / POLLS_PER_SILENCE));
  }
}
