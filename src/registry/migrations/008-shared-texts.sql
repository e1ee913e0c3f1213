-- Text that repeats is stored once. registry/texts has the two forms, and repacks what format 7 stored.

ALTER TABLE _raw.registry ADD COLUMN views BIGINT;  -- a hash of the files that the views were made from

CREATE TABLE _raw.templates (
  template_id VARCHAR NOT NULL,  -- a hash of the pieces
  length BIGINT NOT NULL,        -- of the pieces
  pieces VARCHAR[] NOT NULL,
  positions INTEGER[] NOT NULL   -- of the pieces and then the values, in the order of the text
);

-- With a template, commit_info is NULL.
ALTER TABLE _raw.commits ADD COLUMN info_template VARCHAR;
ALTER TABLE _raw.commits ADD COLUMN info_values VARCHAR[];

-- In log_actions.body, chr(30) and a chunk_id stand for the chunk's text.
CREATE TABLE _raw.chunks (
  chunk_id VARCHAR NOT NULL,  -- a hash of the text
  text VARCHAR NOT NULL
);

-- JSON: ranges of versions that the log in storage cannot give, because of a deleted commit.
ALTER TABLE _raw.cursors ADD COLUMN unrestorable VARCHAR;

-- The id that a copy had, until its original was gone and the two became one table.
CREATE TABLE _raw.former_ids (
  former_id BIGINT NOT NULL,
  table_id BIGINT NOT NULL,
  location VARCHAR NOT NULL  -- where the original was
);

-- A function of _raw and _decisions. `rebuild` empties every table here and computes it again.
DROP SCHEMA IF EXISTS _derived CASCADE;
CREATE SCHEMA _derived;
UPDATE _raw.registry SET derivation = 0;

-- As _raw.templates. A text here is in its own column, or else in the pair NAME_template and NAME_values.
CREATE TABLE _derived.templates (
  template_id VARCHAR NOT NULL,
  length BIGINT NOT NULL,
  pieces VARCHAR[] NOT NULL,
  positions INTEGER[] NOT NULL
);

-- What could not be derived. Every crawl tries it again.
CREATE TABLE _derived.backlog (
  table_id BIGINT NOT NULL,
  stage VARCHAR NOT NULL,  -- schemas, commits, lineage, links, or names for a failure that is no one table's
  from_version BIGINT NOT NULL,
  to_version BIGINT,
  cause VARCHAR NOT NULL,
  fix VARCHAR NOT NULL
);

CREATE TABLE _derived.tables (
  table_id BIGINT NOT NULL,
  table_name VARCHAR NOT NULL,
  short_name VARCHAR NOT NULL,
  database_name VARCHAR,  -- the parent folder, or the qualifier of a declared name
  location VARCHAR NOT NULL,
  delta_id VARCHAR,
  first_version BIGINT,
  latest_version BIGINT,
  unread_version BIGINT,  -- the newest that exists beyond latest_version, and could not be read
  status VARCHAR NOT NULL,
  description VARCHAR,
  first_commit_at TIMESTAMPTZ,
  last_commit_at TIMESTAMPTZ,
  first_seen_at TIMESTAMPTZ NOT NULL,
  gone_at TIMESTAMPTZ,
  took_over_at TIMESTAMPTZ,     -- from when its first location means this table, where another had it before
  arrivals VARCHAR,             -- JSON: at locations that other tables have had too
  fingerprint BIGINT NOT NULL,  -- changes whenever all lineage that refers to the table may
  recent_fingerprint BIGINT     -- changes whenever its names may, or lineage from its last commit on
);

-- Every name that a table answers to. `key` is the name's last part, in lower case.
CREATE TABLE _derived.names (
  table_id BIGINT NOT NULL,
  key VARCHAR NOT NULL,
  kind VARCHAR NOT NULL,
  name VARCHAR NOT NULL,
  location VARCHAR NOT NULL,
  catalog VARCHAR,
  held_until BIGINT  -- milliseconds since 1970, for a former name in an imported catalog
);

