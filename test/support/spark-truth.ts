import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { Registry } from "../../src/index.js";

/**
 * Compares a crawl with what fixtures/make_spark_lake.py found in the data, and with Spark's DESCRIBE HISTORY.
 * `folder` holds the script's output.
 */
export async function expectSparkTruth(registry: Registry, folder: string) {
  const read = (name: string) => JSON.parse(readFileSync(join(folder, name), "utf8"));
  const below = (table: string) => `${table}.location[${join(folder, "lake").length + 2}:]`;
  const { rows: edges } = await registry.sql(`
    SELECT ${below("t")} AS target, target_version AS version, coalesce(${below("s")}, source_table) AS source,
      source_version, earliest_possible_version, changes_from_version, certainty, evidence, c.started_at
    FROM lineage l JOIN tables t ON t.table_id = target_table_id LEFT JOIN tables s ON s.table_id = source_table_id
    JOIN commits c ON c.table_id = target_table_id AND c.version = target_version`);
  const truth = read("truth.json").filter((entry) => entry.recorded);
  const key = ({ target, version, source }: Record<string, unknown>) => JSON.stringify([target, version, source]);
  expect(edges.map(key).sort()).toEqual(truth.map(key).sort());

  for (const edge of edges) {
    const facts = truth.filter((entry) => key(entry) === key(edge));
    const fact = facts.find((entry) => entry.source_version === edge["source_version"]) ?? facts[0];
    if (edge["certainty"] === "exact") {
      expect(edge["source_version"], key(edge)).toBe(fact.source_version);
      // NULL counts as the whole snapshot, which is all that a first batch's offsets allow.
      if (edge["version"] !== 0 || edge["changes_from_version"] !== null)
        expect(edge["changes_from_version"], key(edge)).toBe(fact.changes_from);
    } else if (edge["certainty"] === "inferred") {
      expect(edge["earliest_possible_version"], key(edge)).toBeLessThanOrEqual(fact.source_version);
      expect(edge["source_version"], key(edge)).toBeGreaterThanOrEqual(fact.source_version);
    } else {
      expect(fact.source_version, key(edge)).toBeNull();
    }
  }

  for (const [table, versions] of Object.entries<{ version: number; operation: string; operationMetrics: object }[]>(
    read("history.json"),
  )) {
    const location = join(folder, "lake", table);
    const { rows } = await registry.history({ table: location });
    const expected = versions.toSorted((a, b) => b.version - a.version);
    expect(
      rows.map((row) => [row.version, row.operation]),
      table,
    ).toEqual(expected.map((row) => [row.version, row.operation]));
    const { rows: metrics } = await registry.sql(
      `SELECT coalesce(commit_info ->> 'operationMetrics', '{}') AS metrics FROM commits WHERE table_id = ${rows[0].table_id} ORDER BY version DESC`,
    );
    expect(
      metrics.map((row) => JSON.parse(row["metrics"] as string)),
      table,
    ).toEqual(expected.map((row) => row.operationMetrics ?? {}));
    for (const [at, { operationMetrics }] of expected.entries()) {
      const counts = operationMetrics ?? {};
      const added =
        counts["numTargetRowsInserted"] ?? (rows[at].effect === "append" ? counts["numOutputRows"] : undefined);
      if (added !== undefined) expect(rows[at].rows_added, `${table} v${rows[at].version}`).toBe(Number(added));
      if (rows[at].operation === "DELETE") expect(rows[at].rows_deleted).toBe(Number(counts["numDeletedRows"]));
    }
  }
  return edges;
}
