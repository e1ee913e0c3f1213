/** The short way for a crawl that brought only plain new commits, which change no name. */
import type { LineageSettings } from "../../core/settings.js";
import type { Database } from "../../duckdb/database.js";
import type { CatalogName, CatalogTable } from "../../lineage/catalog.js";
import { CATALOG_TABLES } from "../../registry/catalog-tables.js";
import { type DerivedTables, describeTables, PREVIOUS, type Previous, reshapedSince } from "./derive-tables.js";

const MOVING = ["latest_version", "delta_id", "description", "last_commit_at"];

const CHOOSE = `
  CREATE TABLE _scratch.advanced AS FROM _derived.tables LIMIT 0;
  CREATE TABLE _scratch.chosen AS
  SELECT table_id FROM _scratch.changes
  UNION SELECT table_id FROM _derived.tables WHERE unread_version IS NOT NULL
  UNION SELECT table_id FROM _raw.cursors WHERE unread_version IS NOT NULL
  UNION SELECT table_id FROM _raw.read_problems WHERE severity = 'error' AND version IS NOT NULL;
  FROM (${PREVIOUS}) SEMI JOIN _scratch.chosen USING (table_id)`;

/** Updates the changed tables' rows alone. It does nothing, and gives false, where one has changed in some other way. */
export async function advanceTables(database: Database, settings: LineageSettings): Promise<boolean> {
  const stored = await database.rows<Previous>(CHOOSE);
  if (stored.length === 0) return true;
  const previous = new Map(stored.map((row) => [row.table_id, row]));
  const rows = await describeTables(database, settings, "WHERE table_id IN (FROM _scratch.chosen)");
  if (rows.some((row) => reshapedSince(row, previous.get(row.table_id)) !== null)) return false;
  await database.insert("_scratch.main", "advanced", rows);
  await database.run(`UPDATE _derived.tables t SET ${MOVING.map((column) => `${column} = a.${column}`).join(", ")}
    FROM _scratch.advanced a WHERE a.table_id = t.table_id`);
  return true;
}

export async function storedTables(database: Database, names: readonly CatalogName[]): Promise<DerivedTables> {
  const tables = await database.all<CatalogTable>(CATALOG_TABLES);
  return { tables, names: names.filter(({ kind }) => kind !== "learned"), reshaped: new Map() };
}