-- What the engine recorded, and what the files show.
CREATE TABLE _derived.commits (
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  committed_at TIMESTAMPTZ NOT NULL,
  visible_at TIMESTAMPTZ NOT NULL,
  time_source VARCHAR NOT NULL,
  writer_time TIMESTAMPTZ,
  in_commit_time TIMESTAMPTZ,
  operation VARCHAR,
  effect VARCHAR NOT NULL,
  engine VARCHAR,
  user_name VARCHAR,
  user_id VARCHAR,
  tagged_user VARCHAR,
  job_id VARCHAR,
  job_name VARCHAR,
  run_id VARCHAR,
  notebook VARCHAR,
  cluster_id VARCHAR,
  query_id VARCHAR,
  read_version BIGINT,
  files_added BIGINT,
  files_removed BIGINT,
  bytes_added BIGINT,
  rows_read BIGINT,
  rows_added BIGINT,
  rows_updated BIGINT,
  rows_deleted BIGINT,
  txn_app_id VARCHAR,
  txn_version BIGINT,
  borrows_files BOOLEAN NOT NULL,
  has_evidence BOOLEAN NOT NULL,
  is_saved BOOLEAN NOT NULL DEFAULT false  -- known only from saved history, so with no file actions
);

-- The rows of _raw.saved_commits that stand: each version's newest, unless a crawl has read that commit.
CREATE TABLE _derived.saved_commits (
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  listed_at TIMESTAMPTZ NOT NULL,
  commit_info VARCHAR NOT NULL,
  origin VARCHAR NOT NULL,
  imported_at TIMESTAMPTZ NOT NULL
);

-- What the writer's code stamped, filled in from the imported run that wrote the commit.
-- A stale stamp was left over from another write, and no view repeats what it says.
CREATE TABLE _derived.stamps (
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  stale BOOLEAN NOT NULL,
  user_name VARCHAR,
  user_source VARCHAR,
  own_run_id VARCHAR,  -- the stamp's alone, by which runs are matched
  job_id VARCHAR,
  job_version VARCHAR,
  run_id VARCHAR,
  started_at TIMESTAMPTZ,
  sql_text VARCHAR,
  sql_template VARCHAR,
  sql_values VARCHAR[],
  note VARCHAR,
  note_template VARCHAR,
  note_values VARCHAR[],
  names_sources BOOLEAN NOT NULL,  -- says what was read, even if that is nothing
  learned_name VARCHAR
);

-- Runs of versions with the same metadata and protocol. A version in no run has an unknown state.
CREATE TABLE _derived.states (
  table_id BIGINT NOT NULL,
  from_version BIGINT NOT NULL,
  to_version BIGINT NOT NULL,
  schema_id BIGINT,
  width INTEGER,  -- the schema's columns and fields
  delta_id VARCHAR,
  declared_name VARCHAR,
  pipeline_name VARCHAR,
  description VARCHAR,
  created_time BIGINT,
  has_generated BOOLEAN NOT NULL,
  partition_columns VARCHAR NOT NULL,
  properties VARCHAR NOT NULL,
  protocol VARCHAR
);

-- Where the replay of a table's metadata goes on: its newest version, and the actions in force there as _raw has them.
CREATE TABLE _derived.heads (
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  state_from BIGINT NOT NULL,
  protocol_from BIGINT NOT NULL,
  metadata VARCHAR NOT NULL,
  protocol VARCHAR
);

-- The metaData.id of every table that a stream's offsets name.
CREATE TABLE _derived.stream_sources (
  delta_id VARCHAR NOT NULL
);

-- Each distinct schema once, keyed by a hash of its content, as blocks of columns that schemas share.
CREATE TABLE _derived.schema_blocks (
  schema_id BIGINT NOT NULL,
  first_position INTEGER NOT NULL,
  block_id BIGINT NOT NULL
);

CREATE TABLE _derived.block_columns (
  block_id BIGINT NOT NULL,
  ordinal INTEGER NOT NULL,  -- in the block, from 0
  parent_distance INTEGER,   -- how many positions before it its parent is
  column_name VARCHAR NOT NULL,
  field_name VARCHAR NOT NULL,
  data_type VARCHAR NOT NULL,
  outer_type VARCHAR NOT NULL,
  nullable BOOLEAN NOT NULL,
  is_partition BOOLEAN NOT NULL,
  description VARCHAR,
  default_value VARCHAR,
  generated_from VARCHAR,
  mapping_id BIGINT,
  physical_name VARCHAR,
  metadata VARCHAR NOT NULL
);

