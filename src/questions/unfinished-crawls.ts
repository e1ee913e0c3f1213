import type { Reader } from "../registry/snapshots/read.js";

// A later run that got to its end makes up for it.
const UNFINISHED = `
  SELECT 1 FROM _raw.crawl_runs WHERE mode <> 'table' GROUP BY roots, shard
  HAVING arg_max_null(checked_at, published_at) IS NULL
    AND max(published_at) > (SELECT coalesce(max(checked_at), '-infinity') FROM _raw.crawl_runs WHERE mode <> 'table')
  LIMIT 1`;

/** A crawl publishes as it goes, so what an answer lacks may simply not have been read yet. */
export async function unfinishedCrawls(reader: Reader): Promise<string[]> {
  const [any] = await reader.rows(UNFINISHED);
  return any ? ["The last crawl has not finished, so tables and versions may be missing."] : [];
}
