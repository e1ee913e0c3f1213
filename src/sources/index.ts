/** Every source of imports. Each loads only when it is used. */
import { DeltaLineageError } from "../core/errors.js";
import type { DocumentReader } from "../core/imported.js";
import type { FindTable, Importer, ImportSession } from "./import-session.js";
import type { DocumentKind, ImportSource } from "./types.js";

const IMPORTERS: { readonly [Source in ImportSource as Source["kind"]]: () => Promise<Importer<Source>> } = {
  openlineage: async () => (await import("./openlineage/import.js")).importOpenLineage,
  databricks: async () => (await import("./databricks/import.js")).importDatabricks,
  history: async () => (await import("./history/import.js")).importHistory,
  batches: async () => (await import("./batches/import.js")).importBatches,
  dbt: async () => (await import("./dbt/import.js")).importDbt,
  sql: async () => (await import("./sql/import.js")).importSql,
  definitions: async () => (await import("./definitions/import.js")).importDefinitions,
  glue: async () => (await import("./glue/import.js")).importGlue,
  unity: async () => (await import("./unity/import.js")).importUnity,
};

/**
 * The kinds of document that they store. A topic's `records` add up, and are read together. Its `editions` follow one another,
 * and each is read alone: the newest is what holds today.
 */
export const DOCUMENTS = {
  openlineage: { keeps: "records", reader: async () => (await import("./openlineage/read.js")).readOpenLineage },
  databricks: { keeps: "records", reader: async () => (await import("./databricks/read.js")).readDatabricks },
  batches: { keeps: "records", reader: async () => (await import("./batches/read.js")).readBatches },
  "dbt-run": { keeps: "records", reader: async () => (await import("./dbt/read.js")).readDbtRun },
  dbt: { keeps: "editions", reader: async () => (await import("./dbt/read.js")).readDbt },
  sql: { keeps: "editions", reader: async () => (await import("./sql/read.js")).readScript },
  definitions: { keeps: "editions", reader: async () => (await import("./definitions/read.js")).readDefinitions },
  catalog: { keeps: "editions", reader: async () => (await import("./catalog/read.js")).readCatalog },
} as const satisfies Record<DocumentKind, { keeps: "records" | "editions"; reader: () => Promise<DocumentReader> }>;

export async function readSource(source: ImportSource, session: ImportSession, findTable: FindTable): Promise<void> {
  if (!Object.hasOwn(IMPORTERS, source.kind))
    throw new DeltaLineageError("usage", "That is no kind of import.", "The ImportSource type lists them.");
  const importer = (await IMPORTERS[source.kind]()) as Importer<ImportSource>;
  await importer(source, session, findTable);
}
