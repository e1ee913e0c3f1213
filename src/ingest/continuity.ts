import { deltaIdOf, readCheckpointId } from "../delta/checkpoint.js";
import { readCommit } from "../delta/commit.js";
import { type CommitFile, type LogListing, newestVersion } from "../delta/log-listing.js";
import type { Database } from "../duckdb/database.js";
import { hasCode } from "../model/errors.js";
import { inRanges } from "../model/ranges.js";
import { type Cursor, type KnownTable, newestKnown } from "./known-tables.js";

// How many commits are tried when the first ones turn out to be damaged.
const TRIES = 3;

/** The cheap test, which needs no read. */
export function showsAnchor(log: LogListing, { anchor }: Cursor): boolean {
  if (anchor === null) return false;
  const file =
    log.commits.find((commit) => commit.file.name === anchor.name)?.file ??
    log.checkpoints.find((checkpoint) => checkpoint.files[0].name === anchor.name)?.files[0];
  try {
    return file?.stat().tag === anchor.tag;
  } catch (error) {
    if (hasCode(error, "not-found")) return false;
    throw error;
  }
}

/**
 * Whether a whole log carries on the history that the registry holds for `table`.
 * Null where nothing tells. A storage failure is thrown, since it says nothing about the table.
 */
export async function continues(database: Database, table: KnownTable, log: LogListing): Promise<boolean | null> {
  const { cursor } = table;
  const shared = log.commits.filter(({ version }) => inRanges(cursor.commits, version));
  for (const { version, file } of shared.slice(-TRIES).reverse()) {
    const commit = await unlessDamaged(readCommit(file, () => {}));
    if (!commit) continue;
    const [stored] = await database.rows<{ digest: number }>(
      "SELECT digest FROM _raw.commits WHERE table_id = $id AND version = $version",
      { id: table.id, version },
    );
    return stored?.digest === commit.digest;
  }

  const newest = newestKnown(cursor);
  // With no commit in common, a log that ends before the known one began has started again.
  if (shared.length === 0 && newestVersion(log) < newest) return false;
  const [first] = log.commits;
  // REPLACE TABLE carries on the numbering, and may change the id.
  if (first && newest >= 0 && first.version === newest + 1 && (await idInCommit(first)) !== null) return true;
  const id = await deltaIdIn(log);
  return id === null || table.deltaIds.length === 0 ? null : table.deltaIds.includes(id);
}

/** The oldest metaData.id that the log still shows. */
export async function deltaIdIn(log: LogListing): Promise<string | null> {
  const [first] = log.commits;
  let id = first?.version === 0 ? await idInCommit(first) : null;
  for (const checkpoint of log.checkpoints.slice(0, TRIES)) id ??= await unlessDamaged(readCheckpointId(checkpoint));
  return id;
}

async function idInCommit({ file }: CommitFile): Promise<string | null> {
  let id: string | null = null;
  await unlessDamaged(readCommit(file, (action) => (id ??= deltaIdOf(action))));
  return id;
}

async function unlessDamaged<Result>(reading: Promise<Result>): Promise<Result | null> {
  try {
    return await reading;
  } catch (error) {
    if (hasCode(error, "bad-log-file", "not-found")) return null;
    throw error;
  }
}
