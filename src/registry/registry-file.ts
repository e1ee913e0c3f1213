import { closeSync, existsSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { lockHolder } from "../duckdb/database.js";
import { DeltaLineageError, messageOf, systemCode } from "../model/errors.js";
import { newerRegistry, notARegistry } from "./migrate.js";

export interface RegistryFile {
  /** With links resolved, so that publishing replaces the file and not a link to it. */
  readonly path: string;
  readonly exists: boolean;
}

/** Looks at the file before DuckDB does, which would open a CSV or SQLite file as if it were a database. */
export function inspectFile(file: string): RegistryFile {
  if (file === "" || /^[a-z][a-z0-9+.-]+:\/\//i.test(file)) {
    throw new DeltaLineageError("usage", `"${file}" is not a file on this machine.`, "Give --db a file's path.");
  }
  if (!existsSync(file)) return { path: resolve(file), exists: false };
  const path = realpathSync(file);
  if (!statSync(path).isFile()) throw notARegistry(path, "it is not a file");
  const header = Buffer.alloc(12);
  try {
    const handle = openSync(path, "r");
    const length = readSync(handle, header);
    closeSync(handle);
    if (length === 0) throw notARegistry(path, "it is empty");
  } catch (error) {
    throw explainFileError(error, path);
  }
  if (header.toString("latin1", 8) !== "DUCK") throw notARegistry(path, "it is not a DuckDB database");
  return { path, exists: true };
}

export function explainOpenError(error: unknown, path: string): DeltaLineageError {
  const holder = lockHolder(error);
  if (holder !== null) {
    return new DeltaLineageError(
      "registry-busy",
      `${path} is open for writing in ${holder}.`,
      "Close it there, or open it read-only (duckdb -readonly).",
      error,
    );
  }
  const message = messageOf(error);
  if (/database file with version number|newer version of DuckDB/i.test(message)) {
    return newerRegistry(path, "a newer DuckDB wrote it");
  }
  return notARegistry(path, `DuckDB cannot open it (${message.split("\n")[0]})`, error);
}

/** Turns a failure of the disk under the registry into a clear error, and passes others on. */
export function explainFileError(error: unknown, path: string): unknown {
  const message = messageOf(error).split("\n")[0] ?? "";
  if (error instanceof DeltaLineageError || !(systemCode(error)?.match(/^E[A-Z]+$/) || /IO Error/.test(message))) {
    return error;
  }
  return new DeltaLineageError(
    "registry-failed",
    `${path} could not be used, and is unchanged: ${message}.`,
    "Check that its folder exists, may be written, and has room for a second copy of the file.",
    error,
  );
}
