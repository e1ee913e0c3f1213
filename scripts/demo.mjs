// Crawls the example lake into demo.duckdb and asks it the first questions.
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";

const DB = "demo.duckdb";
const COLUMN_LINEAGE = `SELECT DISTINCT source_table, source_column, expression, target_table, target_column
    FROM column_lineage WHERE target_column IN ('amount', 'total_revenue') ORDER BY 1 DESC`;

function show(...args) {
  console.log(`\n$ delta-lineage ${args.map((arg) => (arg.includes(" ") ? `"${arg}"` : arg)).join(" ")}\n`);
  const { status } = spawnSync(process.execPath, ["dist/cli/main.js", ...args, "--db", DB], { stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

rmSync(DB, { force: true });
show("crawl", "fixtures/lake");
show("who", "clean_orders", "v2");
show("sql", COLUMN_LINEAGE);
console.log(`\nExplore it in a browser:\n  node dist/cli/main.js serve --db ${DB}`);
console.log(`\nOr ask your own questions, such as:\n  node dist/cli/main.js taint raw_orders@v6 --db ${DB}`);
