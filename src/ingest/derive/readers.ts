import type { DocumentKind, DocumentReader } from "../../model/imported.js";

/** Each loads with the first document of its kind. */
export const READERS: Readonly<Record<DocumentKind, () => Promise<DocumentReader>>> = {
  openlineage: async () => (await import("../../evidence/imports/openlineage.js")).readOpenLineage,
  databricks: async () => (await import("../../evidence/imports/databricks.js")).readDatabricks,
  batches: async () => (await import("../../evidence/imports/batches.js")).readBatches,
  "dbt-run": async () => (await import("../../evidence/imports/dbt.js")).readDbtRun,
  dbt: async () => (await import("../../evidence/imports/dbt.js")).readDbt,
  sql: async () => (await import("../../evidence/imports/scripts.js")).readScript,
  definitions: async () => (await import("../../evidence/imports/definitions.js")).readDefinitions,
  catalog: async () => (await import("../../evidence/imports/catalog.js")).readCatalog,
};
