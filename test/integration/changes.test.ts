import { expect, test } from "vitest";
import { dropColumnWith } from "../support/column-drop.js";
import { testLake } from "../support/lake.js";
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
