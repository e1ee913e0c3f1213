-- The public face of the registry. DuckDB 1.1 must be able to run all of it: no lambdas, no newer syntax.

-- A text that may be stored as a template and the values between its pieces.
CREATE OR REPLACE MACRO _derived.filled(whole, pieces, positions, "values") AS
  coalesce(whole, list_aggr(list_select(list_concat(pieces, "values"), positions), 'string_agg', ''));

-- The same in a select list, with no join written. Views join instead, which costs nothing where a query leaves the text out.
CREATE OR REPLACE MACRO _derived.text_of(whole, id, "values") AS _derived.filled(whole,
  (SELECT _t.pieces FROM _derived.templates _t WHERE _t.template_id = id),
  (SELECT _t.positions FROM _derived.templates _t WHERE _t.template_id = id), "values");

CREATE OR REPLACE MACRO _derived.info_of(whole, id, "values") AS _derived.filled(whole,
  (SELECT _t.pieces FROM _raw.templates _t WHERE _t.template_id = id),
  (SELECT _t.positions FROM _raw.templates _t WHERE _t.template_id = id), "values");

CREATE OR REPLACE VIEW tables AS
SELECT table_id, table_name, location, delta_id, first_version, latest_version, status, description,
  last_commit_at, first_seen_at, gone_at, qualified_name, schema_name
FROM _derived.tables;

-- The protocol is spelled as SHOW TBLPROPERTIES spells it.
CREATE OR REPLACE VIEW _derived.state_properties AS
WITH states AS (
  SELECT table_id, from_version, to_version, properties::JSON::MAP(VARCHAR, VARCHAR) AS properties,
    protocol ->> '$.readerVersion' AS reader, protocol ->> '$.writerVersion' AS writer,
    list_distinct(list_concat((protocol -> '$.readerFeatures')::VARCHAR[], (protocol -> '$.writerFeatures')::VARCHAR[])) AS features
  FROM _derived.states)
FROM (
  SELECT table_id, from_version, to_version, unnest(map_keys(properties)) AS key, unnest(map_values(properties)) AS value,
    'property' AS origin FROM states
  UNION ALL SELECT table_id, from_version, to_version, unnest(['delta.minReaderVersion', 'delta.minWriterVersion']),
    unnest([reader, writer]), 'protocol' FROM states WHERE writer IS NOT NULL
  UNION ALL SELECT table_id, from_version, to_version, 'delta.feature.' || unnest(features), 'supported', 'protocol' FROM states)
-- Some writers leave the properties that asked for a protocol among the others.
QUALIFY row_number() OVER (PARTITION BY table_id, from_version, to_version, key ORDER BY origin DESC) = 1;

CREATE OR REPLACE VIEW table_properties AS
SELECT p.table_id, t.table_name, t.qualified_name, p.to_version AS version, p.key, p.value, p.origin
FROM _derived.state_properties p
JOIN (SELECT table_id, max(to_version) AS to_version FROM _derived.states GROUP BY 1) n
  ON n.table_id = p.table_id AND n.to_version = p.to_version
JOIN _derived.tables t ON t.table_id = p.table_id;

-- A commit with the texts of its stamp.
CREATE OR REPLACE VIEW _derived.stamped_commits AS
SELECT c.*, s.job_version, s.sql_text, s.sql_template, s.sql_values, s.note, s.note_template, s.note_values
FROM _derived.commits c
LEFT JOIN _derived.stamps s ON s.table_id = c.table_id AND s.version = c.version AND NOT s.stale;

-- What each row of _derived.commits was derived from.
CREATE OR REPLACE VIEW _derived.commit_records AS
SELECT table_id, version, modified_at, commit_info, info_template, info_values, crawled_at FROM _raw.commits
UNION ALL SELECT table_id, version, NULL, commit_info, NULL, NULL, imported_at FROM _derived.saved_commits;

CREATE OR REPLACE VIEW _derived.edge_texts AS
SELECT e.* EXCLUDE (expression_texts, expression_template, expression_values),
  _derived.filled(e.expression_texts, t.pieces, t.positions, e.expression_values) AS expression_texts
FROM _derived.edges e LEFT JOIN _derived.templates t ON t.template_id = e.expression_template;

