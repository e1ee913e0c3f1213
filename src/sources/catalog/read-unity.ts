import { asInteger, asObject, asText, type JsonObject } from "../../core/json.js";
import { type CatalogEntry, objectsIn, sparkContext } from "./read-entry.js";

export function isDerivedType(table: JsonObject): boolean {
  return /VIEW$|^STREAMING_TABLE$/.test(asText(table["table_type"]) ?? "");
}

export function unityEntry(body: JsonObject): CatalogEntry | null {
  const table = asObject(body["table"]);
  const name = ["catalog_name", "schema_name", "name"].map((key) => asText(table[key]));
  if (!name.every((part) => part !== null)) return null;
  const [type, location] = [asText(table["table_type"]) ?? "", asText(table["storage_location"])];
  const isView = type.endsWith("VIEW") && (type !== "MATERIALIZED_VIEW" || location === null);
  const sql = type === "METRIC_VIEW" ? null : asText(table["view_definition"]);
  const { namespace, outputs } = sparkContext(asObject(table["properties"]));
  const columns = objectsIn(table["columns"])
    .sort((a, b) => (asInteger(a["position"]) ?? 0) - (asInteger(b["position"]) ?? 0))
    .flatMap((column) => asText(column["name"]) ?? []);
  const listed = asObject(table["view_dependencies"])["dependencies"];
  return {
    name,
    location: isView ? null : location,
    isLink: false,
    isDerived: isDerivedType(table),
    external: isView ? "view" : type === "FOREIGN" && location === null ? "table" : null,
    owner: asText(table["owner"]),
    description: asText(table["comment"]),
    columns: columns.length > 0 ? columns : null,
    query:
      sql === null
        ? null
        : {
            sql,
            dialect: "databricks",
            namespace:
              namespace?.length === 2 && namespace[0] !== "spark_catalog"
                ? namespace
                : [name[0] ?? "", namespace?.at(-1) ?? name[1] ?? ""],
            outputs,
          },
    dependencies:
      listed === undefined
        ? null
        : objectsIn(listed).flatMap((each) => asText(asObject(each["table"])["table_full_name"]) ?? []),
  };
}
