-- Each table's data-changing commits, counted by what is known of them. The flags of edges are NULL where a commit has none.
CREATE TABLE _derived.commit_counts (
  table_id BIGINT NOT NULL,
  engine VARCHAR,
  operation VARCHAR,
  user_source VARCHAR,
  has_source BOOLEAN NOT NULL,
  is_stale BOOLEAN NOT NULL,  -- its stamp was left over from an earlier write
  is_inexact BOOLEAN,         -- some source's version is not exact
  is_inferred BOOLEAN,        -- a stamp names a source without its version
  lacks_columns BOOLEAN,
  by_spark BOOLEAN,
  by_databricks BOOLEAN,
  commits BIGINT NOT NULL,
  first_version BIGINT NOT NULL,
  last_version BIGINT NOT NULL,
  last_at TIMESTAMPTZ NOT NULL
);

-- On disk, the tag of the log's folder when it was last read to its end. While it has that tag, it is not listed again.
ALTER TABLE _raw.cursors ADD COLUMN folder_tag VARCHAR;