-- The texts are filled in after the joins, so only for the rows that a query keeps.
CREATE OR REPLACE VIEW commits AS
SELECT c.table_id, t.table_name, c.version, c.committed_at, r.modified_at, c.operation, c.user_name, c.job_id, c.engine,
  c.read_version, _derived.filled(c.sql_text, q.pieces, q.positions, c.sql_values) AS sql_text,
  c.files_added, c.files_removed, c.bytes_added, c.rows_added,
  _derived.filled(r.commit_info, i.pieces, i.positions, r.info_values) AS commit_info,
  c.rows_updated, c.rows_deleted, c.effect, c.user_source, c.user_id, c.job_name, c.job_version, c.run_id,
  c.notebook, c.cluster_id, c.query_id, _derived.filled(c.note, n.pieces, n.positions, c.note_values) AS note,
  c.started_at, c.time_source, c.writer_time, c.in_commit_time,
  c.txn_app_id, c.txn_version, CASE WHEN c.is_saved THEN 'saved-history' ELSE 'log' END AS origin, t.qualified_name
FROM _derived.stamped_commits c
JOIN _derived.commit_records r ON r.table_id = c.table_id AND r.version = c.version
JOIN _derived.tables t ON t.table_id = c.table_id
LEFT JOIN _raw.templates i ON i.template_id = r.info_template
LEFT JOIN _derived.templates q ON q.template_id = c.sql_template
LEFT JOIN _derived.templates n ON n.template_id = c.note_template;

CREATE OR REPLACE VIEW commit_hashes AS
SELECT c.table_id, t.table_name, c.version, c.sha256, CASE WHEN c.sha256 IS NOT NULL THEN c.hashed_at IS NOT NULL END AS hashed_later
FROM _raw.commits c JOIN _derived.tables t ON t.table_id = c.table_id;

-- Registries that were merged may each have seen the same edit.
CREATE OR REPLACE VIEW rewritten_commits AS
SELECT r.table_id, t.table_name, r.version, r.seen_at,
  (SELECT min(l.seen_at) FROM _raw.rewrites l
   WHERE l.table_id = r.table_id AND l.version = r.version AND l.event = 'restored' AND l.seen_at > r.seen_at) AS restored_at,
  c.sha256 AS first_sha256, r.sha256, r.differences::JSON::STRUCT(field VARCHAR, first VARCHAR, later VARCHAR)[] AS differences, r.text
FROM (
  FROM _raw.rewrites
  QUALIFY coalesce(content_hash, '') || event IS DISTINCT FROM
    lag(coalesce(content_hash, '') || event) OVER (PARTITION BY table_id, version ORDER BY seen_at)) r
JOIN _raw.commits c ON c.table_id = r.table_id AND c.version = r.version
JOIN _derived.tables t ON t.table_id = r.table_id
WHERE r.event = 'edited';

CREATE OR REPLACE VIEW file_actions AS
SELECT f.table_id, t.table_name, f.version, f.action, f.path, f.size_bytes, f.num_records, f.data_change,
  f.partition_values::JSON::MAP(VARCHAR, VARCHAR) AS partition_values,
  f.vector_id AS deletion_vector_id, f.vector_rows AS deletion_vector_rows
FROM _raw.file_actions f
JOIN _derived.tables t ON t.table_id = f.table_id
WHERE NOT f.from_checkpoint;

CREATE OR REPLACE VIEW _derived.schema_columns AS
SELECT b.schema_id, b.first_position + c.ordinal AS position, b.first_position + c.ordinal - c.parent_distance AS parent_position,
  c.* EXCLUDE (block_id, ordinal, parent_distance)
FROM _derived.schema_blocks b JOIN _derived.block_columns c ON c.block_id = b.block_id;

CREATE OR REPLACE VIEW columns AS
SELECT s.table_id, t.table_name, s.version, c.column_name, c.position, c.parent_position IS NOT NULL AS is_nested,
  regexp_replace(c.data_type, '(^|[<,:])(var)?char\(\d+\)', '\1string', 'g') AS data_type,
  c.nullable, c.is_partition, c.description, c.default_value, c.generated_from, c.mapping_id,
  c.physical_name, c.data_type AS declared_type
FROM (SELECT table_id, schema_id, unnest(range(from_version, to_version + 1)) AS version FROM _derived.states) s
JOIN _derived.schema_columns c ON c.schema_id = s.schema_id
JOIN _derived.tables t ON t.table_id = s.table_id;

CREATE OR REPLACE VIEW column_stats AS
SELECT s.table_id, t.table_name, s.version, c.committed_at, l.column_name, l.data_type,
  s.minimums[l.value_index] AS min_value, s.maximums[l.value_index] AS max_value,
  to_timestamp(s.minimums[l.time_index] / 1000) AS min_time, to_timestamp(s.maximums[l.time_index] / 1000) AS max_time,
  s.null_counts[l.null_index] AS null_count, s.row_count
FROM _raw.commit_stats s
JOIN _derived.commits c ON c.table_id = s.table_id AND c.version = s.version
JOIN _derived.tables t ON t.table_id = s.table_id
JOIN _raw.stat_layouts l ON l.layout_id = s.layout_id;

