import type { Database } from "../duckdb/database.js";
import { contentId } from "../model/content-id.js";
import type { Range } from "../model/ranges.js";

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
}

export interface KnownTable {
  readonly id: number;
  /** Every metaData.id that it had before this crawl. */
  readonly deltaIds: readonly string[];
  location: string;
  status: Status;
  events: number;
  cursor: Cursor;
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
  delta_ids: string[] | null;
}

const STORED_TABLES = `
  SELECT e.*, c.commits::JSON AS commits, c.checkpoints::JSON AS checkpoints, c.anchor_name, c.anchor_tag, c.list_from,
    c.restorable_from,
    s.delta_ids
  FROM (
    SELECT table_id, arg_max(location, sequence) AS location, arg_max(status, sequence) AS status, count(*) AS events
    FROM _raw.table_events GROUP BY table_id) e
  LEFT JOIN _raw.cursors c USING (table_id)
  LEFT JOIN (
    SELECT table_id, list(DISTINCT delta_id) AS delta_ids FROM _derived.states WHERE delta_id IS NOT NULL GROUP BY table_id
  ) s USING (table_id)
  ORDER BY table_id`;

export function newestKnown({ commits, checkpoints }: Cursor): number {
  return Math.max(commits.at(-1)?.[1] ?? -1, checkpoints.at(-1) ?? -1);
}

/** The tables in the registry, as one crawl changes them. */
export class KnownTables {
  /** How many tables this crawl has found elsewhere, and no longer there. */
  moved = 0;
  gone = 0;
  private readonly events: object[] = [];
  private readonly advanced = new Set<KnownTable>();
  private readonly byId: Map<number, KnownTable>;

  private constructor(
    tables: readonly KnownTable[],
    private readonly now: number,
  ) {
    this.byId = new Map(tables.map((table) => [table.id, table]));
  }

  static async load(database: Database, now: number): Promise<KnownTables> {
    const tables = (await database.all<StoredTable>(STORED_TABLES)).map(
      (row): KnownTable => ({
        id: row.table_id,
        deltaIds: row.delta_ids ?? [],
        location: row.location,
        status: row.status,
        events: row.events,
        cursor: {
          commits: row.commits ?? [],
          checkpoints: row.checkpoints ?? [],
          anchor: row.anchor_name === null ? null : { name: row.anchor_name, tag: row.anchor_tag ?? "" },
          listFrom: row.list_from ?? 0,
          restorableFrom: row.restorable_from,
        },
      }),
    );
    return new KnownTables(tables, now);
  }

  all(): KnownTable[] {
    return [...this.byId.values()];
  }

  /** The id of the next table at `location`. It owes nothing to the order of a crawl, or to what could be read. */
  nextId(location: string): number {
    let incarnation = 0;
    while (this.byId.has(contentId(location, incarnation))) incarnation++;
    return contentId(location, incarnation);
  }

  create(location: string): KnownTable {
    const cursor = { commits: [], checkpoints: [], anchor: null, listFrom: 0, restorableFrom: null };
    const table: KnownTable = {
      id: this.nextId(location),
      deltaIds: [],
      location,
      status: "active",
      events: 0,
      cursor,
    };
    this.byId.set(table.id, table);
    this.record(table, location, "active");
    return table;
  }

  record(table: KnownTable, location: string, status: Status): void {
    if (location !== table.location) this.moved++;
    else if (table.status === "active" && status !== "active") this.gone++;
    table.location = location;
    table.status = status;
    this.events.push({ table_id: table.id, sequence: table.events++, location, status, seen_at: this.now });
  }

  advance(table: KnownTable, cursor: Cursor): void {
    if (JSON.stringify(cursor) === JSON.stringify(table.cursor)) return;
    table.cursor = cursor;
    this.advanced.add(table);
  }

  async save(database: Database): Promise<void> {
    const tables = [...this.advanced];
    await database.insert("_raw", "table_events", this.events);
    await database.run("DELETE FROM _raw.cursors WHERE table_id IN (SELECT unnest($ids::JSON::BIGINT[]))", {
      ids: tables.map((table) => table.id),
    });
    await database.insert(
      "_raw",
      "cursors",
      tables.map(({ id, cursor }) => ({
        table_id: id,
        commits: JSON.stringify(cursor.commits),
        checkpoints: JSON.stringify(cursor.checkpoints),
        anchor_name: cursor.anchor?.name,
        anchor_tag: cursor.anchor?.tag,
        list_from: cursor.listFrom,
        restorable_from: cursor.restorableFrom,
      })),
    );
  }
}
