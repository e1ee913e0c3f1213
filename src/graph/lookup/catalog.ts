import { Catalog, type CatalogName, type CatalogTable } from "../../lineage/catalog.js";
import { CATALOG_TABLES } from "../../registry/catalog-tables.js";
import { loadSettings } from "../../registry/settings.js";
import type { Reader } from "../../registry/snapshots/read.js";

/** Every table and name. To find one table, findTable loads far less. */
export async function loadCatalog(reader: Reader): Promise<Catalog> {
  const tables = await reader.all<CatalogTable>(CATALOG_TABLES);
  const names = await reader.all<CatalogName>("SELECT * FROM _derived.names");
  return new Catalog(tables, names, (await loadSettings(reader)).mounts);
}