-- A change that was only noticed after a gap is not pinned on the commit at which it was noticed.
CREATE OR REPLACE VIEW schema_changes AS
SELECT s.table_id, t.table_name, s.version, s.change, s.column_name, s.previous_name, s.data_type, s.previous_type,
  s.value, s.previous_value, s.earliest_possible_version, c.committed_at, c.user_name, c.operation,
  _derived.filled(c.sql_text, q.pieces, q.positions, c.sql_values) AS sql_text
FROM _derived.schema_changes s
JOIN _derived.tables t ON t.table_id = s.table_id
LEFT JOIN _derived.stamped_commits c
  ON c.table_id = s.table_id AND c.version = CASE WHEN s.earliest_possible_version IS NULL THEN s.version END
LEFT JOIN _derived.templates q ON q.template_id = c.sql_template;

CREATE OR REPLACE VIEW _derived.named_edges AS
SELECT e.*, coalesce(source.table_name, e.source_name) AS source_table, target.table_name AS target_table,
  coalesce(source.qualified_name, e.source_name) AS source_qualified_name, target.qualified_name AS target_qualified_name
FROM _derived.edge_texts e
JOIN _derived.tables target ON target.table_id = e.target_table_id
LEFT JOIN _derived.tables source ON source.table_id = e.source_table_id;

CREATE OR REPLACE VIEW _derived.named_object_edges AS
SELECT e.*, coalesce(source.table_name, e.source_name) AS source_table, coalesce(target.table_name, e.target_name) AS target_table,
  coalesce(source.qualified_name, e.source_name) AS source_qualified_name,
  coalesce(target.qualified_name, e.target_name) AS target_qualified_name,
  e.is_run AND e.target_type IN ('table', 'location', 'topic', 'stream') AS is_write
FROM _derived.object_edges e
LEFT JOIN _derived.tables target ON target.table_id = e.target_table_id
LEFT JOIN _derived.tables source ON source.table_id = e.source_table_id;

-- Each name in lineage or labels that fits several crawled tables, with a row for each of those.
CREATE OR REPLACE VIEW _derived.ambiguous_names AS
SELECT DISTINCT n.name, t.table_id, t.table_name, n.name IN (SELECT name FROM _derived.objects) AS is_object
FROM (
  SELECT name, unnest(candidates) AS table_id FROM (
    SELECT source_name AS name, source_candidates AS candidates FROM _derived.links WHERE source_candidates IS NOT NULL
    UNION SELECT source_name, source_candidates FROM _derived.object_edges WHERE source_candidates IS NOT NULL
    UNION SELECT target_name, target_candidates FROM _derived.object_edges WHERE target_candidates IS NOT NULL
    UNION SELECT name, candidates FROM _derived.referents WHERE candidates IS NOT NULL)) n
JOIN _derived.tables t ON t.table_id = n.table_id;

-- Where there is no commit, the imported run stands in for it. A write that read several dated folders has a row for each.
CREATE OR REPLACE VIEW lineage AS
SELECT e.source_table_id, e.source_table, e.source_version, e.earliest_possible_version, e.changes_from_version,
  e.target_table_id, e.target_table, e.target_version, e.evidence, e.certainty, c.job_id, e.source_type, 'table' AS target_type,
  unnest(coalesce(e.source_folders, [NULL])) AS source_folder, e.source_qualified_name, e.target_qualified_name
FROM _derived.named_edges e
LEFT JOIN _derived.commits c ON c.table_id = e.target_table_id AND c.version = e.target_version
WHERE NOT e.within_table
UNION ALL
SELECT source_table_id, source_table, source_version, earliest_possible_version, changes_from_version,
  target_table_id, target_table, target_version, evidence, certainty, job_id, source_type, target_type,
  unnest(coalesce(source_folders, [NULL])), source_qualified_name, target_qualified_name
FROM _derived.named_object_edges WHERE is_write;

CREATE OR REPLACE VIEW object_lineage AS
SELECT source_table_id, source_table, source_type, source_version, target_table_id, target_table, target_type, evidence, certainty,
  job_id, user_name, seen_at AS read_at, origin, source_qualified_name, target_qualified_name
FROM _derived.named_object_edges JOIN _derived.statements USING (statement_id) WHERE NOT is_write;

CREATE OR REPLACE VIEW _derived.mapped_edges AS
SELECT e.source_table_id, e.source_table, e.source_version, e.target_table_id, e.target_table, e.target_version,
  e.certainty, m.source_column, m.target_column, m.kind, m.transformation,
  coalesce(m.expression, json_extract_string(e.expression_texts, '$[' || m.expression_index || ']')) AS expression,
  coalesce(m.evidence, e.evidence) AS evidence, true AS is_write, e.source_qualified_name, e.target_qualified_name
