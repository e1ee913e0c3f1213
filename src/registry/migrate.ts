import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Database } from "../duckdb/database.js";
import { contentId } from "../model/content-id.js";
import { DeltaLineageError } from "../model/errors.js";

const FOLDER = new URL("./migrations/", import.meta.url);

/** Migration N is the Nth file. A released one is never edited. */
const MIGRATIONS = readdirSync(FOLDER)
  .filter((name) => name.endsWith(".sql"))
  .sort();

export const FORMAT = MIGRATIONS.length;

/** Where the build leaves an empty registry, since copying one is much faster than making it. Its name tells its migrations. */
export function blankRegistry(): string {
  const scripts = MIGRATIONS.map((name) => readFileSync(new URL(name, FOLDER), "utf8"));
  return fileURLToPath(new URL(`../../dist/registry/migrations/blank-${contentId(scripts)}.db`, import.meta.url));
}

export async function migrate(database: Database, from: number): Promise<void> {
  for (const [index, name] of MIGRATIONS.entries()) {
    if (Number.parseInt(name, 10) !== index + 1) throw new Error(`migration ${index + 1} is missing before ${name}`);
    if (index < from) continue;
    const script = readFileSync(new URL(name, FOLDER), "utf8");
    await database.run(`BEGIN; ${script}\n; UPDATE _raw.registry SET format = ${index + 1}; COMMIT`);
  }
}

/** The number of migrations applied. Refuses a database that this release must not touch. */
export async function readFormat(database: Database, file: string): Promise<number> {
  const [row] = await database.rows<{ format: number }>("SELECT format FROM _raw.registry").catch(() => []);
  if (!row) throw notARegistry(file, "it is a DuckDB database of something else");
  if (row.format > FORMAT) {
    throw newerRegistry(file, `it has format ${row.format}, and this one reads up to ${FORMAT}`);
  }
  return row.format;
}

export function newerRegistry(file: string, reason: string): DeltaLineageError {
  return new DeltaLineageError(
    "newer-registry",
    `${file} comes from a newer release: ${reason}.`,
    "Upgrade delta-lineage.",
  );
}

export function notARegistry(file: string, reason: string, cause?: unknown): DeltaLineageError {
  return new DeltaLineageError(
    "not-a-registry",
    `${file} is not a delta-lineage registry: ${reason}.`,
    "Point --db at a registry or its backup, or at a new file name.",
    cause,
  );
}
