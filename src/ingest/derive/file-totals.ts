import { KNOWN_FILE_ACTIONS } from "../../registry/pruned.js";
import { LEAVES_TABLE } from "./file-evidence.js";

/** NULL as soon as one of the values is. */
const wholeSum = (value: string, where: string): string =>
  `CASE WHEN NOT coalesce(bool_or(${value} IS NULL) FILTER (${where}), false)
     THEN try_cast(coalesce(sum(${value}) FILTER (${where}), 0) AS BIGINT) END`;

/**
 * A row for each commit that has file actions, of those that `chosen` joins `f` to.
 * A remove rarely has statistics, so its rows come from the add of the same path.
 */
export const totalsOfActions = (chosen: string): string => `
  WITH touched AS NOT MATERIALIZED (
    SELECT f.*, f.data_change IS NOT false AS is_data
    FROM _raw.file_actions f ${chosen}
    WHERE NOT f.from_checkpoint AND f.action <> 'cdc'
  ), recalled AS (
    SELECT r.table_id, r.version, r.path, max(a.num_records) AS num_records
    FROM touched r
    JOIN ${KNOWN_FILE_ACTIONS} a ON a.table_id = r.table_id AND a.path = r.path AND a.version <= r.version AND a.action = 'add'
    WHERE r.action = 'remove' AND r.is_data AND r.num_records IS NULL
    GROUP BY ALL
  ), totals AS (
    SELECT table_id, version,
      count(*) FILTER (action = 'add') AS files_added,
      count(*) FILTER (action = 'remove') AS files_removed,
      count(*) FILTER (action = 'add' AND is_data) AS data_adds,
      count(*) FILTER (action = 'remove' AND is_data) AS data_removes,
      count(*) FILTER (action = 'add' AND vector_id IS NOT NULL) AS vector_adds,
      bool_or(is_data AND ${LEAVES_TABLE}) AS leaves_table,
      ${wholeSum("size_bytes", "action = 'add'")} AS bytes_added,
      ${wholeSum("live_rows", "action = 'add' AND is_data")} AS rows_in_adds,
      ${wholeSum("live_rows", "action = 'remove' AND is_data")} AS rows_in_removes,
      CASE WHEN min(user_tag) FILTER (action = 'add') = max(user_tag) FILTER (action = 'add')
        THEN min(user_tag) FILTER (action = 'add') END AS user_tag
    FROM (
      SELECT t.*, coalesce(t.num_records, r.num_records)::HUGEINT - coalesce(t.vector_rows, 0) AS live_rows
      FROM touched t LEFT JOIN recalled r USING (table_id, version, path))
    GROUP BY ALL
  )
  FROM totals ANTI JOIN _raw.pruned_commits USING (table_id, version)`;

/** A row for each chosen commit that has file actions, or had them until they were pruned. */
export const fileTotals = (chosen: string): string => `
  (${totalsOfActions(chosen)})
  UNION ALL BY NAME
  SELECT f.* EXCLUDE (records_added, spares_files, file_change) FROM _raw.pruned_commits f ${chosen}`;
