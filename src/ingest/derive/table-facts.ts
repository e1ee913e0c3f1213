import type { Database } from "../../duckdb/database.js";
import { NO_TABLE } from "../../lineage/catalog.js";
import { lastAtOrBelow, Timeline } from "../../lineage/timeline.js";
import { groupBy } from "../../model/collections.js";
import { type Column, fieldsByParent } from "../../model/schema.js";
import type { SchemaField } from "../../model/sql-lineage.js";

interface StoredFacts {
  readonly table_id: number;
  readonly latest_version: number | null;
  readonly versions: number[] | null;
  readonly times: number[] | null;
  readonly visible: number[] | null;
  readonly states: { from: number; to: number; schema_id: number | null }[] | null;
}

const WANTED = "IN (SELECT unnest($ids::JSON::BIGINT[]))";
const FACTS = `
  SELECT t.table_id, coalesce(t.unread_version, t.latest_version) AS latest_version, c.versions, c.times, c.visible, s.states
  FROM _derived.tables t
  LEFT JOIN (
    SELECT table_id, list(version) AS versions, list(epoch_ms(committed_at)) AS times, list(epoch_ms(visible_at)) AS visible
    FROM _derived.commits WHERE table_id ${WANTED} GROUP BY table_id) c USING (table_id)
  LEFT JOIN (
    SELECT table_id, list({"from": from_version, "to": to_version, schema_id: schema_id}) AS states
    FROM _derived.states WHERE table_id ${WANTED} GROUP BY table_id) s USING (table_id)
  WHERE t.table_id ${WANTED}`;

const MOST_COMMITS = 300_000;
const NO_COMMITS = new Timeline([], [], -1);

export interface Schema {
  readonly columns: readonly Column[];
  readonly fields: readonly SchemaField[];
  readonly hasGenerated: boolean;
}

/** The timelines and schemas of the tables that lineage refers to. Each must be loaded before it is asked for. */
export class TableFacts {
  private readonly tables = new Map<
    number,
    { timeline: Timeline; starts: number[]; states: NonNullable<StoredFacts["states"]> }
  >();
  private commits = 0;
  private readonly schemas = new Map<number, Schema>();

  constructor(private readonly database: Pick<Database, "all">) {}

  async load(tableIds: Iterable<number>): Promise<void> {
    const ids = [...new Set(tableIds)].filter((id) => id !== NO_TABLE && !this.tables.has(id));
    if (ids.length === 0) return;
    const schemaIds = new Set<number>();
    for (const row of await this.database.all<StoredFacts>(FACTS, { ids })) {
      // The three lists are in one order. Sorting here is several times faster than DuckDB's ordered lists.
      const [versions, states] = [row.versions ?? [], (row.states ?? []).sort((a, b) => a.from - b.from)];
      this.commits += versions.length;
      const order = [...versions.keys()].sort((a, b) => (versions[a] ?? 0) - (versions[b] ?? 0));
      const sorted = (values: number[] | null): number[] => order.map((at) => values?.[at] ?? 0);
      const timeline = new Timeline(sorted(versions), sorted(row.times), row.latest_version ?? -1, sorted(row.visible));
      this.tables.set(row.table_id, { timeline, states, starts: states.map((state) => state.from) });
      for (const { schema_id } of states)
        if (schema_id !== null && !this.schemas.has(schema_id)) schemaIds.add(schema_id);
    }
    const columns = await this.database.all<Column & { schema_id: number }>(
      `SELECT * FROM _derived.schema_columns WHERE schema_id ${WANTED} ORDER BY schema_id, position`,
      { ids: [...schemaIds] },
    );
    for (const [id, schema] of groupBy(columns, (column) => column.schema_id)) {
      const hasGenerated = schema.some((column) => column.generated_from !== null);
      this.schemas.set(id, { columns: schema, fields: fieldTree(schema), hasGenerated });
    }
  }

  /** Bounds the memory, by forgetting the other tables once many commits have been loaded. */
  trim(needed: ReadonlySet<number>): void {
    if (this.commits < MOST_COMMITS) return;
    for (const id of this.tables.keys()) if (!needed.has(id)) this.tables.delete(id);
    this.commits = 0;
  }

  timeline(tableId: number): Timeline {
    return tableId === NO_TABLE ? NO_COMMITS : this.loaded(tableId).timeline;
  }

  /** The same object for the same schema. */
  schemaAt(tableId: number, version: number | null): Schema | null {
    if (version === null) return null;
    const { starts, states } = this.loaded(tableId);
    const state = states[lastAtOrBelow(starts, version)];
    return state && version <= state.to && state.schema_id !== null
      ? (this.schemas.get(state.schema_id) ?? null)
      : null;
  }

  private loaded(tableId: number): NonNullable<ReturnType<typeof this.tables.get>> {
    const facts = this.tables.get(tableId);
    if (!facts) throw new Error(`table ${tableId} was not loaded`);
    return facts;
  }
}

function fieldTree(columns: readonly Column[]): SchemaField[] {
  const children = fieldsByParent(columns);
  const fieldsOf = (parent: number | null): SchemaField[] =>
    (children.get(parent) ?? []).map((column) => ({ name: column.field_name, fields: fieldsOf(column.position) }));
  return fieldsOf(null);
}
