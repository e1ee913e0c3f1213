/** A table or view as any catalog describes it. */
import { asInteger, asText, isObject, type Json, type JsonObject } from "../../core/json.js";

export interface CatalogEntry {
  readonly name: readonly string[];
  readonly location: string | null;
  /** A second name for something that has its own. */
  readonly isLink: boolean;
  /** Whether a query defines it, even one that the catalog does not show. */
  readonly isDerived: boolean;
  /** What it is where it cannot be a crawled table. */
  readonly external: "view" | "table" | null;
  readonly owner: string | null;
  readonly description: string | null;
  readonly columns: readonly string[] | null;
  readonly query: ViewQuery | null;
  /** The full names of what it reads, where the catalog lists them. */
  readonly dependencies: readonly string[] | null;
}

export interface ViewQuery {
  readonly sql: string;
  readonly dialect: string;
  /** The schema, or the catalog and schema, in which its names resolve. */
  readonly namespace: readonly string[];
  /** The query's own names for the view's columns. */
  readonly outputs: readonly string[] | null;
}

export function objectsIn(list: Json | undefined): JsonObject[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

/** Spark stores a list as a count and numbered properties. */
export function numbered(properties: JsonObject, countKey: string, prefix: string): string[] | null {
  const count = asInteger(properties[countKey]) ?? 0;
  if (count < 1 || count > Object.keys(properties).length) return null;
  const parts = Array.from({ length: count }, (_, at) => asText(properties[prefix + at]));
  return parts.every((part) => part !== null) ? parts : null;
}

/** Spark resolves a view's names where its creator was, which need not be where the view is. */
export function sparkContext(properties: JsonObject): { namespace: string[] | null; outputs: string[] | null } {
  const database = asText(properties["view.default.database"]);
  return {
    namespace:
      numbered(properties, "view.catalogAndNamespace.numParts", "view.catalogAndNamespace.part.") ??
      (database === null ? null : [database]),
    outputs: numbered(properties, "view.query.out.numCols", "view.query.out.col."),
  };
}
