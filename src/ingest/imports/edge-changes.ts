/** Which edges an import adds, changes and removes. */
import type { Database } from "../../duckdb/database.js";
import type { EdgeChange, ImportSummary } from "../../sources/types.js";

const CHANGES_KEPT = 100_000;
const ENDS = "source_table_id, source_name, target_table_id, target_name, target_version, run";
const TRAITS = "source_version, earliest_possible_version, changes_from_version, evidence, certainty, mapping_id";

const EDGES = `
  SELECT source_table_id, source_name, target_table_id, NULL AS target_name, target_version, NULL AS run, ${TRAITS}
  FROM _derived.edges WHERE NOT within_table
  UNION ALL
  SELECT DISTINCT source_table_id, source_name, target_table_id, target_name, target_version,
    CASE WHEN is_run THEN concat(run_id, '/', epoch_ms(seen_at)) END, ${TRAITS}
  FROM _derived.object_edges`;

// Only the targets whose edges differ in sum are compared edge by edge. Two reads of one source by one write differ in `nth`.
const sums = (edges: string): string =>
  `(SELECT target_table_id, sum(hash(concat_ws('/', ${ENDS}, ${TRAITS}))) AS digest FROM ${edges} GROUP BY 1)`;
const FIND_TARGETS = `
  CREATE TABLE _import.targets AS
  SELECT coalesce(target_table_id, -1) FROM (${sums(`(${EDGES})`)} UNION ALL ${sums("_import.before")}) GROUP BY target_table_id, digest HAVING count(*) = 1`;
const numbered = (edges: string): string => `(
  SELECT *, row_number() OVER (PARTITION BY ${ENDS} ORDER BY ${TRAITS}) AS nth FROM ${edges}
  WHERE coalesce(target_table_id, -1) IN (FROM _import.targets))`;

const same = (columns: string): string =>
  columns
    .split(", ")
    .map((name) => `a.${name} IS NOT DISTINCT FROM b.${name}`)
    .join(" AND ");
const either = (name: string): string => `CASE WHEN a.nth IS NULL THEN b.${name} ELSE a.${name} END`;

const COMPARE = `
  CREATE TABLE _import.changes AS
  WITH sizes AS (SELECT mapping_id, count(*) AS columns FROM _derived.mappings GROUP BY 1)
  SELECT CASE WHEN b.nth IS NULL THEN 'add' WHEN a.nth IS NULL THEN 'remove' ELSE 'change' END AS change,
    coalesce(s.table_name, ${either("source_name")}) AS source_table, ${either("source_version")} AS source_version,
    coalesce(t.table_name, ${either("target_name")}) AS target_table, ${either("target_version")} AS target_version,
    ${either("evidence")} AS evidence, ${either("certainty")} AS certainty,
    CASE WHEN a.mapping_id IS NOT NULL THEN coalesce(m.columns, 0) END AS columns,
    CASE WHEN a.nth IS NOT NULL AND b.nth IS NOT NULL THEN concat_ws(', ', 'v' || b.source_version, b.evidence, b.certainty,
      CASE WHEN b.mapping_id IS NOT DISTINCT FROM a.mapping_id THEN NULL WHEN b.mapping_id IS NULL THEN 'unknown columns' ELSE 'other columns' END)
    END AS previously
  FROM ${numbered(`(${EDGES})`)} a FULL JOIN ${numbered("_import.before")} b ON ${same(ENDS)} AND a.nth = b.nth
  LEFT JOIN _derived.tables s ON s.table_id = ${either("source_table_id")}
  LEFT JOIN _derived.tables t ON t.table_id = ${either("target_table_id")}
  LEFT JOIN sizes m ON m.mapping_id = a.mapping_id
  WHERE NOT (${same(TRAITS)})`;

type Changes = Pick<ImportSummary, "added_edges" | "changed_edges" | "removed_edges" | "edges">;

/** Runs `work`, and compares the edges before and after. `_import` must be attached. */
export async function edgeChanges(database: Database, work: () => Promise<void>): Promise<Changes> {
  await database.run(`CREATE TABLE _import.before AS ${EDGES}`);
  await work();
  await database.run(`${FIND_TARGETS}; ${COMPARE}`);
  const counts = await database.rows<{ change: string; count: number }>(
    "SELECT change, count(*) AS count FROM _import.changes GROUP BY 1",
  );
  const count = (wanted: EdgeChange["change"]): number => counts.find(({ change }) => change === wanted)?.count ?? 0;
  const edges = await database.all<EdgeChange>(
    `FROM _import.changes ORDER BY target_table, target_version, source_table, source_version, change LIMIT ${CHANGES_KEPT}`,
  );
  return { added_edges: count("add"), changed_edges: count("change"), removed_edges: count("remove"), edges };
}
