import type { Database } from "../../duckdb/database.js";
import type { RowBuffer } from "../../duckdb/row-buffer.js";
import type { RebuildSummary } from "../../model/crawl.js";
import { loadSettings } from "../../registry/settings.js";
import { advanceTables } from "./advance-tables.js";
import { deriveCommits } from "./derive-commits.js";
import { deriveLineage } from "./derive-lineage.js";
import { deriveLinks } from "./derive-links.js";
import { deriveStates } from "./derive-states.js";
import { deriveTables } from "./derive-tables.js";
import { deriveFacts } from "./derive-facts.js";

/** Raise this when a release derives other rows from the same facts. The next write then rebuilds. */
const DERIVATION = 1;

/** A table whose raw facts grew, from `from_version` on. */
export interface Change {
  readonly table_id: number;
  readonly from_version: number;
  readonly previous_newest: number;
}

/** A streaming query whose offsets grew, from `from_batch` on. */
export interface StreamChange {
  readonly query_id: string;
  readonly from_batch: number;
}

/** What a crawl knows that saves work. */
export interface Crawled {
  /** Rows of _derived.commits that it worked out as it read. */
  readonly ready: RowBuffer;
  /** No table came, moved or went. */
  readonly sameTables: boolean;
}

/**
 * Brings the derived tables up to date. It reads only raw facts and decisions, and a rebuild is the same
 * code with every table changed, so the two cannot drift apart.
 */
export async function derive(
  database: Database,
  changes: readonly Change[],
  streams: readonly StreamChange[] = [],
  crawled?: Crawled,
): Promise<void> {
  await database.run(`ATTACH ':memory:' AS _scratch;
    CREATE TABLE _scratch.changes (table_id BIGINT, from_version BIGINT, previous_newest BIGINT);
    CREATE TABLE _scratch.streams (query_id VARCHAR, from_batch BIGINT)`);
  await database.insert("_scratch.main", "streams", streams);
  await database.insert("_scratch.main", "changes", changes);
  // Every table whose commits, stamps or incoming edges were written again.
  await database.run("CREATE TABLE _scratch.touched AS SELECT table_id FROM _scratch.changes");
  if (changes.length > 0) {
    await deriveStates(database);
    await deriveCommits(database, crawled?.ready);
  }
  const settings = await loadSettings(database);
  const imports = await deriveFacts(database);
  const isPlain = crawled?.sameTables && !imports.changed && (await advanceTables(database, settings));
  await deriveLineage(
    database,
    isPlain ? null : await deriveTables(database, settings, imports.any),
    settings,
    imports,
  );
  await deriveLinks(database);
  await database.run("DETACH _scratch");
}

export async function rebuild(database: Database): Promise<Omit<RebuildSummary, "seconds">> {
  const derived = await database.rows<{ table_name: string }>(
    "SELECT table_name FROM duckdb_tables() WHERE schema_name = '_derived'",
  );
  for (const { table_name } of derived) await database.run(`TRUNCATE _derived.${table_name}`);
  const changes = await database.all<Change>(
    "SELECT DISTINCT table_id, 0 AS from_version, -1 AS previous_newest FROM _raw.table_events",
  );
  await derive(database, changes);
  await database.run(`UPDATE _raw.registry SET derivation = ${DERIVATION}`);
  const [row] = await database.rows<{ commits: number }>("SELECT count(*) AS commits FROM _derived.commits");
  return { tables: changes.length, commits: row?.commits ?? 0, edges: await countEdges(database) };
}

/** Rebuilds a registry that another release derived. */
export async function refresh(database: Database): Promise<void> {
  const [row] = await database.rows<{ derivation: number; empty: boolean }>(
    "SELECT derivation, NOT EXISTS (FROM _raw.table_events) AND NOT EXISTS (FROM _raw.documents) AS empty FROM _raw.registry",
  );
  if (row?.derivation === DERIVATION) return;
  if (row?.empty) await database.run(`UPDATE _raw.registry SET derivation = ${DERIVATION}`);
  else await rebuild(database);
}

export async function countEdges(database: Database): Promise<number> {
  const [row] = await database.rows<{ edges: number }>(
    "SELECT count(*) AS edges FROM _derived.edges WHERE NOT within_table",
  );
  return row?.edges ?? 0;
}
