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
