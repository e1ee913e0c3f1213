import type { RegistryAddress } from "../core/access.js";
import { DeltaLineageError } from "../core/errors.js";
import type { BatchesSource } from "../sources/batches/options.js";
import type { DatabricksSource } from "../sources/databricks/options.js";
import type { DbtSource } from "../sources/dbt/options.js";
import type { DefinitionsSource } from "../sources/definitions/options.js";
import type { GlueSource } from "../sources/glue/options.js";
import type { HistorySource } from "../sources/history/options.js";
import type { ImportSession } from "../sources/import-session.js";
import type { OpenLineageSource } from "../sources/openlineage/options.js";
import type { SqlSource } from "../sources/sql/options.js";
import type { ImportOptions, ImportSummary } from "../sources/types.js";
import type { UnitySource } from "../sources/unity/options.js";

export type ImportSource =
  | OpenLineageSource
  | DatabricksSource
  | HistorySource
  | BatchesSource
  | DbtSource
  | SqlSource
  | DefinitionsSource
  | GlueSource
  | UnitySource;

export interface Importing {
  /** Takes lineage in from another tool. It is safe to repeat. Bad records are listed in the result, and the rest go in. */
  import(source: ImportSource, options?: ImportOptions): Promise<ImportSummary>;
}

export function importing(address: RegistryAddress): Importing {
  return {
    async import(source, options = {}) {
      const { runImport } = await import("../ingest/imports/run-import.js");
      return runImport(address, options, (session) => readSource(source, session, address));
    },
  };
}

async function readSource(source: ImportSource, session: ImportSession, address: RegistryAddress): Promise<void> {
  switch (source.kind) {
    case "openlineage":
      return (await import("../sources/openlineage/import.js")).importOpenLineage(source, session);
    case "databricks":
      return (await import("../sources/databricks/import.js")).importDatabricks(source, session);
    case "history":
      return (await import("./import-history.js")).importHistoryOf(address, source, session);
    case "batches":
      return (await import("../sources/batches/import.js")).importBatches(source, session);
    case "dbt":
      return (await import("../sources/dbt/import.js")).importDbt(source, session);
    case "sql":
      return (await import("../sources/sql/import.js")).importSql(source, session);
    case "definitions":
      return (await import("../sources/definitions/import.js")).importDefinitions(source, session);
    case "glue":
      return (await import("../sources/glue/import.js")).importGlue(source, session);
    case "unity":
      return (await import("../sources/unity/import.js")).importUnity(source, session);
    default:
      throw new DeltaLineageError("usage", "That is no kind of import.", "The ImportSource type lists them.");
  }
}
