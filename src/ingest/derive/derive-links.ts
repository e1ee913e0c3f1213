import type { Database } from "../../duckdb/database.js";
import { NO_LOADS, type StatusCommit, statusOf } from "../../lineage/link-status.js";
import { groupBy } from "../../model/collections.js";

// Tables are summed up in batches of about this many commits, which bounds the memory.
const BATCH_COMMITS = 400_000;
const MOST_BATCHES = 200;
// A status takes a pass over the table's commits for each job. Past this, it is left to the question that needs it.
const MOST_STATUS_STEPS = 200_000;

const SIZE = `
  SELECT count(*) AS tables, coalesce(sum(latest_version - first_version + 1), 0)::DOUBLE AS commits
  FROM _derived.tables SEMI JOIN _scratch.touched USING (table_id)`;

const FORGET = `
  DELETE FROM _derived.links WHERE target_table_id IN (FROM _scratch.touched);
  DELETE FROM _derived.histories WHERE table_id IN (FROM _scratch.touched)`;

const NEWEST_FIRST = ["source_version", "changes_from_version", "certainty", "evidence"]
  .map((column) => `e.${column} DESC NULLS FIRST`)
  .join(", ");

// The commits' columns repeat _derived.attributed_commits and commit_coverage, which would read every table's rows.
function summarize(batch: number, batches: number): string {
  const tables = `(FROM _scratch.touched${batches > 1 ? ` WHERE hash(table_id) % ${batches} = ${batch}` : ""})`;
  return `
  CREATE OR REPLACE TABLE _scratch.link_edges AS
  SELECT * EXCLUDE (expression_texts), rowid AS edge FROM _derived.edges WHERE target_table_id IN ${tables};

  CREATE OR REPLACE TABLE _scratch.link_commits AS
  SELECT c.table_id, c.version, c.committed_at, c.operation, c.effect,
    coalesce(c.job_id, CASE WHEN NOT s.stale THEN s.job_id END, c.txn_app_id) AS job_id,
    coalesce(c.run_id, CASE WHEN NOT s.stale THEN s.run_id END) AS run_id,
    c.effect = 'none' OR e.version IS NOT NULL OR coalesce(s.names_sources OR c.operation = 'CONVERT', false) AS has_source,
    p.version IS NOT NULL AS has_gaps
  FROM (FROM _derived.commits WHERE table_id IN ${tables}) c
  LEFT JOIN (FROM _derived.stamps WHERE table_id IN ${tables}) s USING (table_id, version)
  LEFT JOIN (
    SELECT DISTINCT target_table_id AS table_id, target_version AS version FROM _scratch.link_edges WHERE NOT within_table
  ) e USING (table_id, version)
  LEFT JOIN (
    SELECT DISTINCT table_id, version FROM _derived.problems
    WHERE stage = 'lineage' AND code NOT IN ('ambiguous-name', 'several-statements') AND table_id IN ${tables}
  ) p USING (table_id, version);

  CREATE OR REPLACE TABLE _scratch.link_totals AS
  SELECT target_table_id, source_table_id, source_name, min(target_version) AS first_version, max(target_version) AS last_version,
    count(DISTINCT target_version) AS commits, min(hash(job_id)) = max(hash(job_id)) AS one_job,
    min(hash(mapping_id, within_table, has_gaps)) = max(hash(mapping_id, within_table, has_gaps)) AS one_mapping,
    count(*) AS size,
    sum(hash(hash(target_version, source_version, earliest_possible_version, changes_from_version,
      source_table_id, source_name, source_type, evidence, certainty, within_table))) AS digest
  FROM _scratch.link_edges JOIN _scratch.link_commits ON table_id = target_table_id AND version = target_version
  GROUP BY 1, 2, 3;

  INSERT INTO _derived.histories
  SELECT table_id, has_unsourced, has_unseen, c.size + coalesce(l.size, 0), (c.digest + coalesce(l.digest, 0)) % ${2 ** 53}
  FROM (
    SELECT table_id, NOT bool_and(has_source) AS has_unsourced, count(*) <> max(version) + 1 AS has_unseen, count(*) AS size,
      sum(hash(hash(version, committed_at, operation, effect, job_id, has_source))) AS digest
    FROM _scratch.link_commits GROUP BY 1) c
  LEFT JOIN (SELECT target_table_id AS table_id, sum(size) AS size, sum(digest) AS digest FROM _scratch.link_totals GROUP BY 1) l
    USING (table_id);

  CREATE OR REPLACE TABLE _scratch.links AS
  SELECT t.* EXCLUDE (last_version, size, digest), e.* EXCLUDE (target_table_id, source_table_id, source_name),
    c.committed_at, c.operation, c.job_id, c.has_gaps, CASE WHEN last_version >= coalesce(last_load, 0) THEN 'current' END AS status
  FROM _scratch.link_totals t
  JOIN _scratch.link_edges e ON e.target_table_id = t.target_table_id AND e.target_version = t.last_version
    AND e.source_table_id IS NOT DISTINCT FROM t.source_table_id AND e.source_name IS NOT DISTINCT FROM t.source_name
  JOIN _scratch.link_commits c ON c.table_id = t.target_table_id AND c.version = t.last_version
  LEFT JOIN (
    SELECT table_id, max(version) AS last_load FROM _scratch.link_commits
    WHERE effect NOT IN (${NO_LOADS.map((effect) => `'${effect}'`).join(", ")}) GROUP BY 1) l ON l.table_id = t.target_table_id
  QUALIFY row_number() OVER (PARTITION BY t.target_table_id, t.source_table_id, t.source_name ORDER BY ${NEWEST_FIRST}) = 1;

  SELECT count(*) AS unsettled FROM _scratch.links WHERE status IS NULL`;
}

