/** A table's columns today, and how DDL names them. */
import { fold } from "../core/reference.js";
import type { Column } from "../core/schema.js";
import type { Reader } from "../registry/snapshots/read.js";

/** Empty where the schema is unknown. */
export function columnsToday(reader: Reader, tableId: number): Promise<Column[]> {
  return reader.rows<Column>(
    `SELECT c.* FROM _derived.states s JOIN _derived.tables t USING (table_id) JOIN _derived.schema_columns c USING (schema_id)
     WHERE table_id = $id AND t.latest_version BETWEEN from_version AND to_version ORDER BY parent_position IS NOT NULL, position`,
    { id: tableId },
  );
}

export function columnCalled(columns: readonly Column[], name: string | null): Column | undefined {
  return columns.find(({ column_name }) => name !== null && fold(column_name) === fold(name));
}

export function pathOf(columns: readonly Column[], column: Column): string[] {
  const parent = columns.find(({ position }) => position === column.parent_position);
  return [...(parent ? (pathInto(columns, parent) ?? []) : []), column.field_name];
}

/** The path to a column's fields, through arrays' elements and maps' values. Null where it holds no struct. */
export function pathInto(columns: readonly Column[], column: Column): string[] | null {
  const steps: string[] = [];
  let type = column.outer_type;
  for (let inner = /^(array|map)<(.*)>$/s.exec(type); inner; inner = /^(array|map)<(.*)>$/s.exec(type)) {
    const [, holder, content = ""] = inner;
    steps.push(holder === "array" ? "element" : "value");
    type = holder === "array" ? content : afterKey(content);
  }
  return type === "struct" ? [...pathOf(columns, column), ...steps] : null;
}

function afterKey(pair: string): string {
  let depth = 0;
  for (const { 0: mark, index } of pair.matchAll(/[<(,)>]/g)) {
    if (mark === "," && depth === 0) return pair.slice(index + 1);
    depth += Number("<(".includes(mark)) - Number(")>".includes(mark));
  }
  return "";
}

/** The whole name that a column has once its last part is `newName`. */
export function renamed(columnName: string, path: readonly string[], newName: string): string {
  return columnName.slice(0, columnName.length - (path.at(-1)?.length ?? 0)) + newName;
}
