import { hash } from "node:crypto";
import { crc32 } from "node:zlib";
import { contentId } from "../../core/content-id.js";
import type { Column } from "../../core/schema.js";
import { BulkWriter } from "../../duckdb/bulk.js";
import type { Database } from "../../duckdb/database.js";

const COLUMNS_A_BLOCK = 32;

const STORED = `
  SELECT (SELECT list(schema_id) FROM _derived.schema_blocks WHERE first_position = 1) AS schemas,
    (SELECT list(block_id::VARCHAR) FROM _derived.block_columns WHERE ordinal = 0) AS blocks`;

/** Stores each distinct schema once. Names decide where a block ends, so a new column makes one new block. */
export class SchemaWriter {
  private constructor(
    private readonly out: Record<"block_columns" | "schema_blocks", BulkWriter>,
    private readonly schemas: Set<number>,
    private readonly blocks: Set<string>,
  ) {}

  static async open(database: Database): Promise<SchemaWriter> {
    const [stored] = await database.all<{ schemas: number[] | null; blocks: string[] | null }>(STORED);
    const out = await BulkWriter.openAll(database, "_derived", ["block_columns", "schema_blocks"]);
    return new SchemaWriter(out, new Set(stored?.schemas), new Set(stored?.blocks));
  }

  /** Gives the schema's id. */
  add(columns: readonly Column[]): number {
    const ends = columns.filter(
      (column) => column === columns.at(-1) || crc32(column.column_name) % COLUMNS_A_BLOCK === 0,
    );
    const blocks = ends.map(({ position }, at) => {
      const start = ends[at - 1]?.position ?? 0;
      return { first_position: start + 1, block_id: this.addBlock(columns.slice(start, position)) };
    });
    const schema_id = contentId(blocks);
    if (!this.schemas.has(schema_id)) for (const block of blocks) this.out.schema_blocks.add({ ...block, schema_id });
    this.schemas.add(schema_id);
    return schema_id;
  }

  async close(): Promise<void> {
    await this.out.block_columns.close();
    await this.out.schema_blocks.close();
  }

  private addBlock(columns: readonly Column[]): string {
    const rows = columns.map(({ position, parent_position, ...column }, ordinal) =>
      Object.assign(column, { ordinal, parent_distance: parent_position === null ? null : position - parent_position }),
    );
    const block_id = String(hash("sha256", JSON.stringify(rows), "buffer").readBigInt64BE());
    if (!this.blocks.has(block_id)) for (const row of rows) this.out.block_columns.add({ ...row, block_id });
    this.blocks.add(block_id);
    return block_id;
  }
}