CREATE TABLE _derived.schema_changes (
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  earliest_possible_version BIGINT,
  position INTEGER NOT NULL,
  change VARCHAR NOT NULL,
  column_name VARCHAR,
  previous_name VARCHAR,
  data_type VARCHAR,
  previous_type VARCHAR,
  value VARCHAR,
  previous_value VARCHAR
);

-- The names that columns have lost, each with the column's name today, or NULL where it was dropped.
CREATE TABLE _derived.renames (
  table_id BIGINT NOT NULL,
  from_version BIGINT NOT NULL,
  to_version BIGINT NOT NULL,
  column_name VARCHAR NOT NULL,
  current_name VARCHAR
);

-- The tags and owners in each table's newest metadata.
CREATE TABLE _derived.labels (
  table_id BIGINT NOT NULL,
  column_name VARCHAR,
  kind VARCHAR NOT NULL,
  value VARCHAR NOT NULL
);

CREATE TABLE _derived.edges (
  target_table_id BIGINT NOT NULL,
  target_version BIGINT NOT NULL,
  source_table_id BIGINT,
  source_name VARCHAR,  -- of an external source
  source_type VARCHAR NOT NULL,
  source_version BIGINT,
  earliest_possible_version BIGINT,
  changes_from_version BIGINT,
  evidence VARCHAR NOT NULL,
  certainty VARCHAR NOT NULL,
  within_table BOOLEAN NOT NULL,  -- a write that reads its own table as it stands: column lineage only
  mapping_id BIGINT,
  expression_texts VARCHAR,       -- JSON: the expressions that hold this run's literals
  expression_template VARCHAR,
  expression_values VARCHAR[]
);

-- Each distinct set of column mappings once, keyed by a hash of its content.
CREATE TABLE _derived.mappings (
  mapping_id BIGINT NOT NULL,
  position INTEGER NOT NULL,
  source_column VARCHAR NOT NULL,
  target_column VARCHAR,
  kind VARCHAR NOT NULL,
  transformation VARCHAR NOT NULL,
  expression VARCHAR,
  expression_index INTEGER  -- into the edge's expression_texts, where expression is NULL
);

-- The name keys that a table's lineage looked up, so that a table which appears later finds who referred to it.
CREATE TABLE _derived.lookups (
  table_id BIGINT NOT NULL,
  key VARCHAR NOT NULL
);

CREATE TABLE _derived.problems (
  table_id BIGINT NOT NULL,
  stage VARCHAR NOT NULL,
  version BIGINT,
  code VARCHAR NOT NULL,
  cause VARCHAR NOT NULL,
  fix VARCHAR NOT NULL
);

-- How many documents of each topic have been read.
CREATE TABLE _derived.topics (
  topic_id VARCHAR NOT NULL,
  documents BIGINT NOT NULL
);

-- What documents say besides statements, as the JSON of a Fact. Of past editions only names are kept.
CREATE TABLE _derived.facts (
  topic_id VARCHAR NOT NULL,
  kind VARCHAR NOT NULL,  -- of the document
  type VARCHAR NOT NULL,
  reference VARCHAR,      -- JSON: the fact's target
  fact VARCHAR NOT NULL,
  imported_at TIMESTAMPTZ NOT NULL,
  until TIMESTAMPTZ
);

-- What each fact's reference means today: a crawled table, or else a node's name.
CREATE TABLE _derived.referents (
  reference VARCHAR NOT NULL,
  table_id BIGINT,
  name VARCHAR
);

-- What imports declare or write, and is no crawled table. A report and its like have their type in front: report:Sales.
CREATE TABLE _derived.objects (
  name VARCHAR NOT NULL,
  type VARCHAR NOT NULL,
  spellings VARCHAR NOT NULL,  -- JSON: its names, in lower case
  locations VARCHAR NOT NULL,  -- JSON
  description VARCHAR,
  columns VARCHAR              -- JSON
);

CREATE TABLE _derived.statements (
  statement_id VARCHAR NOT NULL,
  topic_id VARCHAR NOT NULL,
  origin VARCHAR NOT NULL,
  first_import TIMESTAMPTZ NOT NULL,  -- of its topic
  since TIMESTAMPTZ,                  -- when its edition held
  until TIMESTAMPTZ,
  is_run BOOLEAN NOT NULL,
  statement VARCHAR NOT NULL          -- JSON
);

