import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Database } from "../../src/duckdb/database.js";
import { ROOT } from "./cli.js";

export async function alter(db: string, sql: string) {
  const database = await Database.open(db);
  await database.run(`${sql}; CHECKPOINT`);
  database.close();
}

const format7 = (name: string) => gunzipSync(readFileSync(join(ROOT, "fixtures/format-7", `${name}.gz`)));

/** Puts at `db` a registry that the release of format 7 wrote, and gives the rows that its views had there. */
export function released(db: string, name: "everyday" | "rolled-back" = "everyday") {
  writeFileSync(db, format7(`${name}.db`));
  return JSON.parse(format7(`${name}.db.rows.json`).toString()) as Record<string, Record<string, unknown>[]>;
}