FROM _derived.named_edges e
JOIN _derived.mappings m ON m.mapping_id = e.mapping_id
UNION ALL
SELECT e.source_table_id, e.source_table, e.source_version, e.target_table_id, e.target_table, e.target_version,
  e.certainty, m.source_column, m.target_column, m.kind, m.transformation, m.expression, e.evidence, e.is_write,
  e.source_qualified_name, e.target_qualified_name
FROM _derived.named_object_edges e
JOIN _derived.mappings m ON m.mapping_id = e.mapping_id
UNION ALL
SELECT e.target_table_id, coalesce(t.table_name, e.target_name), e.source_version, e.target_table_id, coalesce(t.table_name, e.target_name),
  e.target_version, e.certainty, m.source_column, m.target_column, m.kind, m.transformation, m.expression, e.evidence, true,
  coalesce(t.qualified_name, e.target_name), coalesce(t.qualified_name, e.target_name)
FROM _derived.own_columns e
JOIN _derived.mappings m ON m.mapping_id = e.mapping_id
LEFT JOIN _derived.tables t ON t.table_id = e.target_table_id;

CREATE OR REPLACE VIEW column_lineage AS
SELECT * EXCLUDE (is_write) FROM _derived.mapped_edges WHERE is_write;

CREATE OR REPLACE VIEW column_graph AS
SELECT l.source_table_id, l.source_table, coalesce(s.current_name, l.source_column) AS source_column,
  l.target_table_id, l.target_table, coalesce(t.current_name, l.target_column) AS target_column, l.kind, l.transformation,
  first(l.expression ORDER BY l.target_version DESC, l.expression) AS expression,
  min(l.target_version) AS first_target_version, max(l.target_version) AS last_target_version,
  s.table_id IS NOT NULL AND s.current_name IS NULL AS source_dropped,
  t.table_id IS NOT NULL AND t.current_name IS NULL AS target_dropped,
  first(l.evidence ORDER BY l.target_version DESC, l.evidence) AS evidence,
  first(l.certainty ORDER BY l.target_version DESC, l.certainty) AS certainty, l.source_qualified_name, l.target_qualified_name
FROM _derived.mapped_edges l
LEFT JOIN _derived.renames s ON s.table_id = l.source_table_id AND s.column_name = l.source_column
  AND l.source_version BETWEEN s.from_version AND s.to_version
LEFT JOIN _derived.renames t ON t.table_id = l.target_table_id AND t.column_name = l.target_column
  AND l.target_version BETWEEN t.from_version AND t.to_version
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 12, 13, 16, 17;

CREATE OR REPLACE VIEW data_lineage AS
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
LEFT JOIN _derived.commits c ON c.table_id = e.target_table_id AND c.version = e.target_version
LEFT JOIN _derived.commit_records r ON r.table_id = e.target_table_id AND r.version = e.target_version
WHERE NOT e.within_table
UNION ALL
SELECT
  md5(concat_ws('/', e.statement_id, coalesce(e.source_table_id::VARCHAR, e.source_name), coalesce(e.source_version, -1),
    coalesce(e.changes_from_version, -1), e.certainty)),
  e.source_table, e.source_version, e.target_table, e.target_version, e.operation,
  CASE WHEN e.mapping_id IS NOT NULL THEN coalesce((
    SELECT list({source_field: source_column, target_field: target_column, transform_expr: expression} ORDER BY position)
    FROM (
      SELECT m.source_column, m.target_column, m.expression, min(m.position) AS position FROM _derived.mappings m
      WHERE m.mapping_id = e.mapping_id AND m.target_column IS NOT NULL GROUP BY 1, 2, 3)
  ), []) END,
  e.job_id, e.seen_at, s.first_import, e.source_table_id, e.target_table_id, e.certainty
FROM _derived.named_object_edges e JOIN _derived.statements s USING (statement_id)
WHERE e.is_write;

CREATE OR REPLACE VIEW jobs AS
SELECT c.job_id,
  first(c.job_name ORDER BY c.committed_at DESC, c.version DESC, t.table_name) AS job_name,
  first(c.engine ORDER BY c.committed_at DESC, c.version DESC, t.table_name) AS engine,
  first(c.job_version ORDER BY c.committed_at DESC, c.version DESC, t.table_name) AS job_version,
  min(c.committed_at) AS first_commit_at, max(c.committed_at) AS last_commit_at, count(*) AS commits,
  list_sort(list(DISTINCT t.table_name)) AS target_tables
FROM _derived.stamped_commits c
JOIN _derived.tables t ON t.table_id = c.table_id
WHERE c.job_id IS NOT NULL
GROUP BY c.job_id;

