/** A Unity Catalog that follows the published API: the open-source spec, and Databricks' reference where they differ. */
import { jsonServer, type Reply } from "./json-server.js";

export interface UnityTable {
  catalog_name: string;
  schema_name: string;
  name: string;
  [field: string]: unknown;
}

export function unityTable(fullName: string, columns: string[], extra = {}): UnityTable {
  const [catalog_name, schema_name, name] = fullName.split(".");
  return {
    catalog_name,
    schema_name,
    name,
    table_type: "MANAGED",
    data_source_format: "DELTA",
    columns: columns.map((column, position) => ({ name: column, position, type_name: "STRING", type_text: "string" })),
    ...extra,
  };
}

export async function unityServer(flavour: "databricks" | "open-source", tables: UnityTable[]) {
  const unity = {
    url: "",
    tables,
    requests: [] as { url: URL; authorization?: string; time: number }[],
    /** Answers in the server's place, unless it gives undefined. */
    fault: (() => undefined) as (url: URL) => Reply | null | undefined,
  };
  const isDatabricks = flavour === "databricks";
  const answer = ({ pathname, searchParams: query }: URL): Reply => {
    const [, what, fullName] =
      /^\/api\/2\.1\/unity-catalog\/(catalogs|schemas|tables)(?:\/(.+))?$/.exec(pathname) ?? [];
    if (!what) return { status: 404, body: "<html>Not found</html>" };
    const found = unity.tables.find(
      (t) => `${t.catalog_name}.${t.schema_name}.${t.name}` === decodeURIComponent(fullName ?? ""),
    );
    if (fullName) return found ? { body: found } : { status: 404, body: { error_code: "NOT_FOUND" } };
    if (isDatabricks && !query.has("max_results"))
      return { status: 400, body: { error_code: "INVALID_PARAMETER_VALUE" } };

    const inside = unity.tables.filter((table) =>
      ["catalog_name", "schema_name"].every((key) => !query.has(key) || query.get(key) === table[key]),
    );
    const names = [...new Set(inside.map((table) => (what === "catalogs" ? table.catalog_name : table.schema_name)))];
    const items =
      what === "tables"
        ? inside.map(({ view_dependencies, ...rest }) => ({ ...rest, updated_at: Date.now() }))
        : names.map((name) => ({
            name,
            ...(isDatabricks && what === "catalogs" && { catalog_type: "MANAGED_CATALOG" }),
          }));
    // Databricks may send a page with no list and a token. The open-source server ends with a null token.
    const token = query.get("page_token");
    if (isDatabricks && token === null) return { body: { next_page_token: "at+/=0" } };
    const start = Number(token?.replace("at+/=", "") ?? 0);
    const next_page_token = start + 2 < items.length ? `at+/=${start + 2}` : isDatabricks ? undefined : null;
    return { body: { [what]: items.slice(start, start + 2), next_page_token } };
  };
  unity.url = await jsonServer((request) => {
    const url = new URL(request.url ?? "", unity.url);
    unity.requests.push({ url, authorization: request.headers.authorization, time: Date.now() });
    const fault = unity.fault(url);
    return fault === undefined ? answer(url) : fault;
  });
  return unity;
}
