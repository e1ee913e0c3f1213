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
  size BIGINT NOT NULL,            -- commits and incoming edges
  digest BIGINT NOT NULL           -- of those, so that a reader can keep them from one published file to the next
);
