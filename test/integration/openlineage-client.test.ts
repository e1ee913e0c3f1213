import { join } from "node:path";
import { expect, test } from "vitest";
import { testLake } from "../support/lake.js";
import { python } from "./support/tools.js";

const JOB = `
import sys, uuid
from datetime import datetime, timezone
import pyarrow as pa
from deltalake import write_deltalake
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import DatasetEvent, InputDataset, Job, OutputDataset, Run, RunEvent, RunState, StaticDataset
from openlineage.client.facet_v2 import (
    column_lineage_dataset as columns, dataset_version_dataset as versions, error_message_run, output_statistics_output_dataset,
    ownership_dataset, sql_job)
from openlineage.client.transport.file import FileConfig, FileTransport

lake, events = sys.argv[1:]
client = OpenLineageClient(transport=FileTransport(FileConfig(log_file_path=events, append=True)))
now = lambda: datetime.now(timezone.utc).isoformat()
write = lambda table, **values: write_deltalake(f"{lake}/{table}", pa.table(values), mode="append")

def run(job, inputs, output, work):
    id = str(uuid.uuid4())
    client.emit(RunEvent(eventType=RunState.START, eventTime=now(), run=Run(id), job=job, inputs=inputs))
    try:
        work()
        state, facets = RunState.COMPLETE, {}
    except Exception:
        state, facets = RunState.FAIL, {"errorMessage": error_message_run.ErrorMessageRunFacet("wrong schema", "python")}
    client.emit(RunEvent(eventType=state, eventTime=now(), run=Run(id, facets), job=job, outputs=[output]))

source = ("postgres://db:5432", "shop.public.orders")
copied = columns.Fields([columns.InputField(*source, "total", [columns.Transformation("DIRECT", "IDENTITY")])])
rows = {"outputStatistics": output_statistics_output_dataset.OutputStatisticsOutputDatasetFacet(rowCount=2)}
orders = OutputDataset("file", f"{lake}/orders", facets={"columnLineage": columns.ColumnLineageDatasetFacet({"amount": copied})}, outputFacets=rows)
for _ in range(2):
    run(Job("shop", "load"), [InputDataset(*source)], orders, lambda: write("orders", amount=[1, 2]))

read = InputDataset("file", f"{lake}/orders", facets={"version": versions.DatasetVersionDatasetFacet("0")})
job = Job("shop", "sum", {"sql": sql_job.SQLJobFacet("INSERT INTO sales SELECT sum(amount) FROM orders")})
run(job, [read], OutputDataset("file", f"{lake}/sales"), lambda: write("sales", revenue=[3]))
run(job, [read], OutputDataset("file", f"{lake}/sales"), lambda: write("sales", a=[1], b=[2]))

owners = {"ownership": ownership_dataset.OwnershipDatasetFacet([ownership_dataset.Owner("team:finance")])}
client.emit(DatasetEvent(eventTime=now(), dataset=StaticDataset("file", f"{lake}/sales", facets=owners)))
`;

test("events of the Python client are matched to the commits that deltalake made between them", async () => {
  const lake = testLake();
  const events = join(lake.folder, "events.jsonl");
  await python(JOB, [lake.root, events]);
  await lake.crawl();
  expect(await lake.registry.import({ kind: "openlineage", paths: [events] })).toMatchObject({
    records: 9,
    rejected: 0,
  });
  expect(
    await lake.values(`SELECT source_table, source_version, source_column, target_table, target_version, target_column, certainty
      FROM column_lineage ORDER BY target_table, target_version`),
  ).toEqual([
    ["postgres://db:5432/shop.public.orders", null, "total", "orders", 0, "amount", "unknown"],
    ["postgres://db:5432/shop.public.orders", null, "total", "orders", 1, "amount", "unknown"],
    ["orders", 0, "amount", "sales", 0, "revenue", "exact"],
  ]);
  expect(await lake.values("SELECT job_id, status, to_version, message FROM load_history ORDER BY started_at")).toEqual(
    [
      ["load", "completed", 0, null],
      ["load", "completed", 1, null],
      ["sum", "completed", 0, null],
      ["sum", "failed", null, "wrong schema"],
    ],
  );
  expect(await lake.values("SELECT table_name, owner FROM owners")).toEqual([["sales", "team:finance"]]);
});
