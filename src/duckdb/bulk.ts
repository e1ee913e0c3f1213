import { mkdirSync, statSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import type { Database } from "./database.js";
import { type Cell, ESCAPED, lineOf, RowBuffer, SEPARATOR } from "./row-buffer.js";

/** Inserts a buffer's rows, whose cells are these columns of `table`. The buffer stays as it is. */
export async function loadRows(
  database: Database,
  table: string,
  columns: readonly string[],
  rows: RowBuffer,
): Promise<void> {
  const files = rows.spill();
  if (files.length === 0) return;
  const described = await database.rows<{ column_name: string; column_type: string }>(
    `DESCRIBE SELECT ${columns.join(", ")} FROM ${table}`,
  );
  const isTime = (type: string): boolean => type.startsWith("TIMESTAMP");
  const types = described.map(
    ({ column_name, column_type }) => `${column_name}: '${isTime(column_type) ? "BIGINT" : column_type}'`,
  );
  const values = described.map(({ column_name: name, column_type }) => {
    if (isTime(column_type)) return `make_timestamptz(${name} * 1000)`;
    if (column_type !== "VARCHAR") return name;
    return `CASE WHEN starts_with(${name}, '${ESCAPED}') THEN json_extract_string(${name}[2:], '$') ELSE ${name} END`;
  });
  // No line is longer than its file.
  const longest = files.reduce((most, file) => Math.max(most, statSync(file).size), 0) + 1024;
  await database.run(
    `INSERT INTO ${table} (${columns.join(", ")}) SELECT ${values.join(", ")}
     FROM read_csv($files::JSON::VARCHAR[], columns = {${types.join(", ")}}, auto_detect = false, header = false,
       delim = '${SEPARATOR}', quote = '', escape = '', new_line = '\\n', hive_partitioning = false,
       max_line_size = ${longest}, buffer_size = ${longest})`,
    { files: [...files] },
  );
}

/** A buffer that spills where the database does. */
export async function scratchRows(database: Database): Promise<RowBuffer> {
  const [{ folder = "" } = {}] = await database.rows<{ folder?: string }>(
    "SELECT current_setting('temp_directory') AS folder",
  );
  mkdirSync(folder, { recursive: true });
  return new RowBuffer(folder);
}

/** For tables that take many rows. Unlike an appender's, its rows show only once it is closed. */
export class BulkWriter {
  private constructor(
    private readonly database: Database,
    private readonly table: string,
    private readonly columns: readonly string[],
    private readonly rows: RowBuffer,
  ) {}

  static async open(database: Database, table: string): Promise<BulkWriter> {
    const described = await database.rows<{ column_name: string }>(`DESCRIBE ${table}`);
    return new BulkWriter(
      database,
      table,
      described.map(({ column_name }) => column_name),
      await scratchRows(database),
    );
  }

  /** A row's keys are column names, and a missing key is NULL. */
  add(row: object): void {
    this.rows.add(lineOf(this.columns.map((name) => (row as Record<string, Cell>)[name])));
  }

  async close(): Promise<void> {
    await loadRows(this.database, this.table, this.columns, this.rows).finally(() => this.rows.discard());
  }
}

/** Asks for each batch while the one before is being worked on, so that DuckDB has the other core meanwhile. */
export async function* prefetched<Batch>(batches: AsyncGenerator<Batch>): AsyncGenerator<Batch> {
  let next = batches.next();
  try {
    for (let step = await next; !step.done; step = await next) {
      next = batches.next();
      next.catch(() => {});
      await setImmediate();
      yield step.value;
    }
  } finally {
    await batches.return(undefined);
  }
}
