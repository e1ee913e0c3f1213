import type { SchemaField, SqlSchemas } from "../../src/core/sql-lineage.js";

/** Schemas by a table's last name, which give the same array each time, as the analyzer's caches ask. */
export function schemasOf(tables: Record<string, readonly (string | SchemaField)[]>): SqlSchemas {
  const toField = (column: string | SchemaField) =>
    typeof column === "string" ? { name: column, fields: null } : column;
  const known = new Map(Object.entries(tables).map(([name, columns]) => [name, columns.map(toField)]));
  const target: SqlSchemas["target"] = (dataset) =>
    known.get(dataset?.kind === "name" ? (dataset.parts.at(-1) ?? "") : (dataset?.path ?? "")) ?? null;
  return { source: (read) => target(read.dataset, null), target };
}

export function times<Item>(count: number, make: (index: number) => Item): Item[] {
  return Array.from({ length: count }, (_, index) => make(index));
}
