import type { RegistryPlace } from "../core/access.js";
import { DeltaLineageError } from "../core/errors.js";
import type { BatchesSource } from "../sources/batches/options.js";
import type { DatabricksSource } from "../sources/databricks/options.js";
import type { DbtSource } from "../sources/dbt/options.js";
import type { DefinitionsSource } from "../sources/definitions/options.js";
import type { GlueSource } from "../sources/glue/options.js";
import type { HistorySource } from "../sources/history/options.js";
import type { Intake } from "../sources/import-session.js";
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

export function importing(place: RegistryPlace): Importing {
  return {
    async import(source, options = {}) {
      const { runImport } = await import("../ingest/imports/run-import.js");
      return runImport(place, options, (intake) => readSource(source, intake, place));
    },
  };
}

async function readSource(source: ImportSource, intake: Intake, place: RegistryPlace): Promise<void> {
  switch (source.kind) {
    case "openlineage":
      return (await import("../sources/openlineage/import.js")).importOpenLineage(source, intake);
    case "databricks":
      return (await import("../sources/databricks/import.js")).importDatabricks(source, intake);
    case "history":
      return (await import("./import-history.js")).importHistoryOf(place, source, intake);
    case "batches":
      return (await import("../sources/batches/import.js")).importBatches(source, intake);
    case "dbt":
      return (await import("../sources/dbt/import.js")).importDbt(source, intake);
    case "sql":
      return (await import("../sources/sql/import.js")).importSql(source, intake);
    case "definitions":
      return (await import("../sources/definitions/import.js")).importDefinitions(source, intake);
    case "glue":
      return (await import("../sources/glue/import.js")).importGlue(source, intake);
    case "unity":
      return (await import("../sources/unity/import.js")).importUnity(source, intake);
    default:
      throw new DeltaLineageError("usage", "That is no kind of import.", "The ImportSource type lists them.");
  }
}
