/** A publish changes few rows, and parsing them all again would hold up every question. */
import type { Reader } from "../registry/read.js";
import { kept } from "./warm.js";

const BUCKETS = 1024;

interface Bucket<Row> {
  readonly digest: string;
  readonly rows: Row[];
}

/**
 * All the rows of `sql`, of which only the parts that differ from the last published file's are read.
 * They come in no order, and none may be changed. Rows that change together should have the same `key`.
 */
export function carriedRows<Row>(sql: string, key: string): (reader: Reader) => Promise<Row[]> {
  const slot = kept(() => ({ buckets: new Map<number, Bucket<Row>>() }), "ofRegistry");
  const bucketed = `SELECT (hash(${key}) % ${BUCKETS})::INTEGER AS bucket, _each AS row FROM (${sql}) _each`;
  return async (reader) => {
    const digests = await reader.all<{ bucket: number; digest: string }>(
      `SELECT bucket, sum(hash(row))::VARCHAR AS digest FROM (${bucketed}) GROUP BY 1 ORDER BY 1`,
    );
    const [last, buckets, changed] = [slot(reader).buckets, new Map<number, Bucket<Row>>(), [] as number[]];
    for (const { bucket, digest } of digests) {
      const known = last.get(bucket);
      buckets.set(bucket, known?.digest === digest ? known : { digest, rows: [] });
      if (known?.digest !== digest) changed.push(bucket);
    }
    if (changed.length > 0) {
      const read = await reader.all<{ bucket: number; row: Row }>(
        `FROM (${bucketed}) WHERE bucket IN (${changed.join(", ")})`,
      );
      for (const { bucket, row } of read) buckets.get(bucket)?.rows.push(row);
    }
    slot(reader).buckets = buckets;
    return ([] as Row[]).concat(...[...buckets.values()].map(({ rows }) => rows));
  };
}
