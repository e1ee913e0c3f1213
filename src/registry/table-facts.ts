import { groupBy, slices } from "../core/collections.js";
import { type Column, fieldsByParent } from "../core/schema.js";
import type { SchemaField } from "../core/sql-lineage.js";
import type { Database } from "../duckdb/database.js";
import { NO_TABLE } from "../lineage/catalog.js";
import { lastAtOrBelow, Timeline } from "../lineage/timeline.js";

interface StateSpan {
  readonly from: number;
  readonly to: number;
  readonly schema_id: number | null;
  readonly width: number | null;
}

interface StoredFacts {
  readonly table_id: number;
  readonly start: number;
  readonly latest_version: number | null;
  readonly versions: number[] | null;
  readonly times: number[] | null;
  readonly visible: number[] | null;
  readonly earlier_time: number | null;
  readonly earlier_visible: number | null;
  readonly states: StateSpan[] | null;
}

// Each table's versions from `first`, or else its newest, and the `depth` before them.
const FACTS = `
  WITH wanted AS MATERIALIZED (
    SELECT table_id, coalesce(unread_version, latest_version) AS latest_version,
      coalesce(least(latest_version, first), 0) - depth AS start
    FROM (SELECT unnest($ids::JSON::BIGINT[]) AS table_id, unnest($depths::JSON::BIGINT[]) AS depth,
      unnest($firsts::JSON::BIGINT[]) AS first)
    JOIN _derived.tables USING (table_id))
  FROM wanted
  LEFT JOIN (
    SELECT table_id, list(version) AS versions, list(epoch_ms(committed_at)) AS times, list(epoch_ms(visible_at)) AS visible
    FROM _derived.commits JOIN wanted USING (table_id) WHERE version >= start GROUP BY table_id) USING (table_id)
  LEFT JOIN (
    SELECT table_id, epoch_ms(max(committed_at)) AS earlier_time, epoch_ms(max(visible_at)) AS earlier_visible
    FROM _derived.commits JOIN wanted USING (table_id) WHERE version < start GROUP BY table_id) USING (table_id)
  LEFT JOIN (
    SELECT table_id, list({"from": from_version, "to": to_version, schema_id: schema_id, width: width}) AS states
    FROM _derived.states JOIN wanted USING (table_id) WHERE to_version >= start GROUP BY table_id) USING (table_id)`;

const COLUMNS = `
  FROM _derived.schema_columns WHERE schema_id IN (SELECT unnest($ids::JSON::BIGINT[])) ORDER BY schema_id, position`;

const FIRST_DEPTH = 16;
const DEEPER = 16;
const MOST_COMMITS = 300_000;
const MOST_COLUMNS = 60_000;
const NO_COMMITS = new Timeline([], [], -1);

/** Thrown at a question that needs more than is loaded. One instance serves, since a stack costs more than a question. */
const NOT_LOADED = new Error("a table's facts were asked for outside TableFacts.each");

export interface Schema {
  readonly columns: readonly Column[];
  readonly fields: readonly SchemaField[];
  readonly hasGenerated: boolean;
}

interface Loaded {
  readonly depth: number;
  readonly start: number;
  readonly timeline: Timeline;
  readonly starts: readonly number[];
  readonly states: readonly StateSpan[];
}

/**
 * The timelines and schemas of the tables that lineage refers to. Most lineage needs only the end of a history,
 * so that is loaded first, and more only where a question reaches further back.
 */
export class TableFacts {
  private readonly tables = new Map<number, Loaded>();
  private commits = 0;
  private readonly schemas = new Map<number, Schema>();
  private columns = 0;
  /** What questions have lacked: tables with the depth to load, and schemas with their widths. */
  private readonly lacking = { depths: new Map<number, number>(), widths: new Map<number, number>() };

  /** `firstNew` has, by table, the version from which on questions are to be expected. */
  constructor(
    private readonly database: Pick<Database, "all">,
    private readonly firstNew: ReadonlyMap<number, number> = new Map(),
  ) {}

  async answer<Result>(question: () => Result): Promise<Result> {
    const results: Result[] = [];
    await this.each([question], (ask) => void results.push(ask()));
    return results[0] as Result;
  }

