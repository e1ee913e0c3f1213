import { closeSync, constants, existsSync, fsyncSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { dirname } from "node:path";
import { Database } from "../duckdb/database.js";
import type { RegistryPlace } from "../model/access.js";
import { DeltaLineageError } from "../model/errors.js";
import { lockRegistry } from "./lock.js";
import { migrate, readFormat } from "./migrate.js";
import { explainFileError, explainOpenError, inspectFile } from "./registry-file.js";

export interface WriteOptions {
  /** Whether to start a registry where there is none. */
  readonly create: boolean;
  readonly onNotice?: (message: string) => void;
}

/**
 * Runs `work` on a private copy of the registry, and puts the copy in its place with one rename.
 * The published file is never opened, so readers and writers do not meet, and a failure leaves it as it was.
 */
export async function writeRegistry<Result>(
  place: RegistryPlace,
  options: WriteOptions,
  work: (database: Database) => Promise<Result>,
): Promise<Result> {
  const { path, exists } = inspectFile(place.file);
  if (!exists && !options.create) throw noRegistry(path);
  if (!existsSync(dirname(path))) {
    throw new DeltaLineageError(
      "registry-failed",
      `The folder of ${path} does not exist.`,
      "Create it, or change --db.",
    );
  }
  const draft = `${path}.draft`;
  try {
    const unlock = await lockRegistry(path);
    try {
      discard(draft);
      const result = await onDraft(path, draft, work);
      publish(draft, path, options);
      return result;
    } finally {
      discard(draft);
      unlock();
    }
  } catch (error) {
    throw explainFileError(error, path);
  }
}

export function noRegistry(path: string): DeltaLineageError {
  return new DeltaLineageError(
    "no-registry",
    `There is no registry at ${path}.`,
    "Make one with `delta-lineage crawl ROOT`, or name another with --db.",
  );
}

async function onDraft<Result>(
  path: string,
  draft: string,
  work: (database: Database) => Promise<Result>,
): Promise<Result> {
  const exists = existsSync(path);
  if (exists) await copySteadily(path, draft);
  // The file's storage format stays at the oldest that DuckDB writes, which clients from 1.1 on can open.
  const database = await Database.open(draft).catch((error: unknown) => {
    throw exists ? explainOpenError(error, path) : error;
  });
  try {
    await migrate(database, exists ? await readFormat(database, path) : 0);
    const result = await work(database);
    // Without this, committed rows would still be in the draft's log and not in the file.
    await database.run("CHECKPOINT");
    return result;
  } finally {
    database.close();
  }
}

/** Someone with the published file open for writing may change it under the copy. */
async function copySteadily(path: string, draft: string): Promise<void> {
  for (let attempt = 0; attempt < 3; attempt++) {
    const before = statSync(path).mtimeMs;
    await copyFile(path, draft, constants.COPYFILE_FICLONE);
    if (statSync(path).mtimeMs === before) return;
  }
  throw new DeltaLineageError("registry-busy", `Another program keeps changing ${path}.`, "Open it read-only there.");
}

function publish(draft: string, path: string, options: WriteOptions): void {
  sync(draft);
  // A log left by a read-write session would replay into the new file.
  const log = `${path}.wal`;
  if (existsSync(log)) {
    const aside = `${log}.${Date.now()}.set-aside`;
    renameSync(log, aside);
    options.onNotice?.(`Another program wrote to ${path}. Its unsaved changes were moved to ${aside}.`);
  }
  renameSync(draft, path);
  if (process.platform !== "win32") sync(dirname(path));
}

function sync(path: string): void {
  const handle = openSync(path, process.platform === "win32" ? "r+" : "r");
  try {
    fsyncSync(handle);
  } finally {
    closeSync(handle);
  }
}

function discard(draft: string): void {
  for (const suffix of ["", ".wal", ".wal.checkpoint", ".wal.recovery", ".tmp"]) {
    rmSync(draft + suffix, { recursive: true, force: true });
  }
}
