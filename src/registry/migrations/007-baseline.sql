-- The raw facts and decisions of format 7, the first that was released. The next file makes the derived tables.

-- What storage showed. Rows here are only ever added, except in the tables marked as crawl state.
CREATE SCHEMA _raw;

CREATE TABLE _raw.registry (
  format INTEGER NOT NULL,     -- the number of the last migration applied
  derivation INTEGER NOT NULL, -- the rules that _derived was computed by
  generation BIGINT NOT NULL   -- another number whenever logs are added, by which a crawl notices a racing one
);
INSERT INTO _raw.registry VALUES (0, 0, 0);

-- A run writes its row, and its storage calls, anew each time that it publishes.
CREATE TABLE _raw.crawl_runs (
  run_key VARCHAR NOT NULL,  -- unique across machines
  run_id BIGINT NOT NULL,
  mode VARCHAR NOT NULL,     -- once, watch or table
  shard VARCHAR,             -- I/N
  state VARCHAR NOT NULL,    -- running, finished, interrupted or died
  started_at TIMESTAMPTZ NOT NULL,
  published_at TIMESTAMPTZ NOT NULL,
  checked_at TIMESTAMPTZ,    -- every table under the roots has been looked at since
  roots VARCHAR NOT NULL,
  tables BIGINT NOT NULL,
  new_tables BIGINT NOT NULL,
  new_commits BIGINT NOT NULL,
  new_edges BIGINT NOT NULL,
  errors BIGINT NOT NULL,
  warnings BIGINT NOT NULL
);

CREATE TABLE _raw.crawl_events (
  run_key VARCHAR NOT NULL,
  sequence INTEGER NOT NULL,
  occurred_at TIMESTAMPTZ NOT NULL,
  event VARCHAR NOT NULL,
  severity VARCHAR NOT NULL,
  location VARCHAR,
  code VARCHAR,
  message VARCHAR NOT NULL
);

CREATE TABLE _raw.storage_calls (
  run_key VARCHAR NOT NULL,
  storage VARCHAR NOT NULL,
  call VARCHAR NOT NULL,
  status VARCHAR NOT NULL,
  calls BIGINT NOT NULL,
  retries BIGINT NOT NULL,
  milliseconds BIGINT NOT NULL,
  bytes BIGINT NOT NULL
);

