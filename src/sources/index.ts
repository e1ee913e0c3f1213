import type { DocumentKind, DocumentReader } from "../core/imported.js";

/** Each loads with the first document of its kind. */
export const READERS: Readonly<Record<DocumentKind, () => Promise<DocumentReader>>> = {
  openlineage: async () => (await import("./openlineage/read.js")).readOpenLineage,
  databricks: async () => (await import("./databricks/read.js")).readDatabricks,
  batches: async () => (await import("./batches/read.js")).readBatches,
  "dbt-run": async () => (await import("./dbt/read.js")).readDbtRun,
  dbt: async () => (await import("./dbt/read.js")).readDbt,
  sql: async () => (await import("./sql/read.js")).readScript,
  definitions: async () => (await import("./definitions/read.js")).readDefinitions,
  catalog: async () => (await import("./catalog/read.js")).readCatalog,
};
