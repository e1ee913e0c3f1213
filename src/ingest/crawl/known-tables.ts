import { contentId } from "../../core/content-id.js";
import type { Range } from "../../core/ranges.js";
import type { Database } from "../../duckdb/database.js";

export type Status = "active" | "replaced" | "missing";

export interface Cursor {
  readonly commits: readonly Range[];
  readonly checkpoints: readonly number[];
  /** The newest known log file. While it is listed with this tag, the table is still the same. */
  readonly anchor: { readonly name: string; readonly tag: string } | null;
  /** The next listing may leave out the versions below this. */
  readonly listFrom: number;
  /** The oldest version that the log in storage can still give, and so the oldest that a RESTORE can reach. */
  readonly restorableFrom: number | null;
  /** Later versions that it cannot give, because a commit was deleted. */
  readonly unrestorable: readonly Range[];
  /** The newest version in storage, where the reading has not got that far yet. */
  readonly unread: number | null;
  /** Of the log's folder, when a listing left nothing to read or report. */
  readonly folderTag: string | null;
}

export const NO_CURSOR: Cursor = {
  commits: [],
  checkpoints: [],
  anchor: null,
  listFrom: 0,
  restorableFrom: null,
  unrestorable: [],
  unread: null,
  folderTag: null,
};

export interface TableEvent {
  readonly table_id: number;
  readonly sequence: number;
  readonly location: string;
  readonly status: Status;
  readonly seen_at: number;
}

/** What has changed since the last publish. */
export interface TableChanges {
  readonly events: readonly TableEvent[];
  readonly cursors: readonly Pick<KnownTable, "id" | "cursor" | "unsearched">[];
}

export interface KnownTable {
  readonly id: number;
  /** When it last took a commit. */
  writtenAt: number;
  /** Published before the crawl had read all that it found, which may have been tables and streams inside this one. */
  unsearched: boolean;
  location: string;
  status: Status;
  events: number;
  cursor: Cursor;
}

/** A row of _raw.former_ids. */
interface Join {
  readonly former_id: number;
  readonly table_id: number;
  readonly location: string;
}

interface StoredTable {
  table_id: number;
  location: string;
  status: Status;
  events: number;
  commits: Range[] | null;
  checkpoints: number[] | null;
  anchor_name: string | null;
  anchor_tag: string | null;
  list_from: number | null;
  restorable_from: number | null;
  unread_version: number | null;
  folder_tag: string | null;
  unsearched: boolean | null;
  written_at: number | null;
  unrestorable: Range[] | null;
}

const STORED_TABLES = `
  SELECT e.*, c.commits::JSON AS commits, c.checkpoints::JSON AS checkpoints, c.anchor_name, c.anchor_tag, c.list_from,
    c.restorable_from, c.unread_version, c.folder_tag, c.unsearched, epoch_ms(t.last_commit_at) AS written_at, c.unrestorable::JSON AS unrestorable
  FROM (
    SELECT table_id, arg_max(location, sequence) AS location, arg_max(status, sequence) AS status, count(*) AS events
    FROM _raw.table_events GROUP BY table_id) e
  LEFT JOIN _raw.cursors c USING (table_id)
  LEFT JOIN _derived.tables t USING (table_id)
  ORDER BY table_id`;

export function newestKnown({ commits, checkpoints }: Cursor): number {
  return Math.max(commits.at(-1)?.[1] ?? -1, checkpoints.at(-1) ?? -1);
}

/** The tables in the registry, as one crawl changes them. */
export class KnownTables {
  /** How many tables this crawl has found elsewhere, and no longer there. */
  moved = 0;
  gone = 0;
  created = 0;
  private events: TableEvent[] = [];
  private readonly advanced = new Set<KnownTable>();
  private readonly byId: Map<number, KnownTable>;
  private readonly joins: Map<number, Join>;

  constructor(tables: readonly KnownTable[] = [], joins: readonly Join[] = []) {
    this.byId = new Map(tables.map((table) => [table.id, table]));
    this.joins = new Map(joins.map((join) => [join.former_id, join]));
  }

