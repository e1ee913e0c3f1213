-- The public face of the registry. DuckDB 1.1 must be able to run all of it: no lambdas, no newer syntax.

CREATE VIEW tables AS
SELECT table_id, table_name, location, delta_id, first_version, latest_version, status, description,
  last_commit_at, first_seen_at, gone_at
FROM _derived.tables;

-- A commit with the engine's record and its stamp put together. The engine's word wins.
CREATE VIEW _derived.attributed_commits AS
SELECT c.* EXCLUDE (user_name, job_id, run_id),
  coalesce(c.user_name, s.user_name, c.tagged_user) AS user_name,
  CASE WHEN c.user_name IS NOT NULL THEN 'engine' WHEN s.user_name IS NOT NULL THEN 'stamp'
    WHEN c.tagged_user IS NOT NULL THEN 'file-tag' END AS user_source,
  coalesce(c.job_id, s.job_id) AS job_id,
  coalesce(c.run_id, s.run_id) AS run_id,
  s.job_version, s.started_at, s.sql_text, s.note
FROM _derived.commits c
LEFT JOIN _derived.stamps s ON s.table_id = c.table_id AND s.version = c.version AND NOT s.stale;

CREATE VIEW commits AS
SELECT c.table_id, t.table_name, c.version, c.committed_at, r.modified_at, c.operation, c.user_name, c.job_id, c.engine,
  c.read_version, c.sql_text, c.files_added, c.files_removed, c.bytes_added, c.rows_added, r.commit_info,
  c.rows_updated, c.rows_deleted, c.effect, c.user_source, c.user_id, c.job_name, c.job_version, c.run_id,
  c.notebook, c.cluster_id, c.query_id, c.note, c.started_at, c.time_source, c.writer_time, c.in_commit_time
FROM _derived.attributed_commits c
JOIN _raw.commits r ON r.table_id = c.table_id AND r.version = c.version
JOIN _derived.tables t ON t.table_id = c.table_id;

CREATE VIEW file_actions AS
SELECT f.table_id, t.table_name, f.version, f.action, f.path, f.size_bytes, f.num_records, f.data_change,
  f.partition_values::JSON::MAP(VARCHAR, VARCHAR) AS partition_values,
  f.vector_id AS deletion_vector_id, f.vector_rows AS deletion_vector_rows
FROM _raw.file_actions f
JOIN _derived.tables t ON t.table_id = f.table_id
WHERE NOT f.from_checkpoint;

CREATE VIEW columns AS
SELECT s.table_id, t.table_name, s.version, c.column_name, c.position, c.parent_position IS NOT NULL AS is_nested,
  c.data_type, c.nullable, c.is_partition, c.description, c.default_value, c.generated_from, c.mapping_id,
  c.physical_name
FROM (SELECT table_id, schema_id, unnest(range(from_version, to_version + 1)) AS version FROM _derived.states) s
JOIN _derived.schema_columns c ON c.schema_id = s.schema_id
JOIN _derived.tables t ON t.table_id = s.table_id;

-- A change that was only noticed after a gap is not pinned on the commit at which it was noticed.
CREATE VIEW schema_changes AS
SELECT s.table_id, t.table_name, s.version, s.change, s.column_name, s.previous_name, s.data_type, s.previous_type,
  s.value, s.previous_value, s.earliest_possible_version, c.committed_at, c.user_name, c.operation, c.sql_text
FROM _derived.schema_changes s
JOIN _derived.tables t ON t.table_id = s.table_id
LEFT JOIN _derived.attributed_commits c
  ON c.table_id = s.table_id AND c.version = CASE WHEN s.earliest_possible_version IS NULL THEN s.version END;

CREATE VIEW _derived.named_edges AS
SELECT e.*, coalesce(source.table_name, e.source_name) AS source_table, target.table_name AS target_table
FROM _derived.edges e
JOIN _derived.tables target ON target.table_id = e.target_table_id
LEFT JOIN _derived.tables source ON source.table_id = e.source_table_id;

CREATE VIEW lineage AS
SELECT e.source_table_id, e.source_table, e.source_version, e.earliest_possible_version, e.changes_from_version,
  e.target_table_id, e.target_table, e.target_version, e.evidence, e.certainty, c.job_id, e.source_type
FROM _derived.named_edges e
LEFT JOIN _derived.attributed_commits c ON c.table_id = e.target_table_id AND c.version = e.target_version
WHERE NOT e.within_table;

CREATE VIEW column_lineage AS
SELECT e.source_table_id, e.source_table, e.source_version, e.target_table_id, e.target_table, e.target_version,
  e.certainty, m.source_column, m.target_column, m.kind, m.transformation,
  coalesce(m.expression, json_extract_string(e.expression_texts, '$[' || m.expression_index || ']')) AS expression
