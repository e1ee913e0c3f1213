/** The short way for a crawl that brought only plain new commits, which change no name. */
import type { Database } from "../../duckdb/database.js";
import type { CatalogName, CatalogTable } from "../../lineage/catalog.js";
import type { LineageSettings } from "../../model/settings.js";
import { CATALOG_TABLES } from "../../registry/catalog-tables.js";
import { type DerivedTables, describeTables } from "./derive-tables.js";

const MOVING = ["latest_version", "description", "first_commit_at", "last_commit_at"];

const CHOOSE = `
  CREATE TABLE _scratch.advanced AS FROM _derived.tables LIMIT 0;
  CREATE TABLE _scratch.chosen AS
  SELECT table_id FROM _scratch.changes
  UNION SELECT table_id FROM _derived.tables WHERE unread_version IS NOT NULL
  UNION SELECT table_id FROM _raw.cursors WHERE unread_version IS NOT NULL
  UNION SELECT table_id FROM _raw.read_problems WHERE severity = 'error' AND version IS NOT NULL;
  SELECT table_id, fingerprint FROM _derived.tables SEMI JOIN _scratch.chosen USING (table_id)`;

/** Updates the changed tables' rows alone. It does nothing, and gives false, where one has changed in some other way. */
export async function advanceTables(database: Database, settings: LineageSettings): Promise<boolean> {
  const stored = await database.rows<{ table_id: number; fingerprint: number }>(CHOOSE);
  if (stored.length === 0) return true;
  const fingerprints = new Map(stored.map((row) => [row.table_id, row.fingerprint]));
  const rows = await describeTables(database, settings, "WHERE table_id IN (FROM _scratch.chosen)");
  if (rows.some((row) => fingerprints.get(row.table_id) !== row.fingerprint)) return false;
  await database.insert("_scratch.main", "advanced", rows);
  await database.run(`UPDATE _derived.tables t SET ${MOVING.map((column) => `${column} = a.${column}`).join(", ")}
    FROM _scratch.advanced a WHERE a.table_id = t.table_id`);
  return true;
}

export async function storedTables(database: Database, names: readonly CatalogName[]): Promise<DerivedTables> {
  const tables = await database.all<CatalogTable>(CATALOG_TABLES);
  return { tables, names: names.filter(({ kind }) => kind !== "learned"), reshaped: new Set() };
}
