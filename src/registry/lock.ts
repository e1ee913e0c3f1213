import { rmSync, statSync } from "node:fs";
import { Database, lockHolder } from "../duckdb/database.js";
import { DeltaLineageError } from "../model/errors.js";

// The system's file locks do not keep one process's own writers apart.
const heldHere = new Set<string>();

/**
 * Keeps other writers of `registry` out until the result is called.
 * The lock is an empty DuckDB file held open: DuckDB takes a system lock, which Node cannot,
 * and the system frees it when the holder dies.
 */
export async function lockRegistry(registry: string): Promise<() => void> {
  const path = `${registry}.lock`;
  if (heldHere.has(path)) throw busy(registry, "this process");
  heldHere.add(path);
  try {
    const database = await take(path, registry);
    return () => {
      rmSync(path, { force: true });
      database.close();
      heldHere.delete(path);
    };
  } catch (error) {
    heldHere.delete(path);
    throw error;
  }
}

async function take(path: string, registry: string): Promise<Database> {
  const identity = (): string | undefined => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && `${stats.ino}/${stats.birthtimeMs}`;
  };
  for (let attempt = 0; attempt < 5; attempt++) {
    const before = identity();
    try {
      const database = await Database.open(path, { threads: "1" });
      // A holder deletes the file as it leaves, and a lock on a deleted file keeps nobody out.
      if (before !== undefined && before === identity()) return database;
      database.close();
    } catch (error) {
      const holder = lockHolder(error);
      if (holder !== null) throw busy(registry, holder);
      if (before === undefined || !/not a valid DuckDB|Could not read enough|checksum/i.test(String(error)))
        throw error;
      // Its maker died halfway.
      if (before === identity()) rmSync(path, { force: true });
    }
  }
  throw busy(registry, "another process");
}

function busy(registry: string, holder: string): DeltaLineageError {
  return new DeltaLineageError(
    "registry-busy",
    `Another writer holds ${registry}: ${holder}.`,
    "Try again when it has finished.",
  );
}
