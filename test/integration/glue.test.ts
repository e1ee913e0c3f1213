import { spawn } from "node:child_process";
import { devNull } from "node:os";
import {
  CreateDatabaseCommand,
  CreateTableCommand,
  DeleteTableCommand,
  GlueClient,
  type TableInput,
} from "@aws-sdk/client-glue";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { jsonServer, type Reply } from "../support/json-server.js";
import { stamp, testLake } from "../support/lake.js";
import { useEnvironment } from "./support/environment.js";
import { requireTool, tools } from "./support/tools.js";

const SERVE = `
import sys
from moto.server import ThreadedMotoServer
server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()`;
const KEYS = {
  AWS_ACCESS_KEY_ID: "testing",
  AWS_SECRET_ACCESS_KEY: "testing",
  AWS_REGION: "us-east-1",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ALLOW_HTTP: "true",
} as const;
const FILES = { AWS_CONFIG_FILE: devNull, AWS_SHARED_CREDENTIALS_FILE: devNull };

let moto: ReturnType<typeof spawn>;
let motoUrl: string;

beforeAll(async () => {
  moto = spawn(requireTool(tools.python), ["-c", SERVE], {
    env: { ...KEYS, ...FILES },
    stdio: ["pipe", "pipe", "ignore"],
  });
  const port = await new Promise((resolve, reject) => {
    moto.stdout?.once("data", (text) => resolve(String(text).trim()));
    moto.once("exit", () => reject(new Error("moto's server did not start")));
  });
  motoUrl = `http://127.0.0.1:${String(port)}`;
});
beforeEach(() => useEnvironment({ ...KEYS, AWS_ENDPOINT_URL: motoUrl }));
afterAll(() => {
  moto.kill();
});

/** moto neither pages nor throttles, so this does both in front of it. */
async function pagingProxy() {
  const proxy: { url: string; fault?: (action: string, input: Record<string, string>) => Reply | undefined } = {
    url: "",
  };
  proxy.url = await jsonServer(async ({ headers }, text) => {
    const target = String(headers["x-amz-target"]);
    const { NextToken, ...input } = JSON.parse(text);
    const fault = proxy.fault?.(target.split(".")[1], { NextToken, ...input });
    if (fault) return fault;
    const response = await fetch(motoUrl, {
      method: "POST",
      headers: {
        "x-amz-target": target,
        authorization: headers.authorization ?? "",
        "content-type": "application/x-amz-json-1.1",
      },
      body: JSON.stringify(input),
    });
    const body = (await response.json()) as Record<string, unknown[]>;
    const key = ["DatabaseList", "TableList"].find((name) => name in body);
    if (!key) return { status: response.status, body };
    const start = Number(NextToken ?? -2);
    const page = start < 0 ? [] : body[key].slice(start, start + 2);
    return { body: { [key]: page, NextToken: start + 2 < body[key].length ? String(start + 2) : undefined } };
  });
  return proxy;
}

async function catalogIn(region: string, databases: Record<string, TableInput[]>) {
  const client = new GlueClient({
    region,
    endpoint: motoUrl,
    credentials: { accessKeyId: "testing", secretAccessKey: "testing" },
  });
  for (const [DatabaseName, tables] of Object.entries(databases)) {
    await client.send(new CreateDatabaseCommand({ DatabaseInput: { Name: DatabaseName } }));
    for (const TableInput of tables) await client.send(new CreateTableCommand({ DatabaseName, TableInput }));
  }
  return client;
}

const columns = (...names: string[]) => names.map((Name) => ({ Name, Type: "string" }));
const refusal = (__type: string): Reply => ({ status: 400, body: { __type, Message: "no" } });
const athenaView = (Name: string, originalSql: string, ...names: string[]): TableInput => ({
  Name,
  TableType: "VIRTUAL_VIEW",
  ViewOriginalText: `/* Presto View: ${btoa(JSON.stringify({ originalSql, catalog: "awsdatacatalog", schema: "sales" }))} */`,
  ViewExpandedText: "/* Presto View */",
  Parameters: { presto_view: "true", comment: "Presto View" },
  StorageDescriptor: { Columns: columns(...names) },
});

