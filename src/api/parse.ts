import { dialectOf } from "../evidence/engine-facts.js";
import { readStamp } from "../evidence/stamp.js";
import { parseCommitInfo } from "../model/commit-info.js";
import type { StarTest } from "../query/impact.js";
import { datasetReference } from "../evidence/stamp-target.js";
import { TableFacts } from "../ingest/derive/table-facts.js";
import { DEFAULT_DIALECT } from "../model/settings.js";
import type { SchemaField, SqlDataset, SqlRead } from "../model/sql-lineage.js";
import { parseTime } from "../model/time.js";
import { loadCatalog } from "../query/catalog.js";
import type { Reader } from "../registry/read.js";
import { loadSettings } from "../registry/settings.js";
import { loadSqlAnalyzer } from "../sql/analyzer.js";
import { checkDialect } from "../sql/dialects.js";
import { type ExtractedSqlLineage, extractSqlLineage, flattenLineage } from "../sql/extract.js";

export type { ExtractedSqlLineage };

/** With a registry, tables have their newest schema, or that of the version that the SQL asks for. */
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

const NEW_COLUMN = "delta_lineage_new_column";

/** Traces a commit's SQL again, as if the table had one more column, and sees whether that is read. */
export function starTest(reader: Reader): StarTest {
  let tracer: Promise<Tracer> | undefined;
  return async (tableId, { table_id, version }) => {
    const [commit] = await reader.rows<{
      sql_text: string | null;
      commit_info: string | null;

      operation: string | null;
    }>("SELECT sql_text, commit_info, operation FROM commits WHERE table_id = $table_id AND version = $version", {
      table_id,
      version,
    });
    if (!commit?.sql_text) return commit?.operation === "CLONE" ? true : null;
    // Only `*`, CLONE and a bare `TABLE t` or `FROM t` take columns without naming them.
    if (/\bselect\b/i.test(commit.sql_text) && !commit.sql_text.includes("*")) return false;
    const info = parseCommitInfo(commit.commit_info);
    const { dialect: configured } = await loadSettings(reader);
    const dialect = dialectOf(info, commit.sql_text, readStamp(info)?.dialect ?? null, configured);
    tracer ??= tracerOf(reader);
    const { columns, problems } = await (await tracer)(commit.sql_text, dialect, tableId);
    if (columns.some(({ source }) => source.column === NEW_COLUMN)) return true;
    const isPlain = problems.every(({ code }) => code === "unknown-target-schema");
    return isPlain ? false : null;
  };
}

/** With `widened`, that table has one more column and the targets' schemas are left out, so that nothing is cut to fit. */
type Tracer = (sql: string, dialect: string, widened: number | null) => Promise<ExtractedSqlLineage>;

async function tracerOf(reader: Reader): Promise<Tracer> {
  const [analyzer, catalog, facts] = [await loadSqlAnalyzer(), await loadCatalog(reader), new TableFacts(reader)];
  return async (sql, dialect, widened) => {
    const script = analyzer.prepare(sql, dialect);
    await facts.load(script.datasets.flatMap((dataset) => catalog.candidates(datasetReference(dataset))));
    const schemaOf = (dataset: SqlDataset | null, read?: SqlRead): readonly SchemaField[] | null => {
      const found = dataset && catalog.resolve(datasetReference(dataset), Number.POSITIVE_INFINITY);
      if (found?.kind !== "table") return null;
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
