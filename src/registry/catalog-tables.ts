/** Rows in the shape of CatalogTable. */
export const CATALOG_TABLES = `
  SELECT table_id, table_name, location, status, first_version, latest_version,
    epoch_ms(first_commit_at) AS first_commit_at, epoch_ms(gone_at) AS gone_at, epoch_ms(took_over_at) AS took_over_at, arrivals
  FROM _derived.tables`;