  /** Runs `work` for each item, and again once what it lacked is loaded. So it must ask all its questions before it writes. */
  async each<Item>(items: readonly Item[], work: (item: Item) => Promise<void> | void): Promise<void> {
    for (let waiting = items; waiting.length > 0; ) {
      const left: Item[] = [];
      for (const item of waiting) {
        try {
          await work(item);
        } catch (error) {
          if (error !== NOT_LOADED) throw error;
          left.push(item);
        }
      }
      // Only after some progress, or an item that needs many schemas might never have them all.
      if (left.length < waiting.length && this.columns > MOST_COLUMNS) {
        this.schemas.clear();
        this.columns = 0;
      }
      await this.loadLacking();
      waiting = left;
    }
  }

  /** Saves the first questions about these tables a round. */
  async load(tableIds: Iterable<number>): Promise<void> {
    for (const id of tableIds) if (id !== NO_TABLE && !this.tables.has(id)) this.lacking.depths.set(id, FIRST_DEPTH);
    await this.loadLacking();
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

  /** The same object for the same schema, within one run of `each`'s work. */
  schemaAt(tableId: number, version: number | null): Schema | null {
    if (version === null || version < 0) return null;
    const { start, starts, states } = this.loaded(tableId);
    const state = states[lastAtOrBelow(starts, version)];
    if (!state && version < start) this.lack(tableId);
    if (!state || version > state.to || state.schema_id === null || state.width === 0) return null;
    const schema = this.schemas.get(state.schema_id);
    if (schema) return schema;
    this.lacking.widths.set(state.schema_id, state.width ?? 0);
    throw NOT_LOADED;
  }

  private loaded(tableId: number): Loaded {
    return this.tables.get(tableId) ?? this.lack(tableId);
  }

  private lack(tableId: number): never {
    this.lacking.depths.set(tableId, (this.tables.get(tableId)?.depth ?? FIRST_DEPTH / DEEPER) * DEEPER);
    throw NOT_LOADED;
  }

  private async loadLacking(): Promise<void> {
    const depths = new Map(this.lacking.depths);
    const widths = new Map(this.lacking.widths);
    this.lacking.depths.clear();
    this.lacking.widths.clear();
    if (depths.size > 0) {
      const rows = await this.database.all<StoredFacts>(FACTS, {
        ids: [...depths.keys()],
        depths: [...depths.values()],
        firsts: [...depths.keys()].map((id) => this.firstNew.get(id) ?? null),
      });
      if (rows.length < depths.size) throw new Error("lineage refers to a table that is not in the registry");
      for (const row of rows) {
        const { schema_id = null, width } = this.keep(row, depths.get(row.table_id) ?? 0).states.at(-1) ?? {};
        if (schema_id !== null && width && !this.schemas.has(schema_id)) widths.set(schema_id, width);
      }
    }
    const [first] = slices(widths, ([, width]) => width, MOST_COLUMNS);
    if (first) await this.loadSchemas(first.map(([id]) => id));
  }

  private keep(row: StoredFacts, depth: number): Loaded {
    const { table_id, start, earlier_time: time, earlier_visible: visible } = row;
    const versions = row.versions ?? [];
    const states = (row.states ?? []).sort((a, b) => a.from - b.from);
    // The three lists are in one order. Sorting here is several times faster than DuckDB's ordered lists.
    const order = [...versions.keys()].sort((a, b) => (versions[a] ?? 0) - (versions[b] ?? 0));
    const sorted = (values: number[] | null): number[] => order.map((at) => values?.[at] ?? 0);
    const earlier =
      time === null || visible === null ? undefined : { time, visible, needed: () => this.lack(table_id) };
    const timeline = new Timeline(
      sorted(versions),
      sorted(row.times),
      row.latest_version ?? -1,
      sorted(row.visible),
      earlier,
    );
    const loaded = { depth, start, timeline, states, starts: states.map((state) => state.from) };
    this.commits += versions.length;
    this.tables.set(table_id, loaded);
    return loaded;
  }

  private async loadSchemas(ids: readonly number[]): Promise<void> {
    const columns = await this.database.all<Column & { schema_id: number }>(COLUMNS, { ids });
    const schemas = groupBy(columns, (column) => column.schema_id);
    if (schemas.size < ids.length) throw new Error("a state refers to a schema that is not in the registry");
    for (const [id, schema] of schemas) {
      const hasGenerated = schema.some((column) => column.generated_from !== null);
      this.schemas.set(id, { columns: schema, fields: fieldTree(schema), hasGenerated });
    }
    this.columns += columns.length;
  }
}

function fieldTree(columns: readonly Column[]): SchemaField[] {
  const children = fieldsByParent(columns);
  const fieldsOf = (parent: number | null): SchemaField[] =>
    (children.get(parent) ?? []).map((column) => ({ name: column.field_name, fields: fieldsOf(column.position) }));
  return fieldsOf(null);
}