  static async load(database: Pick<Database, "all">): Promise<KnownTables> {
    const tables = (await database.all<StoredTable>(STORED_TABLES)).map(
      (row): KnownTable => ({
        id: row.table_id,
        writtenAt: row.written_at ?? 0,
        unsearched: row.unsearched ?? false,
        location: row.location,
        status: row.status,
        events: row.events,
        cursor: {
          commits: row.commits ?? [],
          checkpoints: row.checkpoints ?? [],
          anchor: row.anchor_name === null ? null : { name: row.anchor_name, tag: row.anchor_tag ?? "" },
          listFrom: row.list_from ?? 0,
          restorableFrom: row.restorable_from,
          unrestorable: row.unrestorable ?? [],
          unread: row.unread_version,
          folderTag: row.folder_tag,
        },
      }),
    );
    return new KnownTables(tables, await database.all<Join>("FROM _raw.former_ids"));
  }

  all(): KnownTable[] {
    return [...this.byId.values()];
  }

  get(id: number): KnownTable | undefined {
    return this.byId.get(id);
  }

  /** The tables that took in a copy, by the location where their original was. */
  originals(): Map<string, KnownTable | undefined> {
    return new Map([...this.joins.values()].map(({ location, table_id }) => [location, this.byId.get(table_id)]));
  }

  /** An original is back, so its copy has its own id again. */
  split(table: KnownTable, location: string): void {
    for (const [id, join] of this.joins)
      if (join.table_id === table.id && join.location === location) this.joins.delete(id);
    this.record(table, location, "active");
  }

  /** The id of the next table at `location`. It owes nothing to the order of a crawl, or to what could be read. */
  nextId(location: string): number {
    let incarnation = 0;
    const isTaken = (id: number): boolean => this.byId.has(id) || this.joins.has(id);
    while (isTaken(contentId(location, incarnation))) incarnation++;
    return contentId(location, incarnation);
  }

  create(location: string): KnownTable {
    this.created++;
    const table: KnownTable = {
      id: this.nextId(location),
      location,
      status: "active",
      events: 0,
      cursor: NO_CURSOR,
      writtenAt: 0,
      unsearched: false,
    };
    this.byId.set(table.id, table);
    this.advanced.add(table);
    this.record(table, location, "active");
    return table;
  }

  record(table: KnownTable, location: string, status: Status): void {
    if (location !== table.location) this.moved++;
    else if (table.status === "active" && status !== "active") this.gone++;
    table.location = location;
    table.status = status;
    this.events.push({ table_id: table.id, sequence: table.events++, location, status, seen_at: Date.now() });
  }

  advance(table: KnownTable, cursor: Cursor): void {
    // A new tag alone is not worth a publish. A stale one only costs a listing.
    if (JSON.stringify({ ...cursor, folderTag: table.cursor.folderTag }) === JSON.stringify(table.cursor)) return;
    table.cursor = cursor;
    this.advanced.add(table);
  }

  markSearched(table: KnownTable): void {
    if (table.unsearched) this.advanced.add(table);
    table.unsearched = false;
  }

  hasChanges(): boolean {
    return this.events.length > 0 || this.advanced.size > 0;
  }

  takeChanges(midway: boolean): TableChanges {
    for (const table of midway ? this.advanced : []) table.unsearched = true;
    const cursors = [...this.advanced].map(({ id, cursor, unsearched }) => ({ id, cursor, unsearched }));
    const changes = { events: this.events, cursors };
    this.events = [];
    this.advanced.clear();
    return changes;
  }
}

const FORGET_SPLIT_JOINS = `
  DELETE FROM _raw.former_ids f WHERE location = (
    SELECT arg_max(location, sequence) FROM _raw.table_events e WHERE e.table_id = f.table_id)`;

export async function saveTables(database: Database, { events, cursors }: TableChanges): Promise<void> {
  if (events.length > 0) {
    await database.insert("_raw", "table_events", events);
    await database.run(FORGET_SPLIT_JOINS);
  }
  if (cursors.length === 0) return;
  await database.run("DELETE FROM _raw.cursors WHERE table_id IN (SELECT unnest($ids::JSON::BIGINT[]))", {
    ids: cursors.map(({ id }) => id),
  });
  await database.insert(
    "_raw",
    "cursors",
    cursors.map(({ id, cursor, unsearched }) => ({
      table_id: id,
      commits: JSON.stringify(cursor.commits),
      checkpoints: JSON.stringify(cursor.checkpoints),
      anchor_name: cursor.anchor?.name,
      anchor_tag: cursor.anchor?.tag,
      list_from: cursor.listFrom,
      restorable_from: cursor.restorableFrom,
      unrestorable: JSON.stringify(cursor.unrestorable),
      unread_version: cursor.unread,
      folder_tag: cursor.folderTag,
      unsearched,
    })),
  );
}
