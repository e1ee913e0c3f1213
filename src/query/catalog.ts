import { Catalog, type CatalogName, type CatalogTable } from "../lineage/catalog.js";
import type { Reader } from "../registry/read.js";
import { loadSettings } from "../registry/settings.js";

export const CATALOG_TABLES = `
  SELECT table_id, table_name, location, status, first_version, latest_version,
    epoch_ms(first_commit_at) AS first_commit_at, epoch_ms(gone_at) AS gone_at
  FROM _derived.tables`;

/** Every table and name. To find one table, findTable loads far less. */
export async function loadCatalog(reader: Reader): Promise<Catalog> {
  const tables = await reader.all<CatalogTable>(CATALOG_TABLES);
  const names = await reader.all<CatalogName>("SELECT * FROM _derived.names");
  return new Catalog(tables, names, (await loadSettings(reader)).mounts);
}
