import { getOrAdd } from "./collections.js";

/** A column or a struct's field. A schema lists them depth first, so a parent comes before its fields. */
export interface Column {
  /** The whole path: `shipping.city`. */
  readonly column_name: string;
  readonly field_name: string;
  readonly position: number;
  readonly parent_position: number | null;
  readonly data_type: string;
  /** The type with each struct's fields left out, since those are columns of their own. */
  readonly outer_type: string;
  readonly nullable: boolean;
  readonly is_partition: boolean;
  readonly description: string | null;
  readonly default_value: string | null;
  readonly generated_from: string | null;
  readonly mapping_id: number | null;
  readonly physical_name: string | null;
  readonly metadata: string;
}

export interface SchemaChange {
  readonly change: string;
  readonly column_name: string | null;
  readonly previous_name: string | null;
  readonly data_type: string | null;
  readonly previous_type: string | null;
  /** The new and the old value, for a change of nullability, comment, default, partitioning or order. */
  readonly value: string | null;
  readonly previous_value: string | null;
}

const EMPTY = { previous_name: null, data_type: null, previous_type: null, value: null, previous_value: null };

const ATTRIBUTES: Record<string, (column: Column) => string | null> = {
  nullability: (column) => (column.nullable ? "NULL" : "NOT NULL"),
  comment: (column) => column.description,
  default: (column) => column.default_value,
  partitioning: (column) => (column.is_partition ? "partition column" : null),
};

export function creationOf(columns: readonly Column[] | null): SchemaChange {
  const fields = columns?.filter((c) => c.parent_position === null).map((c) => `${c.field_name}:${c.data_type}`);
  return { ...EMPTY, change: "create", column_name: null, data_type: fields ? `struct<${fields.join(",")}>` : null };
}

/** Without column mapping a rename cannot be told from a drop and an add, and is reported as those. */
export function diffSchemas(before: readonly Column[], after: readonly Column[]): SchemaChange[] {
  const [oldFields, newFields] = [fieldsByParent(before), fieldsByParent(after)];
  const changes: SchemaChange[] = [];
  const compare = (olds: readonly Column[] = [], news: readonly Column[] = []): void => {
    const pairs = pairColumns(olds, news);
    const kept = new Set(pairs.values());
    for (const old of olds.filter((column) => !kept.has(column))) {
      changes.push({ ...EMPTY, change: "drop", column_name: old.column_name, previous_type: old.data_type });
    }
    for (const column of news) {
      const old = pairs.get(column);
      if (!old) changes.push({ ...EMPTY, change: "add", column_name: column.column_name, data_type: column.data_type });
      else changes.push(...changesOf(old, column));
      if (old?.outer_type === column.outer_type) compare(oldFields.get(old.position), newFields.get(column.position));
    }
    if ([...kept].some((old, index, all) => old.position < (all[index - 1]?.position ?? 0))) {
      const order = (columns: readonly Column[]): string => columns.map((c) => c.column_name).join(", ");
      changes.push({ ...EMPTY, change: "reorder", column_name: null, value: order(news), previous_value: order(olds) });
    }
  };
  compare(oldFields.get(null), newFields.get(null));
  return changes;
}

/** Each old column's new name. A dropped one is not in the result. */
export function followColumns(before: readonly Column[], after: readonly Column[]): Map<string, string> {
  const [oldFields, newFields] = [fieldsByParent(before), fieldsByParent(after)];
  const names = new Map<string, string>();
  const follow = (oldParent: number | null, newParent: number | null): void => {
    for (const [column, old] of pairColumns(oldFields.get(oldParent) ?? [], newFields.get(newParent) ?? [])) {
      names.set(old.column_name, column.column_name);
      follow(old.position, column.position);
    }
  };
  follow(null, null);
  return names;
}

export function fieldsByParent(columns: readonly Column[]): Map<number | null, Column[]> {
  const fields = new Map<number | null, Column[]>();
  for (const column of columns) getOrAdd(fields, column.parent_position, () => []).push(column);
  return fields;
}

/** Each new column's predecessor, in the new order. */
function pairColumns(olds: readonly Column[], news: readonly Column[]): Map<Column, Column> {
  const mapped = [...olds, ...news].every((column) => column.mapping_id !== null);
  // REPLACE TABLE may hand an old id to a new column. The generated physical name tells them apart.
  const keyOf = (column: Column): string =>
    mapped
      ? `${column.mapping_id}/${column.physical_name?.startsWith("col-") ? column.physical_name : ""}`
      : column.field_name.toLowerCase();
  const byKey = new Map(olds.map((column) => [keyOf(column), column]));
  const pairs = new Map<Column, Column>();
  for (const column of news) {
    const old = byKey.get(keyOf(column));
    if (old) pairs.set(column, old);
  }
  return pairs;
}

function changesOf(old: Column, column: Column): SchemaChange[] {
  const base = { ...EMPTY, column_name: column.column_name, data_type: column.data_type };
  const changes: SchemaChange[] = [];
  if (old.field_name !== column.field_name) changes.push({ ...base, change: "rename", previous_name: old.column_name });
  if (old.outer_type !== column.outer_type) changes.push({ ...base, change: "retype", previous_type: old.data_type });
  for (const [change, read] of Object.entries(ATTRIBUTES)) {
    if (read(old) !== read(column)) changes.push({ ...base, change, value: read(column), previous_value: read(old) });
  }
  return changes;
}
