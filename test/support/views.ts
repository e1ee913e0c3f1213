import type { Registry } from "../../src/index.js";

/** Every row of every view that describes the lake, less the columns named. */
export async function viewRows(registry: Registry, without: string[] = []) {
  const views = await registry.sql(
    `SELECT view_name FROM duckdb_views() WHERE NOT internal AND schema_name = 'main' AND view_name NOT IN ('crawl_runs', 'crawl_events', 'storage_calls')`,
  );
  const names = views.rows.map((row) => row["view_name"] as string);
  const dropped = `[${["", ...without].map((name) => `'${name}'`).join(", ")}]`;
  const { rows } = await registry.sql(
    names
      .map(
        (name) =>
          `SELECT '${name} ' || to_json(v) AS row FROM (SELECT COLUMNS(lambda c: c NOT IN ${dropped}) FROM "${name}") v`,
      )
      .join(" UNION ALL "),
  );
  return rows.map((row) => row["row"] as string).sort();
}

/** Columns that depend on when a crawl ran or a file was copied. */
export const CRAWL_TIMES = ["first_seen_at", "gone_at", "created_at", "modified_at"];

/** Columns that depend on where the lake is. */
export const PLACES = ["table_id", "source_table_id", "target_table_id", "lineage_id", "location"];