-- A sum with an unknown part is unknown.
CREATE OR REPLACE VIEW _derived.logged_loads AS
SELECT c.run_id AS batch_id, c.job_id, c.table_id, t.table_name, min(c.started_at) AS started_at, max(c.committed_at) AS ended_at,
  CASE WHEN count(c.rows_read) = count(*) THEN try_cast(sum(c.rows_read) AS BIGINT) END AS rows_in,
  CASE WHEN count(c.rows_added + c.rows_updated) = count(*)
    THEN try_cast(sum(c.rows_added + c.rows_updated) AS BIGINT) END AS rows_out,
  min(c.version) AS from_version, max(c.version) AS to_version
FROM _derived.commits c
JOIN _derived.tables t ON t.table_id = c.table_id
WHERE c.effect <> 'none'
GROUP BY c.run_id, c.job_id, c.table_id, t.table_name, CASE WHEN c.run_id IS NULL THEN c.version END;

-- An entity's name stands for a table's only where a crawled table has it.
CREATE OR REPLACE VIEW _derived.imported_rows AS
SELECT f.rowid AS fact_id, f.type, f.fact -> '$.row' AS fields, f.fact ->> '$.row.batch_id' AS batch_id, t.table_id, r.name AS node_name,
  coalesce(t.table_name, CASE WHEN (f.fact ->> '$.row.by_entity') IS NULL THEN r.name END) AS table_name,
  CASE f.kind WHEN 'dbt-run' THEN 'dbt' ELSE f.kind END AS origin
FROM _derived.facts f
LEFT JOIN _derived.referents r ON r.reference = f.reference
LEFT JOIN _derived.tables t ON t.table_id = r.table_id
WHERE f.type IN ('load_history', 'audit_log', 'api_call_log');

-- A load whose table is not known takes its batch's commits where those of only one table fit. What was reported wins.
CREATE OR REPLACE VIEW load_history AS
WITH logged AS (FROM _derived.logged_loads),
reported AS (FROM _derived.imported_rows WHERE type = 'load_history'),
-- Where several loads share an id, the commits are those of the only one that completed, or else of no known one.
lone AS (
  SELECT *, coalesce(fields ->> '$.status', 'completed') = 'completed' AS is_done FROM reported
  WHERE fields ->> '$.is_step' IS NULL  -- one write of a run stands for none of the run's commits
  QUALIFY count(*) OVER (PARTITION BY origin, batch_id, table_id, node_name, fields ->> '$.entity') = 1
    OR (is_done AND count(*) FILTER (WHERE is_done) OVER (PARTITION BY origin, batch_id, table_id, node_name, fields ->> '$.entity') = 1)),
shown AS (
  SELECT l.fact_id, c.batch_id, min(c.job_id) AS job_id, min(c.table_id) AS table_id, min(c.table_name) AS table_name,
    min(c.started_at) AS started_at, max(c.ended_at) AS ended_at,
    CASE WHEN count(c.rows_in) = count(*) THEN try_cast(sum(c.rows_in) AS BIGINT) END AS rows_in,
    CASE WHEN count(c.rows_out) = count(*) THEN try_cast(sum(c.rows_out) AS BIGINT) END AS rows_out,
    min(c.from_version) AS from_version, max(c.to_version) AS to_version
  FROM lone l JOIN logged c ON c.batch_id = l.batch_id
  WHERE CASE WHEN l.table_id IS NOT NULL THEN c.table_id = l.table_id
    WHEN l.node_name IS NOT NULL THEN ends_with('.' || lower(c.table_name), '.' || l.node_name)
    ELSE l.origin = 'batches' END
  GROUP BY l.fact_id, c.batch_id HAVING min(c.table_id) = max(c.table_id))
SELECT c.batch_id, c.job_id, c.table_id, c.table_name, c.started_at, c.ended_at, 'completed' AS status, c.rows_in, c.rows_out,
  c.from_version, c.to_version, NULL::VARCHAR AS domain, NULL::VARCHAR AS entity, NULL::VARCHAR AS message, 'log' AS origin
FROM logged c ANTI JOIN shown s ON s.batch_id = c.batch_id AND s.table_id = c.table_id
UNION ALL
SELECT l.batch_id, coalesce(l.fields ->> '$.job_id', s.job_id), coalesce(s.table_id, l.table_id), coalesce(s.table_name, l.table_name),
  coalesce(to_timestamp((l.fields ->> '$.started_at')::DOUBLE / 1000), s.started_at),
  coalesce(to_timestamp((l.fields ->> '$.ended_at')::DOUBLE / 1000),
    CASE WHEN coalesce(l.fields ->> '$.status', 'completed') = 'completed' THEN s.ended_at END),
  coalesce(l.fields ->> '$.status', CASE WHEN s.fact_id IS NOT NULL THEN 'completed' END),
  coalesce(try_cast(l.fields ->> '$.rows_in' AS BIGINT), s.rows_in), coalesce(try_cast(l.fields ->> '$.rows_out' AS BIGINT), s.rows_out),
  s.from_version, s.to_version, l.fields ->> '$.domain', l.fields ->> '$.entity', l.fields ->> '$.message', l.origin