test("Glue's tables, views and links resolve through paging and throttling, and a denied database stays", async () => {
  const lake = testLake();
  lake.table("t1").create(["id", "amount"]);
  lake
    .table("t2")
    .create(["id"], 1, stamp("SELECT id FROM spark_catalog.sales.orders JOIN awsdatacatalog.shared.fx USING (id)"));
  await lake.crawl();
  const client = await catalogIn("eu-west-1", {
    sales: [
      {
        Name: "orders",
        Owner: "sales_team",
        Parameters: { "spark.sql.sources.provider": "delta" },
        StorageDescriptor: {
          Location: "s3://warehouse/sales.db/orders-__PLACEHOLDER__",
          Columns: [{ Name: "col", Type: "array<string>" }],
          SerdeInfo: { Parameters: { path: `file:${lake.root}/t1` } },
        },
      },
      {
        Name: "ids",
        Owner: "owner",
        Parameters: { table_type: "DELTA" },
        StorageDescriptor: { Location: `${lake.root}/t2/` },
      },
      {
        Name: "rates",
        Description: "Daily rates",
        StorageDescriptor: { Location: "s3a://files/rates/", Columns: columns("id", "rate") },
        PartitionKeys: columns("day"),
      },
      { Name: "broken", TableType: "VIRTUAL_VIEW", ViewOriginalText: "/* Presto View: bm8= */" },
    ],
    reports: [
      athenaView("big", 'SELECT "amount" * rate AS total FROM orders JOIN rates USING (id)', "total"),
      {
        Name: "renamed",
        TableType: "VIRTUAL_VIEW",
        ViewOriginalText: "SELECT * FROM big",
        Parameters: { "view.query.out.numCols": "1", "view.query.out.col.0": "total" },
        StorageDescriptor: { Columns: columns("sum") },
      },
    ],
    shared: [{ Name: "fx", TargetTable: { DatabaseName: "sales", Name: "rates" } }],
  });
  await client.send(
    new CreateDatabaseCommand({ DatabaseInput: { Name: "mirror", TargetDatabase: { DatabaseName: "sales" } } }),
  );
  const proxy = await pagingProxy();
  let throttled = 0;
  proxy.fault = (action) => (action === "GetTables" && throttled++ < 2 ? refusal("ThrottlingException") : undefined);
  const source = { kind: "glue", region: "eu-west-1", endpoint: proxy.url } as const;

  const { records, rejections } = await lake.registry.import(source);
  expect([
    records,
    rejections.map(({ message }) => /view (\S+) cannot be decoded/.exec(message)?.[1] ?? message).sort(),
  ]).toEqual([9, ["mirror.broken", "sales.broken"]]);
  expect(await lake.values("SELECT source_table, target_table FROM lineage ORDER BY 1")).toEqual([
    ["orders", "ids"],
    ["sales.rates", "ids"],
  ]);
  expect(
    await lake.values(
      "SELECT source_table, source_column, target_table, target_column FROM column_graph WHERE kind = 'direct' AND target_table LIKE 'reports.%' ORDER BY ALL",
    ),
  ).toEqual([
    ["orders", "amount", "reports.big", "total"],
    ["reports.big", "total", "reports.renamed", "sum"],
    ["sales.rates", "rate", "reports.big", "total"],
  ]);
  expect(await lake.values("SELECT name, description, columns FROM objects WHERE type = 'table'")).toEqual([
    ["sales.rates", "Daily rates", ["id", "rate", "day"]],
  ]);
  expect(await lake.values("SELECT table_name, owner FROM owners")).toEqual([["orders", "sales_team"]]);
  expect(await lake.registry.who("mirror.orders")).toMatchObject({ table_name: "orders" });

  for (const [DatabaseName, Name] of [
    ["sales", "orders"],
    ["sales", "broken"],
    ["reports", "big"],
  ])
    await client.send(new DeleteTableCommand({ DatabaseName, Name }));
  proxy.fault = (_, { DatabaseName, NextToken }) =>
    DatabaseName === "reports" && NextToken ? refusal("AccessDeniedException") : undefined;
  const { code, stderr } = await cli(
    ["import", "catalog", "glue", "--region", "eu-west-1", "--endpoint", proxy.url, "--db", lake.db],
    {
      env: { ...KEYS, ...FILES, AWS_ENDPOINT_URL: proxy.url },
    },
  );
  expect([code, stderr]).toEqual([3, expect.stringMatching(/database reports was left as it was.*glue:GetTables/s)]);
  expect(await lake.column("SELECT name FROM objects WHERE type = 'view' ORDER BY 1")).toEqual([
    "reports.big",
    "reports.renamed",
  ]);
  expect(await lake.registry.who("sales.orders")).toMatchObject({ table_name: "t1" });

  proxy.fault = (action) => (action === "GetTables" ? refusal("ExpiredTokenException") : undefined);
  await expect(lake.registry.import(source)).rejects.toMatchObject({ code: "bad-credentials" });
  await expect(lake.registry.import({ ...source, profile: "absent" })).rejects.toThrow("no AWS profile named absent");
  client.destroy();
});

test("a named catalog is redacted, repeats with nothing new, and leaves another region's alone", async () => {
  const lake = testLake();
  const jdbc = {
    Name: "crm",
    Parameters: { password: "planted" },
    StorageDescriptor: { Location: "jdbc:mysql://db;pwd=planted" },
  };
  const client = await catalogIn("us-west-2", {
    sales: [jdbc, athenaView("v", "SELECT id FROM crm WHERE name = 'planted'", "id")],
    other: [jdbc],
  });
  client.destroy();
  const source = {
    kind: "glue",
    region: "us-west-2",
    endpoint: motoUrl,
    catalogName: "prod",
    databases: ["SAL*"],
  } as const;
  expect(await lake.registry.import(source, { redact: true })).toMatchObject({ records: 2, rejected: 0 });
  expect(await lake.registry.import(source)).toMatchObject({ new_records: 0 });
  expect(await lake.registry.import({ kind: "glue", region: "us-east-2", endpoint: motoUrl })).toMatchObject({
    new_records: 0,
  });
  expect(await lake.values("SELECT source_table, target_table FROM object_lineage")).toEqual([
    ["prod.sales.crm", "prod.sales.v"],
  ]);
  const stored = JSON.stringify(await lake.column("SELECT body FROM _raw.documents"));
  expect(stored).toContain("name = 'redacted_");
  expect(stored).not.toContain("planted");
});
