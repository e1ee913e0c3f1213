import { readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { Database } from "../../src/duckdb/database.js";
import { ROOT } from "./cli.js";

export async function alter(db: string, sql: string) {
  const database = await Database.open(db);
  await database.run(`${sql}; CHECKPOINT`);
  database.close();
}

/** Writes a registry anew with only the first migrations, and nothing derived. */
export async function inFormat(db: string, format: number) {
  renameSync(db, `${db}.newer`);
  const [database, folder] = [await Database.open(db), join(ROOT, "src/registry/migrations")];
  for (const name of readdirSync(folder).sort().slice(0, format))
    await database.run(readFileSync(join(folder, name), "utf8"));
  const tables = await database.rows<{ name: string }>(
    "SELECT schema_name || '.' || table_name AS name FROM duckdb_tables() WHERE schema_name <> '_derived'",
  );
  const copies = tables.map(({ name }) => `TRUNCATE ${name}; INSERT INTO ${name} FROM newer.${name};`);
  await database.run(`ATTACH '${db}.newer' AS newer (READ_ONLY); ${copies.join("")}
    DETACH newer; UPDATE _raw.registry SET format = ${format}, derivation = 0`);
  database.close();
}
