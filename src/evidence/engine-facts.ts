import { asInt64, asInteger, asObject, asText, type Int64, isObject, type JsonObject } from "../core/json.js";
import { DEFAULT_DIALECT } from "../core/settings.js";
import { asTime } from "../core/time.js";

/** What the engine itself recorded, as opposed to what the writer's code stamped. */
export interface EngineFacts {
  readonly operation: string | null;
  readonly engine: string | null;
  readonly writerTime: number | null;
  readonly inCommitTime: number | null;
  readonly readVersion: number | null;
  readonly userName: string | null;
  readonly userId: string | null;
  readonly jobId: string | null;
  readonly jobName: string | null;
  readonly runId: string | null;
  readonly notebook: string | null;
  readonly clusterId: string | null;
  readonly queryId: string | null;
}

function engineOf(info: JsonObject): string | null {
  const named = asText(info["engineInfo"]) ?? asText(info["clientVersion"]);
  if (named !== null) return named;
  const [oldDeltaRs, cluster, kernel] = ["delta-rs", "clusterId", "kernelVersion"].map((key) => asText(info[key]));
  if (oldDeltaRs) return `delta-rs.${oldDeltaRs}`;
  if (cluster?.startsWith("trino-")) return `Trino${/^trino(-\d+)/.exec(cluster)?.[1]?.replace("-", "/") ?? ""}`;
  if (kernel) return `Kernel/${kernel}`;
  if (asObject(info["tags"])["XTABLE_METADATA"] !== undefined) return "XTable";
  return cluster || isObject(info["notebook"]) ? "Databricks-Runtime" : null;
}

/** delta-rs records no identity of its own: whatever it has, the caller supplied for that one commit. */
export function isDeltaRs(info: JsonObject): boolean {
  return (
    [info["engineInfo"], info["clientVersion"]].some((name) => asText(name)?.startsWith("delta-rs")) ||
    "delta-rs" in info
  );
}

export function engineFactsOf(info: JsonObject): EngineFacts {
  const parameters = asObject(info["operationParameters"]);
  const job = isObject(info["job"]) ? info["job"] : {};
  const notebook = asObject(info["notebook"]);
  const readVersion = asInteger(info["readVersion"]);
  return {
    operation: asText(info["operation"]),
    engine: engineOf(info),
    writerTime: asTime(info["timestamp"]),
    inCommitTime: asTime(info["inCommitTimestamp"]),
    // -1 is how CLONE and CONVERT say that there was no table to read.
    readVersion: readVersion !== null && readVersion >= 0 ? readVersion : null,
    userName: isDeltaRs(info) ? null : asText(info["userName"]),
    userId: asText(info["userId"]),
    jobId: asText(job["jobId"]) ?? asText(parameters["pipelineId"]),
    jobName: asText(job["jobName"]),
    runId: asText(job["jobRunId"]) ?? asText(job["runId"]) ?? asText(parameters["updateId"]),
    notebook: asText(notebook["notebookId"]) ?? asText(notebook["notebookPath"]),
    clusterId: asText(info["clusterId"]),
    queryId: asText(info["queryHistoryStatementId"]) ?? asText(parameters["queryId"]),
  };
}

const ENGINE_DIALECTS: readonly [RegExp, string][] = [
  [/databricks/i, "databricks"],
  [/trino/i, "trino"],
  [/flink|DeltaSink/i, "flink"],
  [/duckdb/i, "duckdb"],
  [/spark/i, "spark"],
];

/** The dialect of a commit's SQL: the stamp's, else the engine's, else the configured one. */
export function dialectOf(
  info: JsonObject,
  sql: string,
  stamped: string | null,
  configured: string | undefined,
): string {
  const byEngine = (): string | undefined => {
    const engine = engineOf(info) ?? "";
    return ENGINE_DIALECTS.find(([pattern]) => pattern.test(engine))?.[1];
  };
  return stamped ?? byEngine() ?? configured ?? fallbackDialect(info, sql);
}

/** Where nothing names a dialect. SQL beside delta-rs runs in DuckDB or DataFusion as a rule, where "a" is a name. */
function fallbackDialect(info: JsonObject, sql: string): string {
  return sql.includes('"') && !sql.includes("`") && isDeltaRs(info) ? "duckdb" : DEFAULT_DIALECT;
}

export interface Producer {
  readonly appId: string;
  readonly batch: Int64 | null;
}

/** The streaming query or idempotent writer, and its batch. `txns` are the commit's txn actions. */
export function producerOf(info: JsonObject, txns: readonly string[]): Producer | null {
  // A clone copies its source's.
  if (/^(?:CLONE|RESTORE)$/i.test(asText(info["operation"]) ?? "")) return null;
  const parameters = asObject(info["operationParameters"]);
  const [queryId, epoch] = [asText(parameters["queryId"]), asInt64(parameters["epochId"])];
  if (queryId !== null && epoch !== null) return { appId: queryId, batch: epoch };
  const txn = asObject(txns[0]);
  const appId = asText(txn["appId"]);
  return appId === null ? null : { appId, batch: asInt64(txn["version"]) };
}
