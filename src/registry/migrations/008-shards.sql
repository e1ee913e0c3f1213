-- Every decision that a merge has seen. One that is listed here and no longer stands was withdrawn, and no older
-- registry can bring it back.
CREATE TABLE _decisions.merged (
  decision VARCHAR NOT NULL  -- JSON: its table, and its columns' values
);