FROM reported l LEFT JOIN shown s ON s.fact_id = l.fact_id;

CREATE OR REPLACE VIEW audit_log AS
SELECT batch_id, fields ->> '$.job_id' AS job_id, table_id, table_name, fields ->> '$.event' AS event,
  to_timestamp((fields ->> '$.occurred_at')::DOUBLE / 1000) AS occurred_at, fields ->> '$.severity' AS severity,
  fields ->> '$.message' AS message, origin
FROM _derived.imported_rows WHERE type = 'audit_log';

CREATE OR REPLACE VIEW api_call_log AS
SELECT batch_id, table_id, table_name, fields ->> '$.endpoint' AS endpoint, fields ->> '$.method' AS method,
  try_cast(fields ->> '$.http_status' AS INTEGER) AS http_status, try_cast(fields ->> '$.retries' AS BIGINT) AS retries,
  try_cast(fields ->> '$.duration_ms' AS DOUBLE) AS duration_ms, to_timestamp((fields ->> '$.called_at')::DOUBLE / 1000) AS called_at,
  fields ->> '$.message' AS message, origin
FROM _derived.imported_rows WHERE type = 'api_call_log';

-- A commit that is known to have read no other table has all the lineage that it can have.
CREATE OR REPLACE VIEW _derived.commit_coverage AS
SELECT *, has_source AND is_inexact IS NOT true AS has_exact_version, has_source AND lacks_columns IS NOT true AS has_columns,
  coalesce(user_source <> 'file-tag', false) AS has_user,
  CASE WHEN engine ILIKE 'databricks%' THEN 'Databricks' WHEN engine ILIKE 'apache-spark%' THEN 'Spark'
    WHEN engine ILIKE 'delta-rs%' THEN 'delta-rs' WHEN engine ILIKE 'trino%' THEN 'Trino'
    WHEN engine ILIKE '%flink%' OR engine LIKE '%DeltaSink%' THEN 'Flink'
    ELSE nullif(regexp_extract(engine, '^[A-Za-z][A-Za-z _]*'), '') END AS writer
FROM _derived.commit_counts;

CREATE OR REPLACE VIEW coverage AS
SELECT c.table_id, t.table_name, c.writer, sum(commits)::BIGINT AS commits, sum(if(has_user, commits, 0))::BIGINT AS with_user,
  sum(if(has_source, commits, 0))::BIGINT AS with_source, sum(if(has_exact_version, commits, 0))::BIGINT AS with_exact_version,
  sum(if(has_columns, commits, 0))::BIGINT AS with_columns
FROM _derived.commit_coverage c
JOIN _derived.tables t ON t.table_id = c.table_id
GROUP BY 1, 2, 3;

-- A label follows its column through renames, and passes to the table that takes its table's place.
CREATE OR REPLACE VIEW _derived.decided_labels AS
SELECT l.rowid AS row, t.table_id, coalesce(r.current_name, l.column_name) AS column_name, l.kind, l.value
FROM _decisions.labels l
JOIN _derived.tables own ON own.table_id = l.table_id
JOIN _derived.tables t ON t.location = own.location AND (t.table_id = own.table_id OR (own.status = 'replaced' AND t.status = 'active'))
LEFT JOIN _derived.renames r ON r.table_id = l.table_id AND r.column_name = l.column_name
  AND l.version BETWEEN r.from_version AND r.to_version
WHERE r.table_id IS NULL OR r.current_name IS NOT NULL;

-- There is one owner, and one of each tag. What a command set wins over an import, and that over the log.
CREATE OR REPLACE VIEW _derived.current_labels AS
SELECT l.table_id, coalesce(t.table_name, l.name) AS table_name, l.column_name, l.kind, l.value, l.origin
FROM (
  SELECT table_id, NULL AS name, column_name, kind, value, 'command' AS origin, 1 AS rank, 0 AS time FROM _derived.decided_labels
  UNION ALL
  SELECT r.table_id, r.name, f.fact ->> '$.column', f.fact ->> '$.kind', f.fact ->> '$.value', f.kind, 2,
    coalesce((f.fact ->> '$.at')::BIGINT, epoch_ms(f.imported_at))
  FROM _derived.facts f JOIN _derived.referents r ON r.reference = f.reference WHERE f.type = 'label'
  UNION ALL SELECT table_id, NULL, column_name, kind, value, 'log', 3, 0 FROM _derived.labels) l
