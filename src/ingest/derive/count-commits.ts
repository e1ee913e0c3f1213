/** Keeps the counts that `doctor` and the `coverage` view sum up, so that neither reads every commit and edge. */
import { kindsWhere } from "../../core/evidence-kinds.js";
import { inPart } from "./attribute-commits.js";

/** Adds the commits in _scratch.link_commits, whose edges are in _scratch.link_edges, to their tables' counts. */
export const COUNT_COMMITS = `
  CREATE OR REPLACE TABLE _scratch.commit_counts AS
  SELECT * EXCLUDE (commits, first_version, last_version, last_at),
    sum(commits) AS commits, min(first_version) AS first_version, max(last_version) AS last_version, max(last_at) AS last_at
  FROM (
    SELECT table_id, engine, operation, user_source, has_source, coalesce(is_stale, false) AS is_stale, e.* EXCLUDE (table_id, version),
      1 AS commits, version AS first_version, version AS last_version, committed_at AS last_at
    FROM _scratch.link_commits
    LEFT JOIN (SELECT DISTINCT table_id, version, true AS is_stale FROM ${inPart("_derived.problems")} WHERE code = 'stale-stamp')
      USING (table_id, version)
    LEFT JOIN (
      SELECT target_table_id AS table_id, target_version AS version, bool_or(certainty <> 'exact') AS is_inexact,
        bool_or(certainty = 'inferred' AND evidence IN ${kindsWhere(({ origin }) => origin === "stamp")}) AS is_inferred,
        bool_or(mapping_id IS NULL) AS lacks_columns, bool_or(evidence = 'spark') AS by_spark, bool_or(evidence = 'databricks') AS by_databricks
      FROM _scratch.link_edges WHERE NOT within_table GROUP BY 1, 2
    ) e USING (table_id, version)
    WHERE effect <> 'none'
    UNION ALL BY NAME FROM _derived.commit_counts SEMI JOIN _scratch.part USING (table_id))
  GROUP BY ALL;

  DELETE FROM _derived.commit_counts WHERE table_id IN (SELECT table_id FROM _scratch.part);
  INSERT INTO _derived.commit_counts BY NAME FROM _scratch.commit_counts`;
