import type { Intake } from "../ingest/imports/intake.js";
import type { RegistryPlace } from "../model/access.js";
import { DeltaLineageError } from "../model/errors.js";
import type { ImportOptions, ImportSummary } from "../model/imports.js";
import type { OpenLineageSource } from "../model/sources/openlineage.js";
import type { DatabricksSource } from "../model/sources/databricks.js";
import type { HistorySource } from "../model/sources/history.js";
import type { BatchesSource } from "../model/sources/batches.js";
import type { DbtSource } from "../model/sources/dbt.js";
import type { SqlSource } from "../model/sources/sql.js";
import type { DefinitionsSource } from "../model/sources/definitions.js";
import type { GlueSource } from "../model/sources/glue.js";
import type { UnitySource } from "../model/sources/unity.js";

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
      return (await import("../ingest/imports/sources/openlineage.js")).importOpenLineage(source, intake);
    case "databricks":
      return (await import("../ingest/imports/sources/databricks.js")).importDatabricks(source, intake);
    case "history":
      return (await import("./import-history.js")).importHistoryOf(place, source, intake);
    case "batches":
      return (await import("../ingest/imports/sources/batches.js")).importBatches(source, intake);
    case "dbt":
      return (await import("../ingest/imports/sources/dbt.js")).importDbt(source, intake);
    case "sql":
      return (await import("../ingest/imports/sources/sql.js")).importSql(source, intake);
    case "definitions":
      return (await import("../ingest/imports/sources/definitions.js")).importDefinitions(source, intake);
    case "glue":
      return (await import("../ingest/imports/sources/glue.js")).importGlue(source, intake);
    case "unity":
      return (await import("../ingest/imports/sources/unity.js")).importUnity(source, intake);
    default:
      throw new DeltaLineageError("usage", "That is no kind of import.", "The ImportSource type lists them.");
  }
}
