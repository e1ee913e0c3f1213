import { readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { openRegistry } from "../../src/index.js";
import { ROOT, run } from "../support/cli.js";
import { dropColumnWith } from "../support/column-drop.js";
import { testLake } from "../support/lake.js";

const [BIN, JARS] = [join(ROOT, ".tools/spark-venv/bin"), join(ROOT, ".tools/spark-jars")];
const ENV = { PATH: BIN + delimiter + process.env.PATH, SPARK_LOCAL_IP: "127.0.0.1" };
const SETTINGS = [
  "spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension",
  "spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog",
  "spark.ui.enabled=false",
  "spark.databricks.delta.snapshotPartitions=1",
];

test("a column drop goes from request to verified completion, with spark-sql as the executor", {
  timeout: 900_000,
}, async () => {
  const { root, folder, db, registry } = testLake();
  const jars = readdirSync(JARS).flatMap((name) => (name.endsWith(".jar") ? join(JARS, name) : []));
  const executor = [
    "spark-sql",
    "--master",
    "local[1]",
    "--jars",
    jars.join(),
    ...SETTINGS.flatMap((setting) => ["--conf", setting]),
  ];
  const sparkSql = (input: string) => run(executor[0], executor.slice(1), { cwd: folder, env: ENV, input });
  const select = `SELECT code FROM delta.\`${root}/orders\``;
  await sparkSql(`CREATE TABLE delta.\`${root}/orders\` USING delta
      TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true')
      AS SELECT 1 AS id, 'a' AS code, 2 AS \`it's; odd\`, array(named_struct('sku', 1)) AS items;
    SET spark.databricks.delta.commitInfo.userMetadata=${select};
    CREATE TABLE delta.\`${root}/by_code\` USING delta AS ${select};\n`);
  expect(await dropColumnWith(executor, folder, ENV)).toMatchObject({ version: 1 });

  const approved = async (table: string, draft) => {
    const { id } = await registry.createChange(table, { description: "A test", ...draft });
    await registry.analyzeChange(id);
    return registry.approveChange(id, { as: "steward" });
  };
  // Spark takes each other kind's DDL too, and the next crawl matches them.
  const others = [
    await approved("orders", { change: "rename-column", column: "it's; odd", newName: "a b" }),
    await approved("orders", { change: "alter-column", column: "id", type: "bigint" }),
    await approved("orders", { change: "add-column", column: "items.price", type: "decimal(9,2)" }),
    await approved("orders", { change: "truncate-table" }),
  ];
  await sparkSql(others.map(({ ddl }) => `${ddl}\n`).join(""));
  await registry.crawl(root);
  expect(await Promise.all(others.map(async ({ id }) => (await registry.change(id)).version))).toEqual([2, 3, 4, 5]);

  // It refuses this for a table with no column mapping.
  const { id } = await approved("by_code", { change: "rename-column", column: "code", newName: "label" });
  const elsewhere = ["env", "-C", folder, ...Object.entries(ENV).map((pair) => pair.join("=")), ...executor];
  expect(await openRegistry(db, { changes: { executor: elsewhere } }).executeChange(id)).toMatchObject({
    state: "failed",
    reason: expect.stringMatching(/exited with code 1.*DELTA_UNSUPPORTED_RENAME_COLUMN/),
  });
});
