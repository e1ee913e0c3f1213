import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cli } from "../support/cli.js";
import { dropColumnWith } from "../support/column-drop.js";
import { testLake } from "../support/lake.js";
import { startMinio } from "./support/minio.js";
import { python, tools } from "./support/tools.js";

const WRITE = `import sys, pyarrow as pa
from deltalake import CommitProperties, write_deltalake
orders = pa.table({"id": [1, 2], "code": ["a", "b"]})
write_deltalake(sys.argv[1] + "/orders", orders)
stamp = CommitProperties(custom_metadata={"sql": "SELECT code FROM orders"})
write_deltalake(sys.argv[1] + "/by_code", orders.select(["code"]), commit_properties=stamp)`;

// delta-rs has no DDL, so it drops a column by writing the table anew. test/spark hands the same DDL to spark-sql.
const EXECUTOR = `import re, sys
from deltalake import DeltaTable, write_deltalake
path, column = re.fullmatch(r"ALTER TABLE delta.\`(.+)\` DROP COLUMN \`(.+)\`;\\n", sys.stdin.read()).groups()
write_deltalake(path, DeltaTable(path).to_pyarrow_table().drop_columns(column), mode="overwrite", schema_mode="overwrite")`;

test("a column drop goes from request to verified completion, with delta-rs as the executor", async () => {
  const { root, folder } = testLake();
  await python(WRITE, [root]);
  expect(await dropColumnWith([tools.python, "-c", EXECUTOR], folder)).toMatchObject({ version: 1 });
  const read = "import sys, deltalake; print([f.name for f in deltalake.DeltaTable(sys.argv[1]).schema().fields])";
  expect(await python(read, [`${root}/orders`])).toBe("['id']\n");
});

test("of two machines that execute one request, with the table and the registry in a bucket, one runs the DDL", async () => {
  const minio = await startMinio();
  onTestFinished(minio.stop);
  const { folder } = testLake();
  await minio.createBucket("data");
  await python(WRITE, ["s3://data/lake"], { env: minio.env });
  const changes = { executor: [tools.python, "-c", EXECUTOR] };
  const configuration = { db: "s3://data/lineage.duckdb", roots: "s3://data/lake", changes };
  writeFileSync(join(folder, "delta-lineage.yaml"), JSON.stringify(configuration));
  const on = (machine: string, ...args: string[]) =>
    cli([...args, "--format", "json"], {
      cwd: folder,
      env: { ...minio.env, DELTA_LINEAGE_CACHE: join(folder, machine) },
    });
  await on("one", "crawl");
  const created = await on("one", "change", "create", "orders.code", "--change", "drop-column", "--description", "x");
  const [{ id }] = JSON.parse(created.stdout);
  await on("one", "change", "analyze", id);
  await on("other", "change", "approve", id, "--as", "steward");
  const runs = await Promise.all(["one", "other"].map((machine) => on(machine, "change", "execute", id)));
  expect(runs.filter(({ stderr }) => stderr.includes("Handing"))).toMatchObject([{ code: 0 }]);
  expect(JSON.parse((await on("one", "change", "list")).stdout)).toMatchObject([{ state: "completed", version: 1 }]);
});