CREATE TABLE _derived.statement_targets (
  statement_id VARCHAR NOT NULL,
  table_id BIGINT,
  version BIGINT,  -- as stated
  ended_at TIMESTAMPTZ,
  columns VARCHAR  -- JSON: those that its SQL gives an object
);

-- The name keys and run ids that a statement's place depends on.
CREATE TABLE _derived.statement_keys (
  statement_id VARCHAR NOT NULL,
  key VARCHAR NOT NULL
);

-- The commits that a run wrote, or that a rule may explain.
CREATE TABLE _derived.statement_commits (
  statement_id VARCHAR NOT NULL,
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  sure BOOLEAN NOT NULL
);

CREATE TABLE _derived.statement_problems (
  statement_id VARCHAR NOT NULL,
  code VARCHAR NOT NULL,
  message VARCHAR NOT NULL
);

-- Edges that end at no known commit: a run's where the target or its commit is not crawled, and those of today's rules
-- (views, reports, scripts, tasks), which have no versions. The other columns are as in edges.
CREATE TABLE _derived.object_edges (
  statement_id VARCHAR NOT NULL,
  is_run BOOLEAN NOT NULL,
  target_table_id BIGINT,
  target_name VARCHAR,  -- where it is no crawled table
  target_type VARCHAR NOT NULL,
  target_version BIGINT,
  source_table_id BIGINT,
  source_name VARCHAR,
  source_type VARCHAR NOT NULL,
  source_version BIGINT,
  earliest_possible_version BIGINT,
  changes_from_version BIGINT,
  evidence VARCHAR NOT NULL,
  certainty VARCHAR NOT NULL,
  mapping_id BIGINT,
  has_gaps BOOLEAN NOT NULL,
  job_id VARCHAR,
  run_id VARCHAR,
  user_name VARCHAR,
  operation VARCHAR,
  seen_at TIMESTAMPTZ   -- when the run ended
);

-- Column lineage within one table, of an imported run that has no known commit.
CREATE TABLE _derived.own_columns (
  statement_id VARCHAR NOT NULL,
  target_table_id BIGINT,
  target_name VARCHAR,
  target_version BIGINT,
  source_version BIGINT,
  evidence VARCHAR NOT NULL,
  certainty VARCHAR NOT NULL,
  mapping_id BIGINT
);

-- Summaries of _derived.edges and _derived.commits, so that a walk by table reads neither.

-- All the edges from one source into one table. What is not said otherwise is the newest edge's.
CREATE TABLE _derived.links (
  target_table_id BIGINT NOT NULL,
  source_table_id BIGINT,
  source_name VARCHAR,
  source_type VARCHAR NOT NULL,
  first_version BIGINT NOT NULL,  -- of the target, at the oldest edge
  target_version BIGINT NOT NULL,
  source_version BIGINT,
  earliest_possible_version BIGINT,
  changes_from_version BIGINT,
  evidence VARCHAR NOT NULL,
  certainty VARCHAR NOT NULL,
  within_table BOOLEAN NOT NULL,
  mapping_id BIGINT,
  expression_texts VARCHAR,
  committed_at TIMESTAMPTZ NOT NULL,
  operation VARCHAR,
  job_id VARCHAR,
  has_gaps BOOLEAN NOT NULL,
  commits BIGINT NOT NULL,
  one_job BOOLEAN NOT NULL,       -- every edge has this job_id
  one_mapping BOOLEAN NOT NULL,   -- every edge has this mapping_id, within_table and has_gaps
  status VARCHAR                  -- while the target is active; NULL where it is left for a question to work out
);

-- One row for each table that has a commit.
CREATE TABLE _derived.histories (
  table_id BIGINT NOT NULL,
  has_unsourced BOOLEAN NOT NULL,  -- some commit changed data, and does not say what it read
  has_unseen BOOLEAN NOT NULL,     -- some commit before the newest was never read
  commits BIGINT NOT NULL,
  last_version BIGINT NOT NULL,
  size BIGINT NOT NULL,            -- commits and incoming edges
  digest BIGINT NOT NULL           -- of those, so that a reader can keep them from one published file to the next
);
