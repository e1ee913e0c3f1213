import type { Database } from "../../duckdb/database.js";

export interface CopyPair {
  readonly original: number;
  readonly copy: number;
  /** False where the copy's known log starts after the original's ends. */
  readonly overlaps: boolean;
}

// A copy that lacks the original's newest commit is a backup, or has gone its own way. Of two that agree, the original is
// the one that was crawled or written first. A table that a change request dropped stays dropped.
const PAIRS = `
  WITH twins AS MATERIALIZED (
    SELECT DISTINCT o.table_id AS original, c.table_id AS copy, o.latest_version AS version, o.first_seen_at < c.first_seen_at AS seen_first,
      c.first_version >= o.latest_version AS starts_later
    FROM _derived.tables o JOIN _derived.states s ON s.delta_id = o.delta_id AND s.table_id <> o.table_id
    JOIN _derived.tables c ON c.table_id = s.table_id AND c.status = 'active' AND c.location <> o.location
    WHERE o.status = $status AND o.table_id NOT IN (
      SELECT table_id FROM _decisions.change_requests WHERE change = 'drop-table' AND request_id IN (
        SELECT request_id FROM _decisions.change_events GROUP BY 1 HAVING bool_or(event = 'approved') AND NOT bool_or(event = 'rejected')))
  ), first_reads AS (
    SELECT table_id, min(crawled_at) AS read_at FROM _raw.commits
    WHERE table_id IN (SELECT original FROM twins UNION SELECT copy FROM twins) GROUP BY 1)
  SELECT original, copy, c.digest IS NOT NULL AS "overlaps" FROM twins t
  LEFT JOIN _raw.commits o ON o.table_id = original AND o.version = t.version
  LEFT JOIN _raw.commits c ON c.table_id = copy AND c.version = t.version
  LEFT JOIN first_reads a ON a.table_id = original LEFT JOIN first_reads b ON b.table_id = copy
  WHERE CASE WHEN c.digest IS NULL THEN starts_later AND seen_first
    ELSE o.digest = c.digest AND (a.read_at < b.read_at OR o.modified_at < c.modified_at OR (a.read_at = b.read_at AND o.modified_at = c.modified_at)) END
  ORDER BY t.version DESC, original, copy`;

/** Tables of this status, each with an active table that holds its history to the end. */
export async function findCopies(database: Pick<Database, "rows">, status: "active" | "missing"): Promise<CopyPair[]> {
  const [any] = await database.rows("SELECT 1 FROM _derived.tables WHERE status = $status LIMIT 1", { status });
  return any ? database.rows<CopyPair>(PAIRS, { status }) : [];
}
