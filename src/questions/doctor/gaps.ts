/** What a commit can lack. Of several, the first counts. */
export const LACKS = { source: 0, user: 1, versions: 2, columns: 3, nothing: 4 } as const;

export const SPARK_WRITERS = "('Spark', 'Databricks')";
/** These write by SQL only, or mostly. */
export const SQL_WRITERS = "('Trino', 'Flink', 'DuckDB')";

/** The counts of data-changing commits, with what those commits have and lack. */
export const GAPS = `
  SELECT c.*, table_name, status = 'active' AS is_active,
    coalesce(operation = 'STREAMING UPDATE', false) AS is_streamed,
    coalesce(by_spark OR user_source = 'spark', false) AS has_spark,
    coalesce(by_databricks OR user_source = 'databricks', false) AS has_databricks,
    CASE WHEN NOT has_source THEN ${LACKS.source}
      WHEN operation IN ('STREAMING UPDATE', 'CLONE', 'RESTORE', 'CONVERT') THEN ${LACKS.nothing}
      WHEN NOT has_user THEN ${LACKS.user}
      WHEN is_inferred THEN ${LACKS.versions}
      WHEN NOT has_columns THEN ${LACKS.columns}
      ELSE ${LACKS.nothing} END AS lacks
  FROM _derived.commit_coverage c JOIN _derived.tables USING (table_id)`;
