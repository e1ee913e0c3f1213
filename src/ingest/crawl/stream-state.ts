import type { Range } from "../../core/ranges.js";
import type { Database } from "../../duckdb/database.js";
import type { StreamChange } from "../derive/types.js";

export interface StreamCursor {
  readonly location: string;
  readonly query_id: string;
  readonly metadata_tag: string;
  readonly batches: readonly Range[];
  /** Of the newest batch read. Spark plans a batch again when someone deletes its offsets. */
  readonly newest_tag: string | null;
}

/** What has changed since the last publish. */
export interface StreamFindings {
  /** Null for a folder that is no longer a checkpoint. */
  readonly cursors: Map<string, StreamCursor | null>;
  readonly offsets: object[];
  readonly folders: object[];
  readonly changes: StreamChange[];
}

export interface StreamState {
  readonly cursors: Map<string, StreamCursor>;
  readonly folders: Map<string, string>;
}

export const noFindings = (): StreamFindings => ({ cursors: new Map(), offsets: [], folders: [], changes: [] });

export async function loadStreams(database: Pick<Database, "all">): Promise<StreamState> {
  const cursors = await database.all<StreamCursor>(
    "SELECT * REPLACE (batches::JSON AS batches) FROM _raw.stream_cursors",
  );
  const folders = await database.all<{ key: string; folder: string }>(
    "SELECT query_id || '/' || source AS key, min(folder) AS folder FROM _raw.stream_folders GROUP BY ALL",
  );
  return {
    cursors: new Map(cursors.map((c) => [c.location, c])),
    folders: new Map(folders.map((f) => [f.key, f.folder])),
  };
}

/** Adds only what the registry lacks: a batch is read again when its offsets were rewritten, or by a racing crawl. */
export async function saveStreams(database: Database, { cursors, offsets, folders }: StreamFindings): Promise<void> {
  if (cursors.size > 0) {
    await database.run("DELETE FROM _raw.stream_cursors WHERE location IN (SELECT unnest($keys::JSON::VARCHAR[]))", {
      keys: [...cursors.keys()],
    });
    const rows = [...cursors.values()].flatMap((cursor) =>
      cursor ? [{ ...cursor, batches: JSON.stringify(cursor.batches) }] : [],
    );
    await database.insert("_raw", "stream_cursors", rows);
  }
  for (const [table, key, rows] of [
    ["stream_offsets", "query_id, batch_id", offsets],
    ["stream_folders", "query_id", folders],
  ] as const) {
    if (rows.length === 0) continue;
    await database.run(`CREATE TABLE _raw.incoming AS FROM _raw.${table} LIMIT 0`);
    await database.insert("_raw", "incoming", rows);
    await database.run(
      `INSERT INTO _raw.${table} FROM _raw.incoming EXCEPT FROM _raw.${table} SEMI JOIN _raw.incoming USING (${key});
       DROP TABLE _raw.incoming`,
    );
  }
}
