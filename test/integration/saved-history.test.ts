import { join } from "node:path";
import { expect, test } from "vitest";
import { openRegistry } from "../../src/index.js";
import { testLake } from "../support/lake.js";
import { python } from "./support/tools.js";

const WRITE = `
import json, sys
import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, write_deltalake
root, out = sys.argv[1:]
def rows(*ids):
    return pa.table({"id": ids, "n": ids})
write_deltalake(f"{root}/source", rows(1))
for name in ("twin", "t"):
    path = f"{root}/{name}"
    stamp = {"userName": "etl", "job": "load", "sources": json.dumps([{"table": "source", "version": 0}])}
    write_deltalake(path, rows(1, 2, 3), commit_properties=CommitProperties(custom_metadata=stamp))
    write_deltalake(path, rows(4), mode="append")
    table = DeltaTable(path)
    table.update({"n": "n + 1"}, predicate="id = 1")
    table.delete("id = 2")
    table.merge(rows(3, 9), "s.id = t.id", source_alias="s", target_alias="t").when_matched_update_all().when_not_matched_insert_all().execute()
    table.optimize.compact()
    table.restore(1)
    write_deltalake(path, rows(7, 8), mode="overwrite")
    write_deltalake(path, rows(5), mode="append")
    table = DeltaTable(path)
    table.create_checkpoint()
    json.dump(list(table.history()), open(f"{out}/{name}.json", "w"))`;

test("deltalake's history() gives what a crawl of the expired commits gave", async () => {
  const lake = testLake();
  await python(WRITE, [lake.root, lake.folder]);
  const whole = openRegistry(join(lake.folder, "whole.duckdb"));
  await whole.crawl(lake.root);
  lake.table("t").cleanUp(8);
  await lake.crawl();
  const history = (name: string) =>
    lake.registry.import({ kind: "history", table: "t", path: join(lake.folder, `${name}.json`) });
  await expect(history("twin")).rejects.toThrow("contradicts the log of t");
  expect(await history("t")).toMatchObject({ records: 9, new_records: 8, rejected: 0, added_edges: 2 });

  for (const query of [
    "SELECT table_name, version, committed_at, time_source, operation, effect, user_name, user_source, job_id, engine FROM commits ORDER BY ALL",
    "FROM lineage ORDER BY ALL",
  ])
    expect(await lake.rows(query)).toEqual((await whole.sql(query)).rows);
  const counts =
    "SELECT rows_added, rows_updated, rows_deleted, files_added, files_removed FROM commits WHERE table_name = 't' ORDER BY version";
  const truth = (await whole.sql(counts)).rows.flatMap((row) => Object.values(row));
  const stated = (await lake.values(counts)).flat();
  expect(stated.map((count, at) => count ?? truth[at])).toEqual(truth);
  expect(stated.filter((count) => count === null).length).toBeLessThan(6);
});
