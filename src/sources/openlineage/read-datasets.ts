/** What a dataset's namespace and name stand for: https://openlineage.io/docs/spec/naming. */
import type { Reference } from "../../core/claim.js";
import { unique } from "../../core/collections.js";
import { hasScheme, looksLikeLocation, normalizeLocation, withoutPartitions } from "../../core/location.js";
import { describeReference, externalReference, fold, nameReference, splitName } from "../../core/reference.js";
import type { Dataset, Named } from "./read-event.js";

const FILE_SYSTEMS = /^(?:file|s3[an]?|gs|gcs|abfss?|wasbs?|adl|dbfs|(?:web)?hdfs|viewfs|oss|cosn?|obs|s?ftp)$/;
/** Catalogs of lake tables, and engines that query them under the catalog's names. */
const CATALOGS =
  /^(?:hive2?|thrift|glue|unity(?:catalog)?|databricks|delta(?:lake)?|spark|(?:aws)?athena|trino|presto)$/;
const KAFKA = /^(?:kafka|redpanda)$/;
const STREAMS = /^(?:pubsub|kinesis|pulsar|eventhubs?|sqs)$/;
/** With no scheme, only a system's name tells its namespace from one that somebody made up for the lake. */
const OTHER_SYSTEMS = new RegExp(
  `(?<![a-z])(?:${[
    "postgres(?:ql)?|mysql|mariadb|mssql|sqlserver|oracle|db2|teradata|sqlite|jdbc|rds|aurora|hana",
    "redshift|snowflake|bigquery|synapse|clickhouse|vertica|spanner|cassandra|mongo(?:db)?|dynamodb|cosmos(?:db)?",
    "elasticsearch|opensearch|redis|salesforce|kafka|redpanda|pubsub|kinesis|pulsar|eventhubs?|sqs|api|external",
  ].join("|")})(?![a-z])`,
);

/** The kind of system that a namespace names, in lower case. Empty where it names none. */
export function systemOf(namespace = ""): string {
  const text = namespace.toLowerCase().replace(/^jdbc:/, "");
  const found = /^arn:[\w-]+:(\w+)/.exec(text) ?? /^([a-z][a-z\d+.-]*):\//.exec(text);
  if (found) return found[1] ?? "";
  if (text.startsWith("/")) return "file";
  const word = text.replace(/:$/, "");
  return FILE_SYSTEMS.test(word) || CATALOGS.test(word) ? word : (OTHER_SYSTEMS.exec(text)?.[0] ?? "");
}

/** A location or a name, without regard to symlinks. A partition stands for its table, unless it `isTable` for sure. */
export function ownReference({ namespace = "", name = "" }: Named, isTable = false): Reference {
  const located = (text: string): Reference => {
    const path = normalizeLocation(text);
    return { name: null, path: isTable ? path : withoutPartitions(path) };
  };
  const system = systemOf(namespace);
  if (FILE_SYSTEMS.test(system)) return located(hasScheme(name) ? name : joinPath(system, namespace, name));
  if (system === "" || CATALOGS.test(system)) {
    if (looksLikeLocation(name)) return located(name);
    const byPath = /^\w+\.`(.+)`$/.exec(name)?.[1] ?? "";
    return looksLikeLocation(byPath) ? located(byPath) : nameReference(nameParts(name));
  }
  if (KAFKA.test(system)) return externalReference("topic", name);
  // The host stays, since production and staging have the same table names.
  const server = namespace.replace(/^jdbc:/i, "").replace(/:?\/*$/, "");
  const full = server.includes("://") ? `${server}/${name.replace(/^\/+/, "")}` : `${server}:${name}`;
  return { name: [full], path: null, external: STREAMS.test(system) ? "stream" : "table" };
}

/** With both a name and a location where a symlink gives the other, so that an uncrawled table keeps its name. */
export function datasetReference(dataset: Dataset): Reference {
  const own = ownReference(dataset);
  const isView = dataset.facets?.datasetType?.datasetType?.toUpperCase() === "VIEW";
  if (own.external) return isView && own.external === "table" ? { ...own, external: "view" } : own;
  const links = linksOf(dataset);
  const path = own.path ?? links.find((link) => link.path !== null)?.path ?? null;
  const name = own.name ?? links.find((link) => link.name !== null)?.name ?? null;
  return isView && path === null ? { name, path, external: "view" } : { name, path };
}

/** Every name that the dataset has in a catalog of the lake. */
export function catalogNames(dataset: Dataset): (readonly string[])[] {
  return [ownReference(dataset), ...linksOf(dataset)].flatMap(({ name, external }) =>
    name && !external ? [name] : [],
  );
}

/** The same for two spellings of one dataset, such as s3 and s3a. */
export function keyOf(dataset: Named): string {
  return referenceKey(ownReference(dataset));
}

/** The keys by which column lineage may name the dataset. */
export function keysOf(dataset: Dataset): string[] {
  return unique([keyOf(dataset), ...linksOf(dataset).map(referenceKey)]);
}

function referenceKey(reference: Reference): string {
  return reference.path ?? fold(describeReference(reference));
}

function linksOf(dataset: Dataset): Reference[] {
  return (dataset.facets?.symlinks?.identifiers ?? []).flatMap(({ namespace, name, type = "TABLE" }) => {
    if (name === undefined) return [];
    // Spark gives a table's name the warehouse folder as its namespace.
    const isName = type.toUpperCase() !== "LOCATION" && FILE_SYSTEMS.test(systemOf(namespace)) && !name.includes("/");
    const link = isName ? nameReference(nameParts(name)) : ownReference({ namespace, name });
    return link.external || link.name?.some((part) => part.includes("/")) ? [] : [link];
  });
}

function nameParts(name: string): string[] {
  const glue = /^table\/([^/]+)\/([^/]+)$/.exec(name);
  if (glue) return glue.slice(1);
  // A dot within a part may be escaped.
  return name.includes("\\.") ? name.split(/(?<!\\)\./).map((part) => part.replace(/\\(.)/g, "$1")) : splitName(name);
}

function joinPath(system: string, namespace: string, name: string): string {
  const rest = namespace.replace(/^[a-z][a-z\d+.-]*(?::|$)/i, "");
  const [, authority = "", folder = ""] = /^(?:\/\/([^/]*))?(.*)$/s.exec(rest) ?? [];
  const path = `${folder}/${name}`.replace(/\/{2,}/g, "/");
  // A workspace is no part of a DBFS path, as mounts and jobs spell it.
  if (system === "dbfs") return `dbfs:${path}`;
  if (system === "file") return authority === "" ? path : `file://${authority}${path}`;
  const scheme = system === "gcs" ? "gs" : system;
  // With no bucket in the namespace, the name starts with it. HDFS has a default host.
  return authority === "" ? `${scheme}:${system === "hdfs" ? "" : "/"}${path}` : `${scheme}://${authority}${path}`;
}
