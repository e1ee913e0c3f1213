import { asObject, asText, isObject, type JsonObject, tryParseJson } from "../../core/json.js";
import { type CatalogEntry, numbered, objectsIn, sparkContext, type ViewQuery } from "./read-entry.js";

const PRESTO_VIEW = /^\s*\/\* Presto (?:Materialized )?View: ([^*]*)\*\/\s*$/;
const PLACEHOLDER = /-__PLACEHOLDER__\/*$/;
const MANIFEST = /\/_symlink_format_manifest\/*$/;
/** What engines call the Glue catalog that they are set up with. */
const THIS_CATALOG = /^(?:awsdatacatalog|spark_catalog|hive|hive_metastore|glue|glue_catalog|delta)$/i;
/** What Glue's crawlers and EMR fill in. */
const NO_OWNER = /^(?:owner|hadoop)$/;

/** Athena and Trino keep a view as JSON, in base64, in a comment. Null for any other text. */
export function prestoView(text: string): JsonObject | "broken" | null {
  const encoded = PRESTO_VIEW.exec(text)?.[1];
  if (encoded === undefined) return null;
  const view = tryParseJson(Buffer.from(encoded, "base64").toString());
  return isObject(view) && asText(view["originalSql"]) !== null ? view : "broken";
}

/** `holder` is a table, or one representation of a view that has several. */
export function glueDialect(holder: JsonObject): string {
  const stated = asText(holder["Dialect"])?.toLowerCase();
  if (stated !== undefined) return stated === "athena" ? "trino" : stated;
  return Object.keys(asObject(holder["Parameters"])).some((key) => /^(?:spark|view)\./.test(key)) ? "spark" : "hive";
}

export function glueEntry(body: JsonObject): CatalogEntry | null {
  const table = asObject(body["table"]);
  const [catalog, database, own] = [asText(body["catalog"]), asText(body["database"]), asText(table["Name"])];
  if (database === null || own === null) return null;
  const [parameters, presto] = [asObject(table["Parameters"]), asObject(table["PrestoView"])];
  const link = table["TargetTable"] ?? body["TargetDatabase"];
  const query = queryOf(table, catalog, asText(asObject(link)["DatabaseName"]) ?? database);
  const isView = query !== null || (asText(table["TableType"]) ?? "").endsWith("VIEW");
  const location = isView ? null : locationOf(table);
  // Athena once read Delta through a second table, over a list of the files.
  const isLink = link !== undefined || MANIFEST.test(location ?? "");
  const owner = asText(table["Owner"]) ?? asText(presto["owner"]);
  const comment = asText(parameters["comment"]);
  const isDelta = ["table_type", "classification", "spark.sql.sources.provider"].some(
    (key) => asText(parameters[key])?.toLowerCase() === "delta",
  );
  return {
    name: [...(catalog === null ? [] : [catalog]), database, own],
    location: location?.replace(MANIFEST, "") ?? null,
    isLink,
    isDerived: isView,
    external: isView ? "view" : location === null && !isDelta ? "table" : null,
    owner: isLink || NO_OWNER.test(owner ?? "") ? null : owner,
    description:
      asText(table["Description"]) ??
      asText(presto["comment"]) ??
      (/^Presto .*View$/.test(comment ?? "") ? null : comment),
    columns: columnsOf(table),
    query,
    dependencies: null,
  };
}

/** Spark keeps the path of a table that Hive cannot read in the SerDe's parameters, and makes up a location. */
function locationOf(table: JsonObject): string | null {
  const [storage, parameters] = [asObject(table["StorageDescriptor"]), asObject(table["Parameters"])];
  const path = asText(asObject(asObject(storage["SerdeInfo"])["Parameters"])["path"]);
  const stated = asText(storage["Location"]);
  const places = parameters["spark.sql.sources.provider"] ? [path, stated] : [stated, path];
  return (
    [...places, asText(parameters["location"]), asText(parameters["path"])].find(
      (place) => place !== null && !PLACEHOLDER.test(place),
    ) ?? null
  );
}

function columnsOf(table: JsonObject): string[] | null {
  const parameters = asObject(table["Parameters"]);
  const schema =
    asText(parameters["spark.sql.sources.schema"]) ??
    numbered(parameters, "spark.sql.sources.schema.numParts", "spark.sql.sources.schema.part.")?.join("");
  const fields = objectsIn(asObject(schema)["fields"]).flatMap((field) => asText(field["name"]) ?? []);
  if (fields.length > 0) return fields;
  const stored = objectsIn(asObject(table["StorageDescriptor"])["Columns"]);
  // Spark makes this one up as well.
  if (
    stored.length === 0 ||
    (stored.length === 1 && stored[0]?.["Name"] === "col" && stored[0]["Type"] === "array<string>")
  )
    return null;
  return [...stored, ...objectsIn(table["PartitionKeys"])].flatMap((column) => asText(column["Name"]) ?? []);
}

function queryOf(table: JsonObject, catalog: string | null, database: string): ViewQuery | null {
  const within = (stated: string | null | undefined, schema: string | null | undefined): string[] =>
    [stated && !THIS_CATALOG.test(stated) ? stated : catalog, schema ?? database].filter((part) => part !== null);
  for (const holder of [...objectsIn(asObject(table["ViewDefinition"])["Representations"]), table]) {
    const presto = asObject(holder["PrestoView"]);
    const encoded = asText(presto["originalSql"]);
    if (encoded !== null) {
      // Trino has its own name for every catalog, so the one that it stored says nothing of ours.
      return { sql: encoded, dialect: "trino", namespace: within(null, asText(presto["schema"])), outputs: null };
    }
    const dialect = glueDialect(holder);
    // Hive's expanded text has every name in full.
    const texts = [asText(holder["ViewOriginalText"]), asText(holder["ViewExpandedText"])];
    const sql = (dialect === "hive" ? texts.reverse() : texts).find(
      (text) => text && !/^\s*\/\*[^*]*\*\/\s*$/.test(text),
    );
    if (!sql) continue;
    const { namespace, outputs } = sparkContext(asObject(holder["Parameters"]));
    return { sql, dialect, namespace: within(namespace?.at(-2), namespace?.at(-1)), outputs };
  }
  return null;
}
