import type { Workbench } from "../duckdb/workbench.js";

/** DuckDB cannot spill the lists of `field_mappings`, so it is asked for only so many edges at once. */
const EDGES_PER_MB = 200;

/** The name of a relation with the rows of `data_lineage`, which can be read whole within the memory limit. */
export async function edgeTable(bench: Workbench, slice = bench.megabytes * EDGES_PER_MB): Promise<string> {
  const cuts = await bench.rows<{ id: number; version: string }>(
    `SELECT DISTINCT target_table_id AS id, target_version::VARCHAR AS version, target_version FROM (
       SELECT target_table_id, target_version FROM lineage WHERE target_table_id IS NOT NULL AND target_version IS NOT NULL
       QUALIFY row_number() OVER (ORDER BY target_table_id, target_version) % $slice = 0)
     ORDER BY id, target_version`,
    { slice },
  );
  if (cuts.length === 0) return "data_lineage";
  const table = `${await bench.staging()}.all_edges`;
  await bench.rows(
    `CREATE TABLE ${table} AS FROM data_lineage WHERE target_table_id IS NULL OR target_version IS NULL`,
  );
  for (const [index, end] of [...cuts, undefined].entries()) {
    const start = cuts[index - 1];
    const conditions = [
      "target_version IS NOT NULL",
      start &&
        `target_table_id >= ${start.id} AND (target_table_id > ${start.id} OR target_version >= ${start.version})`,
      end && `target_table_id <= ${end.id} AND (target_table_id < ${end.id} OR target_version < ${end.version})`,
    ];
    await bench.rows(`INSERT INTO ${table} FROM data_lineage WHERE ${conditions.filter(Boolean).join(" AND ")}`);
  }
  return table;
}
