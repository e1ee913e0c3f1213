import { chmodSync, constants, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { Database } from "../duckdb/database.js";
import { limitedTo, MEMORY_VARIABLE, memoryLimit } from "../duckdb/memory-limit.js";
import { DeltaLineageError, messageOf } from "../model/errors.js";
import { blankRegistry, migrate, readFormat } from "./migrate.js";
import { explainOpenError } from "./registry-file.js";

/** A draft, for layers that may not import DuckDB's. */
export type Draft = Database;

export type Work<Result> = (database: Database) => Promise<Result>;

/** Leaves at `draft` a whole registry: a copy of `base`, or a new one, with `work` done. Errors call it `name`. */
export async function writeDraft<Result>(
  { draft, base, name }: { draft: string; base: string | null; name: string },
  work: Work<Result>,
): Promise<Result> {
  const megabytes = memoryLimit();
  const blank = base === null ? blankRegistry() : "";
  const isCopy = base !== null || existsSync(blank);
  // A new file takes its permissions from the user's umask, and not from the package.
  if (base !== null) await copySteadily(base, draft);
  else if (isCopy) writeFileSync(draft, readFileSync(blank));
  // The file's storage format stays at the oldest that DuckDB writes, which clients from 1.1 on can open.
  const database = await Database.open(draft, limitedTo(megabytes, `${draft}.tmp`)).catch((error: unknown) => {
    throw base === null ? error : explainOpenError(error, name);
  });
  try {
    await migrate(database, isCopy ? await readFormat(database, name) : 0);
    const result = await work(database);
    // Without this, committed rows would still be in the draft's log and not in the file.
    await database.run("CHECKPOINT");
    return result;
  } catch (error) {
    if (error instanceof DeltaLineageError || !isOutOfMemory(error)) throw error;
    throw new DeltaLineageError(
      "registry-failed",
      `${name} is unchanged, because DuckDB needed more than ${megabytes} MB to write it.`,
      `Set ${MEMORY_VARIABLE} to a larger number.`,
      error,
    );
  } finally {
    database.close();
  }
}

export function isOutOfMemory(error: unknown): boolean {
  return /Out of Memory Error|failed to pin block/.test(messageOf(error));
}

/** Someone with the published file open for writing may change it under the copy. */
async function copySteadily(path: string, draft: string): Promise<void> {
  for (let attempt = 0; attempt < 3; attempt++) {
    const before = statSync(path).mtimeMs;
    await copyFile(path, draft, constants.COPYFILE_FICLONE);
    const { mode } = statSync(draft);
    if (!(mode & 0o200)) chmodSync(draft, mode | 0o200);
    if (statSync(path).mtimeMs === before) return;
  }
  throw new DeltaLineageError("registry-busy", `Another program keeps changing ${path}.`, "Open it read-only there.");
}
