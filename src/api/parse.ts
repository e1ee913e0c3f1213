import { datasetReference } from "../evidence/stamp-target.js";
import { TableFacts } from "../ingest/derive/table-facts.js";
import { type KnownObject, Objects } from "../lineage/objects.js";
import { DEFAULT_DIALECT } from "../model/settings.js";
import type { SchemaField, SqlDataset, SqlRead } from "../model/sql-lineage.js";
import { parseTime } from "../model/time.js";
import { loadCatalog } from "../query/catalog.js";
import type { NodeId } from "../query/graph/store.js";
import type { Reader } from "../registry/read.js";
import { loadSettings } from "../registry/settings.js";
import { loadSqlAnalyzer } from "../sql/analyzer.js";
import { checkDialect } from "../sql/dialects.js";
import { type ExtractedSqlLineage, extractSqlLineage, flattenLineage } from "../sql/extract.js";

/** With a registry, tables have their newest schema, or that of the version that the SQL asks for, and views their columns. */
export async function parseSql(
  reader: Reader | null,
  sql: string,
  dialect: string | undefined,
): Promise<ExtractedSqlLineage> {
  checkDialect(dialect);
  if (!reader) return extractSqlLineage(sql, { dialect: dialect ?? DEFAULT_DIALECT });
  const { dialect: configured = DEFAULT_DIALECT } = await loadSettings(reader);
  return (await tracerOf(reader))(sql, dialect ?? configured, null);
}

export const NEW_COLUMN = "delta_lineage_new_column";

const DATASETS = `
  SELECT * REPLACE (spellings::JSON AS spellings, locations::JSON AS locations, columns::JSON AS columns)
  FROM _derived.objects WHERE type IN ('table', 'view', 'location')`;

/** With `widened`, that table has one more column and the targets' schemas are left out, so that nothing is cut to fit. */
export type Tracer = (sql: string, dialect: string, widened: NodeId | null) => Promise<ExtractedSqlLineage>;

export async function tracerOf(reader: Reader): Promise<Tracer> {
  const [analyzer, catalog, facts] = [await loadSqlAnalyzer(), await loadCatalog(reader), new TableFacts(reader)];
  const objects = new Objects(await reader.all<KnownObject>(DATASETS));
  return async (sql, dialect, widened) => {
    const script = analyzer.prepare(sql, dialect);
    await facts.load(script.datasets.flatMap((dataset) => catalog.candidates(datasetReference(dataset))));
    const schemaOf = (dataset: SqlDataset | null, read?: SqlRead): readonly SchemaField[] | null => {
      const found = dataset && catalog.resolve(datasetReference(dataset), Number.POSITIVE_INFINITY);
      if (found?.kind !== "table") {
        const object = dataset && found?.kind === "none" ? objects.find(datasetReference(dataset)) : undefined;
        if (!object?.columns) return null;
        return [...object.columns, ...(object.name === widened ? [NEW_COLUMN] : [])].map((name) => ({
          name,
          fields: null,
        }));
      }
      const { table_id, latest_version } = found.table;
      const atTime = read?.timestamp
        ? facts.timeline(table_id).versionAt(parseTime(read.timestamp) ?? -1)
        : latest_version;
      const fields = facts.schemaAt(table_id, read?.version ?? atTime)?.fields ?? null;
      return fields && table_id === widened ? [...fields, { name: NEW_COLUMN, fields: [] }] : fields;
    };
    return flattenLineage(
      script.trace({
        source: (read) => schemaOf(read.dataset, read),
        target: (dataset) => (widened === null ? schemaOf(dataset) : null),
      }),
    );
  };
}