FROM _derived.named_edges e
JOIN _derived.mappings m ON m.mapping_id = e.mapping_id;

CREATE VIEW data_lineage AS
SELECT
  md5(concat_ws('/', e.target_table_id, e.target_version, coalesce(e.source_table_id::VARCHAR, e.source_name),
    coalesce(e.source_version, -1), coalesce(e.changes_from_version, -1), e.certainty)) AS lineage_id,
  e.source_table, e.source_version, e.target_table, e.target_version, c.operation AS operation_type,
  CASE WHEN e.mapping_id IS NOT NULL THEN coalesce((
    SELECT list({source_field: source_column, target_field: target_column, transform_expr: expression} ORDER BY position)
    FROM (
      SELECT m.source_column, m.target_column, min(m.position) AS position,
        coalesce(m.expression, json_extract_string(e.expression_texts, '$[' || m.expression_index || ']')) AS expression
      FROM _derived.mappings m
      WHERE m.mapping_id = e.mapping_id AND m.target_column IS NOT NULL
      GROUP BY 1, 2, 4)
  ), []) END AS field_mappings,
  c.job_id AS etl_job_id, c.committed_at AS run_timestamp, r.crawled_at AS created_at,
  e.source_table_id, e.target_table_id, e.certainty
FROM _derived.named_edges e
LEFT JOIN _derived.attributed_commits c ON c.table_id = e.target_table_id AND c.version = e.target_version
LEFT JOIN _raw.commits r ON r.table_id = e.target_table_id AND r.version = e.target_version
WHERE NOT e.within_table;

CREATE VIEW jobs AS
SELECT c.job_id,
  first(c.job_name ORDER BY c.committed_at DESC, c.version DESC, t.table_name) AS job_name,
  first(c.engine ORDER BY c.committed_at DESC, c.version DESC, t.table_name) AS engine,
  first(c.job_version ORDER BY c.committed_at DESC, c.version DESC, t.table_name) AS job_version,
  min(c.committed_at) AS first_commit_at, max(c.committed_at) AS last_commit_at, count(*) AS commits,
  list_sort(list(DISTINCT t.table_name)) AS target_tables
FROM _derived.attributed_commits c
JOIN _derived.tables t ON t.table_id = c.table_id
WHERE c.job_id IS NOT NULL
GROUP BY c.job_id;

-- A sum with an unknown part is unknown.
CREATE VIEW load_history AS
SELECT c.run_id AS batch_id, c.job_id, c.table_id, t.table_name, min(c.started_at) AS started_at,
  max(c.committed_at) AS ended_at, 'completed' AS status,
  CASE WHEN count(c.rows_read) = count(*) THEN try_cast(sum(c.rows_read) AS BIGINT) END AS rows_in,
  CASE WHEN count(c.rows_added + c.rows_updated) = count(*)
    THEN try_cast(sum(c.rows_added + c.rows_updated) AS BIGINT) END AS rows_out,
  min(c.version) AS from_version, max(c.version) AS to_version
FROM _derived.attributed_commits c
JOIN _derived.tables t ON t.table_id = c.table_id
WHERE c.effect <> 'none'
GROUP BY c.run_id, c.job_id, c.table_id, t.table_name, CASE WHEN c.run_id IS NULL THEN c.version END;

CREATE VIEW crawl_runs AS
SELECT run_id, started_at, finished_at, roots::JSON::VARCHAR[] AS roots,
  CASE WHEN errors > 0 THEN 'partial' ELSE 'completed' END AS status,
  tables, new_tables, new_commits, new_edges, errors, warnings
FROM _raw.crawl_runs;

-- A gap that a crawl is still trying to fill is listed once, as that crawl's error.
CREATE VIEW problems AS
SELECT p.location, p.version, p.code, p.cause || ' ' || p.fix AS message, p.severity, p.table_id, t.table_name, p.file
FROM _raw.read_problems p
LEFT JOIN _derived.tables t ON t.table_id = p.table_id
UNION ALL
SELECT t.location, p.version, p.code, p.cause || ' ' || p.fix, 'warning', p.table_id, t.table_name, NULL
FROM _derived.problems p
JOIN _derived.tables t ON t.table_id = p.table_id
WHERE p.code NOT IN ('history-gap', 'unknown-state') OR NOT EXISTS (
  SELECT 1 FROM _raw.read_problems r
  WHERE r.table_id = p.table_id AND (r.version = p.version OR p.code = 'unknown-state'));