// The links that a later load did not make, with the history that tells whether they have stopped.
const UNSETTLED = `
  WITH links AS (
    SELECT l.target_table_id AS table_id, l.edge,
      list({target_version: e.target_version, evidence: e.evidence} ORDER BY e.target_version DESC, ${NEWEST_FIRST}) AS edges
    FROM _scratch.links l JOIN _scratch.link_edges e ON e.target_table_id = l.target_table_id
      AND e.source_table_id IS NOT DISTINCT FROM l.source_table_id AND e.source_name IS NOT DISTINCT FROM l.source_name
    WHERE l.status IS NULL GROUP BY 1, 2)
  FROM (SELECT table_id, list({edge: edge, edges: edges}) AS links FROM links GROUP BY 1)
  JOIN (
    SELECT table_id, list({version: version, time: epoch_ms(committed_at), effect: effect, job_id: job_id, run_id: run_id,
      has_source: has_source}) AS commits
    FROM _scratch.link_commits SEMI JOIN links USING (table_id) GROUP BY 1) USING (table_id)`;

interface Unsettled {
  readonly links: { edge: number; edges: { target_version: number; evidence: string }[] }[];
  readonly commits: StatusCommit[];
}

const STORE = `
  INSERT INTO _derived.links BY NAME
  SELECT l.* EXCLUDE (edge, status), coalesce(l.status, s.status) AS status, e.expression_texts
  FROM _scratch.links l
  LEFT JOIN (SELECT unnest($edges::JSON::BIGINT[]) AS edge, unnest($statuses::JSON::VARCHAR[]) AS status) s USING (edge)
  JOIN (SELECT rowid AS edge, expression_texts FROM _derived.edges) e USING (edge)`;

/** Brings the summaries that questions walk up to date, for the tables in _scratch.touched. */
export async function deriveLinks(database: Database): Promise<void> {
  const [size] = await database.rows<{ tables: number; commits: number }>(SIZE);
  if (!size?.tables) return;
  await database.run(FORGET);
  const batches = Math.min(size.tables, MOST_BATCHES, Math.floor(size.commits / BATCH_COMMITS) + 1);
  for (let batch = 0; batch < batches; batch++) {
    const [row] = await database.rows<{ unsettled: number }>(summarize(batch, batches));
    const settled: { edge: number; status: string }[] = [];
    if (row?.unsettled) {
      for await (const tables of database.batches<Unsettled>(UNSETTLED)) {
        for (const table of tables) settled.push(...statusesOf(table));
      }
    }
    await database.run(STORE, {
      edges: settled.map(({ edge }) => edge),
      statuses: settled.map(({ status }) => status),
    });
  }
}

function statusesOf({ links, commits }: Unsettled): { edge: number; status: string }[] {
  commits.sort((a, b) => a.version - b.version);
  const table = { status: "active", commits, commitAt: new Map(commits.map((commit) => [commit.version, commit])) };
  return links.flatMap(({ edge, edges }) => {
    const versions = new Set(edges.map(({ target_version }) => target_version));
    const jobs = groupBy(versions, (version) => table.commitAt.get(version)?.job_id).size;
    if ((jobs - 1) * commits.length > MOST_STATUS_STEPS) return [];
    return [{ edge, status: statusOf({ table, edges: edges.toReversed(), readsSource: (v) => versions.has(v) }) }];
  });
}