-- Where each table was seen, and when it was seen to be gone. The last event is its state.
CREATE TABLE _raw.table_events (
  table_id BIGINT NOT NULL,
  sequence INTEGER NOT NULL,
  location VARCHAR NOT NULL,
  status VARCHAR NOT NULL,
  seen_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE _raw.commits (
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  modified_at TIMESTAMPTZ NOT NULL,
  digest BIGINT NOT NULL,
  commit_info VARCHAR,
  crawled_at TIMESTAMPTZ NOT NULL
);

-- Only checkpoints that supply a state which the commits cannot.
CREATE TABLE _raw.checkpoints (
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  modified_at TIMESTAMPTZ NOT NULL,
  crawled_at TIMESTAMPTZ NOT NULL
);

-- metaData, protocol, txn and kinds unknown to us, as JSON text.
CREATE TABLE _raw.log_actions (
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  from_checkpoint BOOLEAN NOT NULL,
  position INTEGER NOT NULL,
  kind VARCHAR NOT NULL,
  body VARCHAR NOT NULL
);

-- A commit's file actions, or a checkpoint's live files.
CREATE TABLE _raw.file_actions (
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  from_checkpoint BOOLEAN NOT NULL,
  action VARCHAR NOT NULL,
  path VARCHAR NOT NULL,
  size_bytes BIGINT,
  num_records BIGINT,
  data_change BOOLEAN,
  partition_values VARCHAR,
  vector_id VARCHAR,
  vector_rows BIGINT,
  user_tag VARCHAR
);

-- Crawl state: where to resume each log. The anchor is its newest known file, whose tag reveals a re-created table.
CREATE TABLE _raw.cursors (
  table_id BIGINT NOT NULL,
  commits VARCHAR NOT NULL,      -- JSON: ranges of versions
  checkpoints VARCHAR NOT NULL,  -- JSON: versions
  anchor_name VARCHAR,
  anchor_tag VARCHAR,
  list_from BIGINT NOT NULL,
  restorable_from BIGINT,        -- the oldest version that the log in storage can still give
  unread_version BIGINT,         -- the newest in storage, where the reading has not got that far
  unsearched BOOLEAN NOT NULL DEFAULT false  -- the table's folder must be listed again, for what may lie inside
);

-- Crawl state: what the last visit to each location could not read.
CREATE TABLE _raw.read_problems (
  location VARCHAR NOT NULL,
  table_id BIGINT,
  version BIGINT,
  file VARCHAR,
  code VARCHAR NOT NULL,
  severity VARCHAR NOT NULL,
  cause VARCHAR NOT NULL,
  fix VARCHAR NOT NULL
);

-- What each micro-batch of a Structured Streaming query was to read. A batch that was planned twice has two rows.
CREATE TABLE _raw.stream_offsets (
  query_id VARCHAR NOT NULL,
  batch_id BIGINT NOT NULL,
  planned_at TIMESTAMPTZ,
  sources VARCHAR NOT NULL  -- JSON: each source's offset as written, by its position or name
);

-- The folder that holds all that a file source has read so far. It gains a row when that folder widens.
CREATE TABLE _raw.stream_folders (
  query_id VARCHAR NOT NULL,
  source VARCHAR NOT NULL,
  folder VARCHAR NOT NULL
);

-- Crawl state: the stream checkpoint folders, and how far each has been read.
CREATE TABLE _raw.stream_cursors (
  location VARCHAR NOT NULL,
  query_id VARCHAR NOT NULL,
  metadata_tag VARCHAR NOT NULL,
  batches VARCHAR NOT NULL,  -- JSON: ranges
  newest_tag VARCHAR
);

-- The two exceptions to "raw is what storage showed": redaction and pruning.

-- One row where data values are hashed before they are stored, and none otherwise.
CREATE TABLE _raw.redaction (
  key_fingerprint VARCHAR  -- NULL where the hashes have no key
);

-- Each time that a table's file actions were dropped, up to and including the horizon. The highest horizon counts.
CREATE TABLE _raw.prunings (
  table_id BIGINT NOT NULL,
  horizon BIGINT NOT NULL,
  pruned_at TIMESTAMPTZ NOT NULL
);

-- What the dropped file actions of each commit came to.
CREATE TABLE _raw.pruned_commits (
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  files_added BIGINT NOT NULL,
  files_removed BIGINT NOT NULL,
  data_adds BIGINT NOT NULL,
  data_removes BIGINT NOT NULL,
  vector_adds BIGINT NOT NULL,
  leaves_table BOOLEAN,
  bytes_added BIGINT,
  rows_in_adds BIGINT,
  rows_in_removes BIGINT,
  user_tag VARCHAR,
  records_added BIGINT,          -- in all added files, with the rows that deletion vectors hide
  spares_files BOOLEAN NOT NULL, -- an older file outlived the commit
  file_change BIGINT NOT NULL    -- a checksum of added less removed files, by which a restore finds its version
);

-- The file actions up to the horizon that are still needed: of files that are live there, named later, or borrowed.
CREATE TABLE _raw.kept_files (
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  from_checkpoint BOOLEAN NOT NULL,
  action VARCHAR NOT NULL,
  path VARCHAR NOT NULL,
  size_bytes BIGINT,
  num_records BIGINT,
  data_change BOOLEAN,
  partition_values VARCHAR,
  vector_id VARCHAR,
  vector_rows BIGINT,
  user_tag VARCHAR,
  live_at BIGINT  -- the horizon, where this add is one of that version's files
);

-- What was imported, as JSON. The documents of one topic are records that add up, or editions that follow one another.
CREATE TABLE _raw.documents (
  document_id VARCHAR NOT NULL,  -- a hash of the topic and body, and for an edition of the one before it
  topic_id VARCHAR NOT NULL,     -- a hash of the kind and topic
  kind VARCHAR NOT NULL,
  topic VARCHAR NOT NULL,
  body VARCHAR NOT NULL,
  origin VARCHAR NOT NULL,       -- the file or service that it first came from
  imported_at TIMESTAMPTZ NOT NULL,
  corrects BOOLEAN NOT NULL      -- the editions before this one were wrong
);

-- Saved DESCRIBE HISTORY output, for versions that no crawl had read. Of a version's rows the newest stands.
CREATE TABLE _raw.saved_commits (
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  listed_at TIMESTAMPTZ NOT NULL,  -- the row's timestamp
  commit_info VARCHAR NOT NULL,    -- its other columns, under commitInfo's keys
  origin VARCHAR NOT NULL,         -- the file
  imported_at TIMESTAMPTZ NOT NULL
);

-- What people decided. Nothing here is ever rebuilt.
CREATE SCHEMA _decisions;

-- A name for a table, or where `name` is a location, another spelling of a location's prefix.
CREATE TABLE _decisions.aliases (
  name VARCHAR NOT NULL,
  target VARCHAR NOT NULL,
  origin VARCHAR NOT NULL  -- command, or configuration
);

-- The configuration's other settings that lineage depends on, so that a rebuild needs no file.
CREATE TABLE _decisions.settings (
  kind VARCHAR NOT NULL,  -- dialect, or catalog
  location VARCHAR,
  value VARCHAR NOT NULL
);

-- Tags and owners. A column is named as it was at `version`, so that its label follows a rename.
CREATE TABLE _decisions.labels (
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  column_name VARCHAR,
  kind VARCHAR NOT NULL,  -- tag, or owner
  value VARCHAR NOT NULL
);

-- Someone's word that a version no longer holds the data of a bad one.
CREATE TABLE _decisions.repairs (
  bad_table_id BIGINT NOT NULL,
  bad_version BIGINT NOT NULL,
  table_id BIGINT NOT NULL,
  version BIGINT NOT NULL
);

-- A known problem, which stays listed and no longer fails a crawl. It lapses when its location has no problem left.
CREATE TABLE _decisions.acknowledgements (
  location VARCHAR NOT NULL,
  version BIGINT,
  code VARCHAR NOT NULL,
  user_name VARCHAR,
  note VARCHAR,
  acknowledged_at TIMESTAMPTZ NOT NULL
);

-- Every decision that a merge has seen. One that is listed here and no longer stands was withdrawn, and no older
-- registry can bring it back.
CREATE TABLE _decisions.merged (
  decision VARCHAR NOT NULL  -- JSON: its table, and its columns' values
);

-- The commits that each named export has dealt with. Ranges may overlap, and hold no version that was unknown then.
CREATE TABLE _decisions.export_cursors (
  name VARCHAR NOT NULL,
  table_id BIGINT NOT NULL,
  from_version BIGINT NOT NULL,
  to_version BIGINT NOT NULL
);

-- Change requests. Rows are only ever added, and ids are random, so a merge is a union.

CREATE TABLE _decisions.change_requests (
  request_id VARCHAR NOT NULL,
  table_id BIGINT NOT NULL,
  change VARCHAR NOT NULL,
  column_name VARCHAR,
  column_path VARCHAR,  -- JSON: the parts of the column's name in DDL
  new_name VARCHAR,
  data_type VARCHAR,
  description VARCHAR NOT NULL
);

CREATE TABLE _decisions.change_events (
  event_id VARCHAR NOT NULL,
  request_id VARCHAR NOT NULL,
  sequence INTEGER NOT NULL,
  event VARCHAR NOT NULL,
  state VARCHAR NOT NULL,
  actor VARCHAR,
  actor_source VARCHAR NOT NULL,
  occurred_at TIMESTAMPTZ NOT NULL,
  reason VARCHAR,
  known_version BIGINT,  -- the table's newest in the registry. For printed and started, a crawl had just looked.
  level VARCHAR,
  affected BIGINT,
  version BIGINT,
  ddl VARCHAR,
  output VARCHAR,
  report VARCHAR,        -- JSON
  readers VARCHAR        -- JSON
);

-- Written with its step, so that neither can be lost without the other.
CREATE TABLE _decisions.change_messages (
  event_id VARCHAR NOT NULL,
  webhook VARCHAR NOT NULL,
  owners VARCHAR NOT NULL  -- JSON
);

CREATE TABLE _decisions.change_deliveries (
  event_id VARCHAR NOT NULL,
  webhook VARCHAR NOT NULL,
  attempted_at TIMESTAMPTZ NOT NULL,
  http_status INTEGER,
  error VARCHAR
);
