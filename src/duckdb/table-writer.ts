import { type DuckDBAppender, type DuckDBConnection, DuckDBTimestampTZValue, DuckDBTypeId } from "@duckdb/node-api";

type Cell = string | number | boolean;

/** Bulk inserts. A row's keys are column names; a missing key is NULL, and a time is milliseconds since 1970. */
export class TableWriter<Row> {
  private constructor(
    private readonly appender: DuckDBAppender,
    private readonly columns: readonly { name: string; append: (cell: Cell) => void }[],
    private readonly release: () => void,
  ) {}

  static async open<Row>(
    connection: DuckDBConnection,
    schema: string,
    table: string,
    release: () => void,
  ): Promise<TableWriter<Row>> {
    const shape = await connection.run(`SELECT * FROM ${schema}.${table} LIMIT 0`);
    const [catalog, inner] = schema.includes(".") ? schema.split(".") : [null, schema];
    const appender = await connection.createAppender(table, inner, catalog);
    const columns = shape
      .columnNames()
      .map((name, at) => ({ name, append: appendAs(appender, shape.columnTypeId(at)) }));
    return new TableWriter(appender, columns, release);
  }

  add(row: Row): void {
    for (const { name, append } of this.columns) {
      const cell = (row as Record<string, Cell | null | undefined>)[name];
      if (cell === null || cell === undefined) this.appender.appendNull();
      else append(cell);
    }
    this.appender.endRow();
  }

  flush(): void {
    this.appender.flushSync();
  }

  close(): void {
    try {
      this.appender.closeSync();
    } finally {
      this.release();
    }
  }
}

function appendAs(appender: DuckDBAppender, type: DuckDBTypeId): (cell: Cell) => void {
  switch (type) {
    case DuckDBTypeId.BIGINT:
      return (cell) => appender.appendBigInt(BigInt(cell));
    case DuckDBTypeId.INTEGER:
      return (cell) => appender.appendInteger(Number(cell));
    case DuckDBTypeId.BOOLEAN:
      return (cell) => appender.appendBoolean(Boolean(cell));
    case DuckDBTypeId.TIMESTAMP_TZ:
      return (cell) => appender.appendTimestampTZ(new DuckDBTimestampTZValue(BigInt(cell) * 1000n));
    default:
      return (cell) => appender.appendVarchar(String(cell));
  }
}
