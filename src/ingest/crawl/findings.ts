import { loadRows } from "../../duckdb/bulk.js";
import type { Database } from "../../duckdb/database.js";
import { allEnded } from "../../model/collections.js";
import { LOG_TABLE_NAMES, LOG_TABLES, RawRows } from "../../registry/raw-rows.js";
import type { Completion } from "./continuity.js";
import type { Change } from "../derive/derive.js";
import { type KnownTable, newestKnown } from "./known-tables.js";
import type { Advance } from "./read-log.js";
import type { Redactor } from "../redaction.js";

/** What has been read from logs since the last publish. It lies outside the registry, so that no lock is held meanwhile. */
export class Findings {
  readonly rows: RawRows;
  readonly changes = new Map<number, Change>();
  private readonly completed: { table_id: number; version: number; digest: number; info: string | null }[] = [];

  constructor(folder: string) {
    this.rows = new RawRows(folder);
  }

  /** Call it before the table's cursor moves. */
  add(table: KnownTable, { rows, from }: NonNullable<Advance["stored"]>): void {
    this.rows.absorb(rows);
    this.mark(table, from);
  }

  complete(table: KnownTable, { version, stored, actions, digest, commitInfo }: Completion, redactor: Redactor): void {
    const add = this.rows.actionsOf(table.id, version, false, stored);
    for (const action of actions) add(redactor.action(action));
    this.completed.push({
      table_id: table.id,
      version,
      digest: redactor.digest(digest),
      info: commitInfo && redactor.commitInfo(commitInfo),
    });
    this.mark(table, version);
  }

  /** For a registry that holds no log beyond those that the crawl began with or has published. */
  async save(database: Database): Promise<void> {
    await this.load(database, "_raw");
    for (const commit of this.completed) {
      await database.run(
        "UPDATE _raw.commits SET digest = $digest, commit_info = $info WHERE table_id = $table_id AND version = $version",
        commit,
      );
    }
  }

  async load(database: Database, schema: string): Promise<void> {
    const loads = LOG_TABLE_NAMES.map((table) =>
      loadRows(database, `${schema}.${table}`, LOG_TABLES[table], this.rows[table]),
    );
    await allEnded(loads);
  }

  private mark({ id, cursor }: KnownTable, from: number): void {
    const earlier = this.changes.get(id) ?? { table_id: id, from_version: from, previous_newest: newestKnown(cursor) };
    this.changes.set(id, { ...earlier, from_version: Math.min(from, earlier.from_version) });
  }
}
