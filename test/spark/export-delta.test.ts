import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { FIXTURE_LAKE, ROOT } from "../support/cli.js";
import { AWKWARD_NAMES, chainOf, viewRows } from "../support/export-lake.js";
import { TestTable, testLake } from "../support/lake.js";

function startSpark(folder: string) {
  const script = [join(ROOT, "test/spark/export_reader.py"), join(folder, "warehouse")];
  const env = { ...process.env, AWS_EC2_METADATA_DISABLED: "true", PYTHONDONTWRITEBYTECODE: "1" };
  const child = spawn(join(ROOT, ".tools/spark-venv/bin/python"), script, { cwd: folder, env });
  onTestFinished(() => void child.stdin.end());
  let errors = "";
  child.stderr.on("data", (text) => (errors += text));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return async (sql: string) => {
    child.stdin.write(`${JSON.stringify(sql)}\n`);
    for (let line = await lines.next(); !line.done; line = await lines.next())
      if (line.value.startsWith("ROWS ")) return JSON.parse(line.value.slice(5));
    throw new Error(errors.slice(-4000));
  };
}

test("Spark reads the export, and an export follows what Spark does to it", { timeout: 1_800_000 }, async () => {
  const lake = testLake();
  const spark = startSpark(lake.folder);
  const chain = chainOf(lake, AWKWARD_NAMES);
  await lake.registry.crawl([lake.root, FIXTURE_LAKE]);
  const table = new TestTable(join(lake.folder, "out"));
  const exported = () => lake.registry.exportDelta(table.location);
  const expectEqual = async () =>
    expect(await spark("SELECT * FROM data_lineage ORDER BY lineage_id")).toEqual(await viewRows(lake.registry));

  await exported();
  await spark(`CREATE TABLE data_lineage USING delta LOCATION '${table.location}'`);
  await expectEqual();
  for (const query of [
    "SELECT source_table, source_version, operation_type FROM data_lineage WHERE target_table = 'agg_daily_sales' ORDER BY run_timestamp DESC",
    // Files are skipped by their statistics here.
    "SELECT lineage_id FROM data_lineage WHERE run_timestamp >= '2024-01-09 18:02:29.013' OR source_version IS NULL ORDER BY 1",
  ]) {
    const rows = await lake.rows(query);
    expect([await spark(query), rows.length > 5]).toEqual([rows, true]);
  }

  await spark("SET spark.databricks.delta.retentionDurationCheck.enabled = false");
  await spark(
    `ALTER TABLE data_lineage SET TBLPROPERTIES ('delta.enableDeletionVectors' = true, 'delta.checkpointPolicy' = 'v2',
       'delta.checkpointInterval' = 1)`,
  );
  // Spark would put the whole of the longest name in a folder's.
  await spark("OPTIMIZE data_lineage WHERE length(target_table) < 100 ZORDER BY (source_table)");
  await spark("VACUUM data_lineage RETAIN 0 HOURS");
  expect(await exported()).toMatchObject({ committed: false });

  await spark("DELETE FROM data_lineage WHERE target_table = 'agg_daily_sales' AND target_version = 1");
  const checkpoints = readdirSync(table.log).filter((name) => /^\d{20}\.checkpoint\./.test(name));
  table.cleanUp(Number.parseInt(checkpoints.sort().at(-1) ?? "", 10));
  chain.append(1, 1);
  await lake.crawl();
  expect(await exported()).toMatchObject({ committed: true, partitions_written: 2 });
  await expectEqual();
});
