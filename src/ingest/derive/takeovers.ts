import { groupBy } from "../../core/collections.js";
import type { Database } from "../../duckdb/database.js";
import type { Arrival } from "../../lineage/catalog.js";

const SHARED = "SELECT location FROM _raw.table_events GROUP BY 1 HAVING min(table_id) <> max(table_id)";

// A table took over its location with its first commit that is newer than all of those who had it before, or else when a
// crawl found it there. Older commits came with it, from a backup or from where it was built.
const TAKEOVERS = `
  WITH stays AS MATERIALIZED (
    FROM (SELECT *, lead(seen_at) OVER (PARTITION BY table_id ORDER BY sequence) AS left_at FROM _raw.table_events)
    WHERE status = 'active' AND location IN (${SHARED})
  ), written AS (
    SELECT s.table_id, sequence, max(committed_at) AS last_at
    FROM stays s JOIN _raw.commits r ON r.table_id = s.table_id AND r.crawled_at <= s.left_at
    JOIN _derived.commits c ON c.table_id = r.table_id AND c.version = r.version GROUP BY ALL
  ), arrivals AS (
    SELECT table_id, location, seen_at, sequence, max(last_at) OVER (
      PARTITION BY location ORDER BY seen_at, left_at ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS others_at,
      lag(table_id) OVER (PARTITION BY location ORDER BY seen_at, left_at) = table_id AS is_back
    FROM stays LEFT JOIN written USING (table_id, sequence))
  SELECT a.table_id, location, sequence, epoch_ms(seen_at) AS seen_at,
    CASE WHEN others_at IS NOT NULL THEN epoch_ms(least(seen_at, min(committed_at))) END AS took_over_at
  FROM arrivals a LEFT JOIN _derived.commits c ON c.table_id = a.table_id AND committed_at > others_at
  WHERE is_back IS NOT true GROUP BY a.table_id, location, sequence, seen_at, others_at ORDER BY sequence`;

/** By table, its arrivals at locations that other tables have had too, in order. */
export async function takeovers(database: Database): Promise<Map<number, (Arrival & { sequence: number })[]>> {
  if ((await database.rows(`${SHARED} LIMIT 1`)).length === 0) return new Map();
  const rows = await database.all<Arrival & { table_id: number; sequence: number }>(TAKEOVERS);
  return groupBy(rows, (row) => row.table_id);
}
