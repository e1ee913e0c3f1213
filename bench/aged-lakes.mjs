// Made-up lakes whose logs repeat themselves, as real ones do after some years. The same arguments give the same bytes.
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const START = Date.UTC(2022, 0, 1);
const DAY = 86_400_000;

const uuid = (...seed) =>
  createHash("sha256")
    .update(seed.join("/"))
    .digest("hex")
    .replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
const names = (count) => Array.from({ length: count }, (_, at) => `column_${at}`);
const field = (name, metadata = {}) => ({ name, type: "long", nullable: true, metadata });
const fields = (count) => names(count).map((name) => field(name));
const pathOf = (table, version) => `part-00000-${uuid(table, version)}-c000.snappy.parquet`;

function definition(id, columns, createdTime = START) {
  const schemaString = JSON.stringify({ type: "struct", fields: columns });
  const format = { provider: "parquet", options: {} };
  return { metaData: { id, format, schemaString, partitionColumns: [], configuration: {}, createdTime } };
}

/** Gives the size of the file. */
function commit(root, table, version, timestamp, { info, actions = [], replaces = false }) {
  const commitInfo = {
    timestamp,
    operation: replaces ? "CREATE OR REPLACE TABLE AS SELECT" : "WRITE",
    operationParameters: replaces ? { partitionBy: "[]", properties: "{}" } : { mode: "Append", partitionBy: "[]" },
    ...(version > 0 && { readVersion: version - 1 }),
    isolationLevel: "Serializable",
    operationMetrics: { numFiles: "1", numOutputRows: String(1000 + version) },
    engineInfo: "Apache-Spark/3.5.3 Delta-Lake/3.3.0",
    txnId: uuid("txn", table, version),
    ...info,
  };
  const stats = JSON.stringify({ numRecords: 1000 + version });
  const add = { path: pathOf(table, version), partitionValues: {}, size: 9000, dataChange: true, stats };
  const all = [
    { commitInfo },
    ...(version === 0 ? [{ protocol: { minReaderVersion: 1, minWriterVersion: 2 } }] : []),
    ...actions,
    { add },
    ...(replaces && version > 0 ? [{ remove: { path: pathOf(table, version - 1), dataChange: true } }] : []),
  ];
  const text = `${all.map((action) => JSON.stringify(action)).join("\n")}\n`;
  if (version === 0) mkdirSync(join(root, table, "_delta_log"), { recursive: true });
  writeFileSync(join(root, table, "_delta_log", `${String(version).padStart(20, "0")}.json`), text);
  return text.length;
}

const created = (table, version, width) => (version === 0 ? [definition(uuid(table), fields(width))] : []);

/** One table in four gets a new id each day, as from open-source Spark, and one in four stamps its SQL. */
function rebuiltDaily(root, version, _isNew, tables = 200) {
  const columns = fields(50);
  let bytes = 0;
  for (let at = 0; at < tables; at++) {
    const [table, timestamp] = [`t${at}`, START + version * DAY + at * 1000];
    const day = new Date(timestamp).toISOString().slice(0, 10);
    const sql = `CREATE OR REPLACE TABLE ${table} AS SELECT ${names(50).join(", ")} FROM t${at - 1} WHERE column_0 <= '${day}'`;
    const userMetadata = JSON.stringify({ sql, jobId: `build_${table}`, runId: uuid("run", version) });
    bytes += commit(root, table, version, timestamp, {
      info: { userName: "dbt", ...(at % 4 === 1 && { userMetadata }) },
      actions: [at % 4 === 0 ? definition(uuid(table, version), columns, timestamp) : definition(uuid(table), columns)],
      replaces: true,
    });
  }
  return bytes;
}

function streamed(root, version, isNew) {
  const timestamp = START + version * 10_000;
  const checkpoint = join(root, "checkpoints/sink");
  if (version === 0) {
    mkdirSync(join(checkpoint, "offsets"), { recursive: true });
    writeFileSync(join(checkpoint, "metadata"), JSON.stringify({ id: "query" }));
  }
  const offset = { sourceVersion: 1, reservoirId: uuid("source"), reservoirVersion: version + 1, index: -1 };
  const lines = ["v1", JSON.stringify({ batchTimestampMs: timestamp + 1000 }), JSON.stringify(offset)];
  writeFileSync(join(checkpoint, "offsets", String(version)), lines.join("\n"));
  const source = isNew
    ? { info: { operation: "ADD COLUMNS" }, actions: [definition(uuid("source"), fields(8 + (version % 100) + 1))] }
    : { actions: created("source", version, 8) };
  const operationParameters = { outputMode: "Append", queryId: "query", epochId: String(version) };
  return (
    commit(root, "source", version, timestamp, source) +
    commit(root, "sink", version, timestamp + 5000, {
      info: { operation: "STREAMING UPDATE", operationParameters },
      actions: [...created("sink", version, 8), { txn: { appId: "query", version } }],
    })
  );
}

const hourly = (version) => START + version * 3_600_000;
const LONG_SQL = `INSERT INTO wide SELECT ${names(300)
  .map((name) => `coalesce(${name}, 0) AS ${name}`)
  .join(", ")} FROM source`;

/** `write(root, version, isNew)` writes that version of every table, and gives the bytes. `age` is the versions at full age. */
export const SHAPES = {
  daily: { title: "200 tables of 50 columns, rebuilt daily", age: 1095, write: rebuiltDaily },
  replaced: {
    title: "300 columns, replaced again and again",
    age: 3000,
    write: (root, version) =>
      commit(root, "t", version, hourly(version), { actions: [definition(uuid("t"), fields(300))], replaces: true }),
  },
  evolving: {
    title: "2,000 columns, with a new one in each commit",
    age: 500,
    write: (root, version) =>
      commit(root, "t", version, hourly(version), { actions: [definition(uuid("t"), fields(2000 + version))] }),
  },
  identity: {
    title: "An identity column",
    age: 10_000,
    write(root, version) {
      const id = field("id", { "delta.identity.start": 1, "delta.identity.highWaterMark": version * 1000 });
      return commit(root, "t", version, hourly(version), { actions: [definition(uuid("t"), [id, ...fields(49)])] });
    },
  },
  stream: { title: "ADD COLUMNS on a stream's source", age: 100_000, repeats: false, write: streamed },
  stamped: {
    title: "A statement of 300 columns, stamped on each commit",
    age: 15_000,
    write: (root, version) =>
      (version === 0 ? commit(root, "source", 0, START - DAY, { actions: created("source", 0, 300) }) : 0) +
      commit(root, "wide", version, hourly(version), {
        info: {
          userMetadata: JSON.stringify({ sql: `${LONG_SQL} WHERE column_0 = ${version}`, runId: uuid(version) }),
        },
        actions: created("wide", version, 300),
      }),
  },
};

/** Two commits, of which the second has 60 MB of text that does not repeat. */
export function writeLongNote(root) {
  const userMetadata = Array.from({ length: 1_620_000 }, (_, at) => uuid(at)).join(" ");
  commit(root, "t", 0, START, { actions: created("t", 0, 8) });
  return commit(root, "t", 1, START + DAY, { info: { userMetadata } });
}
