import type { JsonObject } from "../core/json.js";
import { Database } from "./database.js";

/** The fields to read, as dotted paths by column. `null` reads the whole column. */
export type Projection = Readonly<Record<string, readonly string[] | null>>;

interface SchemaNode {
  readonly name: string;
  readonly num_children: number | null;
}

/** Streams a local Parquet file's rows. Columns and fields that the file lacks are left out. */
export async function* readParquet(file: string, projection: Projection): AsyncGenerator<JsonObject[]> {
  const database = await Database.open(":memory:");
  try {
    const present = pathsOf(await database.rows("SELECT name, num_children FROM parquet_schema($file)", { file }));
    const columns = Object.entries(projection).flatMap(([column, fields]) => {
      if (!present.has(column)) return [];
      if (fields === null) return [`"${column}"`];
      const picked = fields.filter((field) => present.has(`${column}.${field}`));
      const pairs = picked.map((field) => `'${field}': "${column}".${field.replace(/\w+/g, '"$&"')}`);
      return pairs.length ? [`CASE WHEN "${column}" IS NOT NULL THEN {${pairs.join(", ")}} END AS "${column}"`] : [];
    });
    if (columns.length === 0) return;
    const query = `SELECT ${columns.join(", ")} FROM read_parquet($file, hive_partitioning = false)`;
    yield* database.batches<JsonObject>(query, { file });
  } finally {
    database.close();
  }
}

/** Parquet lists its schema depth first, under one root. */
function pathsOf(nodes: readonly SchemaNode[]): Set<string> {
  const paths = new Set<string>();
  let next = 1;
  const visit = (prefix: string, count: number): void => {
    for (let child = 0; child < count; child++) {
      const node = nodes[next++];
      if (!node) return;
      paths.add(prefix + node.name);
      visit(`${prefix}${node.name}.`, node.num_children ?? 0);
    }
  };
  visit("", nodes[0]?.num_children ?? 0);
  return paths;
}
