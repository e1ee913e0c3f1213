import type { PropertyChange } from "../core/answers.js";
import { compareText, unique } from "../core/collections.js";
import { asObject } from "../core/json.js";
import type { Column } from "../core/schema.js";
import type { Reader } from "../registry/snapshots/read.js";

/** A table's metadata at one version. */
export interface State {
  readonly columns: readonly Column[] | null;
  /** Table properties, with the name, comment, id and protocol under keys in brackets. */
  readonly properties: ReadonlyMap<string, string>;
}

interface StoredState {
  schema_id: number | null;
  delta_id: string | null;
  declared_name: string | null;
  description: string | null;
  properties: string;
  protocol: string | null;
}

export async function stateAt(reader: Reader, tableId: number, version: number): Promise<State | null> {
  const [row] = await reader.rows<StoredState>(
    "SELECT * FROM _derived.states WHERE table_id = $id AND $version BETWEEN from_version AND to_version",
    { id: tableId, version },
  );
  if (!row) return null;
  const protocol = asObject(row.protocol);
  const entries = Object.entries({
    ...asObject(row.properties),
    "(id)": row.delta_id,
    "(name)": row.declared_name,
    "(comment)": row.description,
    "(reader version)": protocol["readerVersion"],
    "(writer version)": protocol["writerVersion"],
    "(features)":
      unique(
        [protocol["readerFeatures"] ?? [], protocol["writerFeatures"] ?? []]
          .flat()
          .map((f) => JSON.stringify(f).slice(1, -1)),
      )
        .sort()
        .join(", ") || null,
  });
  const properties = new Map(
    entries.flatMap(([name, value]): [string, string][] =>
      typeof value === "string" || typeof value === "number" ? [[name, String(value)]] : [],
    ),
  );
  if (row.schema_id === null) return { columns: null, properties };
  const columns = await reader.rows<Column>(
    "SELECT * FROM _derived.schema_columns WHERE schema_id = $id ORDER BY position",
    {
      id: row.schema_id,
    },
  );
  return { columns, properties };
}

export function diffProperties(before: State, after: State): PropertyChange[] {
  return unique([...before.properties.keys(), ...after.properties.keys()])
    .sort(compareText)
    .map((name) => ({ name, before: before.properties.get(name) ?? null, after: after.properties.get(name) ?? null }))
    .filter((change) => change.before !== change.after);
}
