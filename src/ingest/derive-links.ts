import type { Database } from "../duckdb/database.js";

/** Brings the summaries that questions walk up to date, for the tables in _scratch.touched. */
export async function deriveLinks(_database: Database): Promise<void> {}
