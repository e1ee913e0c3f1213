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