LEFT JOIN _derived.tables t ON t.table_id = l.table_id
WHERE t.table_id IS NOT NULL OR l.name IS NOT NULL
QUALIFY row_number() OVER (
  PARTITION BY l.table_id, l.name, lower(l.column_name), l.kind, CASE l.kind WHEN 'tag' THEN lower(l.value) END
  ORDER BY l.rank, l.time DESC, l.value, l.origin) = 1;

-- A label that an import gave to an ambiguous name has a row for each candidate, unless that has its own in its place,
-- or lacks the column where another candidate has it.
CREATE OR REPLACE VIEW _derived.possible_labels AS
WITH candidate_columns AS (
  SELECT DISTINCT a.name, a.table_id, lower(c.column_name) AS column_name FROM _derived.ambiguous_names a
  JOIN _derived.states s ON s.table_id = a.table_id JOIN _derived.schema_columns c ON c.schema_id = s.schema_id)
SELECT l.*, NULL::VARCHAR AS ambiguous_name FROM _derived.current_labels l
WHERE l.table_id IS NOT NULL OR l.table_name NOT IN (SELECT name FROM _derived.ambiguous_names WHERE NOT is_object)
UNION ALL
SELECT a.table_id, a.table_name, l.column_name, l.kind, l.value, l.origin, a.name
FROM _derived.current_labels l JOIN _derived.ambiguous_names a ON l.table_id IS NULL AND a.name = l.table_name AND NOT a.is_object
WHERE NOT EXISTS (
  SELECT 1 FROM _derived.current_labels o
  WHERE o.table_id = a.table_id AND o.kind = l.kind AND lower(o.column_name) IS NOT DISTINCT FROM lower(l.column_name)
    AND (lower(o.value) = lower(l.value) OR (o.kind = 'owner' AND o.origin = 'command')))
  AND (l.column_name IS NULL OR coalesce((
    SELECT bool_or(c.table_id = a.table_id) FROM candidate_columns c WHERE c.name = a.name AND c.column_name = lower(l.column_name)), true));

CREATE OR REPLACE VIEW objects AS
SELECT o.name, o.type, o.locations ->> '$[0]' AS location, o.description, o.columns::JSON::VARCHAR[] AS columns, l.value AS owner
FROM _derived.objects o
LEFT JOIN _derived.current_labels l ON l.table_id IS NULL AND l.table_name = o.name AND l.kind = 'owner' AND l.column_name IS NULL;

CREATE OR REPLACE VIEW imports AS
SELECT kind, origin, imported_at, count(*) AS documents FROM _raw.documents GROUP BY 1, 2, 3
UNION ALL SELECT 'history', origin, imported_at, count(*) FROM _raw.saved_commits GROUP BY 1, 2, 3;

CREATE OR REPLACE VIEW tags AS
SELECT table_id, table_name, column_name, value AS tag, origin FROM _derived.current_labels WHERE kind = 'tag';

CREATE OR REPLACE VIEW owners AS
SELECT table_id, table_name, column_name, value AS owner, origin FROM _derived.current_labels WHERE kind = 'owner';

CREATE OR REPLACE VIEW aliases AS
SELECT name, target, origin FROM _decisions.aliases
UNION ALL
SELECT name, location, 'learned' FROM _derived.names WHERE kind = 'learned'
UNION ALL
SELECT DISTINCT name, location, CASE WHEN held_until IS NULL THEN 'imported' ELSE 'former' END FROM _derived.names WHERE kind = 'imported';

CREATE OR REPLACE VIEW crawl_runs AS
SELECT run_id, started_at, CASE WHEN state IN ('finished', 'interrupted') THEN published_at END AS finished_at,
  roots::JSON::VARCHAR[] AS roots,
  CASE WHEN state <> 'finished' THEN state WHEN errors > 0 THEN 'partial' ELSE 'completed' END AS status,
  tables, new_tables, new_commits, new_edges, errors, warnings, mode, shard, published_at, checked_at
FROM _raw.crawl_runs;

CREATE OR REPLACE VIEW crawl_events AS
SELECT r.run_id, e.sequence, e.occurred_at, e.event, e.severity, e.location, e.code, e.message
FROM _raw.crawl_events e
JOIN _raw.crawl_runs r ON r.run_key = e.run_key;

CREATE OR REPLACE VIEW storage_calls AS
SELECT r.run_id, c.storage, c.call AS call_type, c.status, c.calls, c.retries, c.milliseconds AS total_ms, c.bytes
FROM _raw.storage_calls c
JOIN _raw.crawl_runs r ON r.run_key = c.run_key;

