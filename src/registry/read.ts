import { copyFileSync, chmodSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Database, lockHolder } from "../duckdb/database.js";
import type { RegistryPlace } from "../model/access.js";
import { FORMAT, migrate, readFormat } from "./migrate.js";
import { noRegistry } from "./publish.js";
import { publishedFile } from "./published-file.js";
import { explainOpenError } from "./registry-file.js";

/** What a question may do with the registry. */
export type Reader = Pick<Database, "rows" | "all" | "select">;

/** Brings the derived tables of a migrated copy up to date. */
export type Refresh = (database: Database) => Promise<void>;

/** Runs `work` on the published registry, which it never changes. */
export async function readRegistry<Result>(
  place: RegistryPlace,
  refresh: Refresh,
  work: (reader: Reader) => Promise<Result>,
): Promise<Result> {
  const { path, exists } = await publishedFile(place);
  if (!exists) throw noRegistry(path);
  // A stray log is not part of what was published, and may belong to the file's predecessor.
  const hasStrayLog = existsSync(`${path}.wal`);
  const database = await Database.openReadOnly(path).catch((error: unknown) => {
    if (hasStrayLog && lockHolder(error) === null) return null;
    throw explainOpenError(error, path);
  });
  try {
    if (database && !hasStrayLog && (await readFormat(database, path)) === FORMAT) return await work(database);
  } finally {
    database?.close();
  }
  return readCopy(path, refresh, work);
}

/** Works on a migrated private copy, which no other program's lock or log can reach. */
export async function readCopy<Result>(
  path: string,
  refresh: Refresh,
  work: (reader: Reader) => Promise<Result>,
): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), "delta-lineage-"));
  const copy = join(folder, "registry.duckdb");
  let database: Database | undefined;
  try {
    copyFileSync(path, copy);
    chmodSync(copy, 0o600);
    database = await Database.open(copy).catch((error: unknown) => {
      throw explainOpenError(error, path);
    });
    await migrate(database, await readFormat(database, path));
    await refresh(database);
    database.close();
    database = await Database.openReadOnly(copy);
    return await work(database);
  } finally {
    database?.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
