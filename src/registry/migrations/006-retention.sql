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