-- A gap that a crawl is still trying to fill is listed once, as that crawl's error.
CREATE OR REPLACE VIEW spark_event_logs AS
WITH logs AS (
  SELECT log AS location, CASE WHEN count(code) > 0 THEN 'failed' ELSE 'read' END AS status, count(tag) AS files,
    max(read_at) AS read_at, arg_min(cause || ' ' || fix, part) AS message
  FROM _raw.spark_event_files GROUP BY log HAVING count(tag) + count(code) > 0)
SELECT * FROM logs
UNION ALL
SELECT DISTINCT f.location, 'seen', NULL::BIGINT, NULL::TIMESTAMPTZ, NULL::VARCHAR
FROM _raw.spark_event_folders f
WHERE NOT EXISTS (SELECT 1 FROM logs WHERE starts_with(logs.location, f.location || '/'));

CREATE OR REPLACE VIEW _derived.all_problems AS
SELECT p.location, p.version, p.code, p.cause || ' ' || p.fix AS message, p.severity, p.table_id, t.table_name, p.file
FROM _raw.read_problems p
LEFT JOIN _derived.tables t ON t.table_id = p.table_id
UNION ALL
SELECT t.location, p.version, p.code, p.cause || ' ' || p.fix, 'warning', p.table_id, t.table_name, NULL
FROM _derived.problems p
JOIN _derived.tables t ON t.table_id = p.table_id
WHERE p.code NOT IN ('history-gap', 'unknown-state') OR NOT EXISTS (
  SELECT 1 FROM _raw.read_problems r
  WHERE r.table_id = p.table_id AND (r.version = p.version OR p.code = 'unknown-state'))
UNION ALL
SELECT DISTINCT t.location, nullif(b.from_version, 0), 'derivation-failed', b.cause || ' ' || b.fix, 'error', b.table_id, t.table_name, NULL
FROM _derived.backlog b
JOIN _derived.tables t ON t.table_id = b.table_id
UNION ALL
SELECT t.location, r.version, 'log-rewritten',
  'The log file of ' || t.table_name || ' v' || r.version || CASE WHEN r.event = 'edited' THEN ' has been changed since it was first read.'
    ELSE ' was changed after it was first read, and has been put back.' END
    || ' The first record stands, and `delta-lineage who` shows the difference. Find out who can write to the log.',
  CASE WHEN r.event = 'edited' THEN 'error' ELSE 'warning' END, r.table_id, t.table_name,
  t.location || '/_delta_log/' || lpad(r.version::VARCHAR, 20, '0') || '.json'
FROM (SELECT table_id, version, arg_max(event, seen_at) AS event FROM _raw.rewrites WHERE event <> 'completed' GROUP BY 1, 2) r
JOIN _derived.tables t ON t.table_id = r.table_id
UNION ALL
SELECT log, NULL::BIGINT, code, cause || ' ' || fix, 'error', NULL::BIGINT, NULL, file
FROM _raw.spark_event_files WHERE code IS NOT NULL
UNION ALL
SELECT DISTINCT s.origin, NULL::BIGINT, p.code, p.message, 'warning', NULL::BIGINT, NULL, NULL
FROM _derived.statement_problems p JOIN _derived.statements s USING (statement_id);

-- An acknowledgement of version -1 is one that was given with --always.
CREATE OR REPLACE VIEW problems AS
WITH found AS (
  SELECT p.*, g.found_at, g.found_at IS NOT NULL OR p.code IN ('log-rewritten', 'log-rolled-back') AS is_loss
  FROM _derived.all_problems p
  LEFT JOIN _derived.opened_gaps g ON p.code = 'history-gap' AND g.table_id = p.table_id AND g.version = p.version
  UNION ALL
  SELECT t.location, l.version, l.code, l.message, 'warning', l.table_id, t.table_name, NULL, l.found_at, true
  FROM _derived.losses l JOIN _derived.tables t ON t.table_id = l.table_id),
newest AS (
  FROM _decisions.acknowledgements QUALIFY row_number() OVER (PARTITION BY location, version, code ORDER BY acknowledged_at DESC) = 1)
SELECT p.* EXCLUDE (found_at, is_loss), coalesce(a.acknowledged_at, always.acknowledged_at) AS acknowledged_at,
  coalesce(a.user_name, always.user_name) AS acknowledged_by, coalesce(a.note, always.note) AS note, p.is_loss
FROM found p
LEFT JOIN newest a ON a.location = p.location AND a.code = p.code AND a.version IS NOT DISTINCT FROM p.version
  AND a.acknowledged_at >= coalesce(p.found_at, '-infinity')
LEFT JOIN (FROM newest WHERE version = -1) always ON always.location = p.location AND always.code = p.code;
