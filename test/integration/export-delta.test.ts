import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ListObjectsV2Command, PutObjectCommand } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { cli, FIXTURE_LAKE } from "../support/cli.js";
import { AWKWARD_NAMES, chainOf, viewRows } from "../support/export-lake.js";
import { testLake } from "../support/lake.js";
import { useEnvironment } from "./support/environment.js";
import { type Minio, startMinio } from "./support/minio.js";
import { python } from "./support/tools.js";

let minio: Minio;
beforeAll(async () => {
  minio = await startMinio();
  await minio.createBucket("ops");
});
beforeEach(() => useEnvironment(minio.env));
afterAll(() => minio.stop());

const QUERY =
  "SELECT source_table, source_version, operation_type FROM data_lineage WHERE target_table = 'agg_daily_sales' ORDER BY run_timestamp DESC";

const READ_THEN_MAINTAIN = `
import json, os, sys
import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder

def rows(table, sql):
    return pa.table(QueryBuilder().register("data_lineage", table).execute(sql).read_all()).to_pylist()

seen = []
for location in sys.argv[3:]:
    table = DeltaTable(location)
    seen.append([rows(table, "SELECT * FROM data_lineage ORDER BY lineage_id"), rows(table, sys.argv[1])])
    if sys.argv[2] == "maintain":
        table.alter.set_table_properties({"delta.logRetentionDuration": "interval 0 seconds"})
        table.optimize.z_order(["source_table"])
        table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False)
        table.create_checkpoint()
        table.cleanup_metadata()
print(json.dumps(seen, default=lambda time: round(time.timestamp() * 1000)), flush=True)
os._exit(0)
`;

const keysUnder = async (Prefix: string) =>
  (await minio.client.send(new ListObjectsV2Command({ Bucket: "ops", Prefix }))).Contents?.map(({ Key }) => Key) ?? [];

test("deltalake reads the export on disk and S3, and exports go on after it has optimized, vacuumed and cleaned up", async () => {
  const lake = testLake();
  // deltalake's OPTIMIZE would put the whole of the longest name in a folder's.
  const chain = chainOf(
    lake,
    AWKWARD_NAMES.filter((name) => name.length < 100),
  );
  await lake.registry.crawl([lake.root, FIXTURE_LAKE]);
  const locations = [join(lake.folder, "out"), "s3://ops/meta/data_lineage"];
  const exported = () => Promise.all(locations.map((location) => lake.registry.exportDelta(location)));
  const expectEqual = async (then: string) => {
    const wanted = [await viewRows(lake.registry), await lake.rows(QUERY)];
    expect(wanted[1]).toHaveLength(8);
    expect(JSON.parse(await python(READ_THEN_MAINTAIN, [QUERY, then, ...locations], { env: minio.env }))).toEqual([
      wanted,
      wanted,
    ]);
  };

  const [[first], second] = await Promise.all([exported(), lake.registry.exportDelta(locations[1])]);
  expect([first.version, second.version]).toEqual([0, 0]);
  expect(await keysUnder("meta/")).toHaveLength(first.partitions + 1);
  await expectEqual("maintain");
  expect(await keysUnder("meta/data_lineage/_delta_log/00000000000000000000")).toEqual([]);

  expect(await exported()).toMatchObject([{ committed: false }, { committed: false }]);
  chain.append(1, 1);
  await lake.crawl();
  expect(await exported()).toMatchObject([{ partitions_written: 1 }, { partitions_written: 1 }]);
  await expectEqual("stop");

  // The endpoint comes from the configuration, and the environment's leads to no S3 API.
  const config = join(lake.folder, "delta-lineage.yaml");
  writeFileSync(config, `roots:\n  - path: s3://ops\n    endpoint: ${minio.endpoint}\n`);
  await minio.client.send(new PutObjectCommand({ Bucket: "ops", Key: "used/notes.txt", Body: "mine" }));
  const env = { ...minio.env, AWS_ENDPOINT_URL: `${minio.endpoint}/minio/nothing` };
  expect(await cli(["export", "delta", "s3://ops/used", "--db", lake.db, "--config", config], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("holds notes.txt and is no Delta table"),
  });
  expect(await keysUnder("used/")).toEqual(["used/notes.txt"]);
});
