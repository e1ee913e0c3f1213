/** Column lineage that a table's schema gives by itself. */
import type { ClaimedColumns } from "../core/claim.js";
import type { Column } from "../core/schema.js";
import type { ColumnMapping, SchemaField, SqlAnalyzer } from "../core/sql-lineage.js";

/** A clone or a restore copies every column as it is. */
export function copiedColumns(columns: readonly Column[]): ClaimedColumns {
  const mappings = columns
    .filter((column) => column.parent_position === null)
    .map(
      ({ column_name: name }): ColumnMapping => ({
        sourceColumn: name,
        targetColumn: name,
        kind: "direct",
        transformation: "identity",
        expression: name,
      }),
    );
  return { mappings, expressionTexts: [] };
}

export interface GeneratedColumns extends ClaimedColumns {
  /** The columns whose expression was not understood. */
  readonly failed: readonly string[];
}

export function generatedColumns(
  columns: readonly Column[],
  fields: readonly SchemaField[],
  analyzer: SqlAnalyzer,
): GeneratedColumns {
  const mappings: ColumnMapping[] = [];
  const failed: string[] = [];
  for (const { column_name, generated_from } of columns) {
    if (generated_from === null) continue;
    const script = analyzer.prepare(`SELECT (${generated_from}\n) AS generated FROM self`, "databricks");
    const { writes, problems } = script.trace({ source: () => fields, target: () => null });
    if (problems.length > 0 || script.datasets.length !== 1) failed.push(column_name);
    else
      for (const mapping of writes[0]?.sources[0]?.mappings ?? [])
        mappings.push({ ...mapping, targetColumn: column_name, expression: generated_from });
  }
  return { mappings, expressionTexts: [], failed };
}
