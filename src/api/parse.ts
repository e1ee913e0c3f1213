import { datasetReference } from "../evidence/stamp-target.js";
import { TableFacts } from "../ingest/table-facts.js";
import { DeltaLineageError } from "../model/errors.js";
import { DEFAULT_DIALECT } from "../model/settings.js";
import type { SchemaField, SqlDataset } from "../model/sql-lineage.js";
import { parseTime } from "../model/time.js";
import { loadCatalog } from "../query/catalog.js";
import type { Reader } from "../registry/read.js";
import { loadSettings } from "../registry/settings.js";
import { loadSqlAnalyzer } from "../sql/analyzer.js";
import { DIALECTS, knownDialect } from "../sql/dialects.js";
import { type ExtractedSqlLineage, extractSqlLineage, flattenLineage } from "../sql/extract.js";

export type { ExtractedSqlLineage };

/** With a registry, tables have their newest schema, or that of the version that the SQL asks for. */
export async function parseSql(
  reader: Reader | null,
  sql: string,
  dialect: string | undefined,
): Promise<ExtractedSqlLineage> {
  if (dialect !== undefined && knownDialect(dialect) === null) {
    throw new DeltaLineageError("usage", `"${dialect}" is not a known dialect.`, `Use one of ${DIALECTS.join(", ")}.`);
  }
  if (!reader) return extractSqlLineage(sql, { dialect: dialect ?? DEFAULT_DIALECT });
  const script = (await loadSqlAnalyzer()).prepare(
    sql,
    dialect ?? (await loadSettings(reader)).dialect ?? DEFAULT_DIALECT,
  );
  const catalog = await loadCatalog(reader);
  const facts = new TableFacts(reader);
  await facts.load(script.datasets.flatMap((dataset) => catalog.candidates(datasetReference(dataset))));

  const schemaOf = (
    dataset: SqlDataset | null,
    version: number | null,
    timestamp: string | null,
  ): readonly SchemaField[] | null => {
    const found = dataset && catalog.resolve(datasetReference(dataset), Number.POSITIVE_INFINITY);
    if (found?.kind !== "table") return null;
    const { table_id, latest_version } = found.table;
    const atTime = timestamp === null ? latest_version : facts.timeline(table_id).versionAt(parseTime(timestamp) ?? -1);
    return facts.schemaAt(table_id, version ?? atTime)?.fields ?? null;
  };
  return flattenLineage(
    script.trace({
      source: (read) => schemaOf(read.dataset, read.version, read.timestamp),
      target: (dataset) => schemaOf(dataset, null, null),
    }),
  );
}
