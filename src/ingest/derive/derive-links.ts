import { groupBy, slices } from "../../core/collections.js";
import type { Database } from "../../duckdb/database.js";
import { NO_LOADS, type StatusCommit, statusOf } from "../../lineage/link-status.js";
import { attributeCommits, inPart } from "./attribute-commits.js";
import { inParts, type Part } from "./backlog.js";
import { COUNT_COMMITS } from "./count-commits.js";

// Tables are summed up in batches of about this many commits, which bounds the memory.
const BATCH_COMMITS = 400_000;
// A status takes a pass over the table's commits for each job. Past this, it is left to the question that needs it.
const MOST_STATUS_STEPS = 200_000;

// New commits are added to a table's sums, which leaves open the status of each link that they do not make. So the table is
// summed up anew where that costs little more, and when such a link has been open for 8, 64, 512 … versions.
const PLAN = `
  WITH touched AS (SELECT table_id, min(from_version) AS first FROM _scratch.touched GROUP BY 1),
  overdue AS (
    SELECT table_id FROM _derived.links JOIN _derived.histories h ON table_id = target_table_id JOIN _derived.tables USING (table_id)
    WHERE links.status IS NULL
      AND floor(log2(greatest(1, latest_version - target_version)) / 3) > floor(log2(greatest(1, h.last_version - target_version)) / 3))
  SELECT table_id, coalesce(latest_version, 0) AS latest, coalesce(first_version, 0) AS oldest,
    CASE WHEN first > h.last_version AND h.commits > 100 + 10 * (latest_version - h.last_version) AND table_id NOT IN (FROM overdue)
      THEN first ELSE 0 END AS from_version
  FROM touched JOIN _derived.tables USING (table_id) LEFT JOIN _derived.histories h USING (table_id) ORDER BY table_id`;

const FORGET = `
  DELETE FROM _derived.links WHERE target_table_id IN (SELECT table_id FROM _scratch.part WHERE from_version = 0);
  DELETE FROM _derived.commit_counts WHERE table_id IN (SELECT table_id FROM _scratch.part WHERE from_version = 0);
  DELETE FROM _derived.histories WHERE table_id IN (SELECT table_id FROM _scratch.part WHERE from_version = 0)`;

const FORGET_ALL = `UPDATE _scratch.part SET from_version = 0; ${FORGET}`;

const NEWEST_FIRST = ["source_version", "changes_from_version", "certainty", "evidence"]
  .map((column) => `e.${column} DESC NULLS FIRST`)
  .join(", ");

const sameSource = (a: string, b: string): string => `${a}.target_table_id = ${b}.target_table_id
  AND ${a}.source_table_id IS NOT DISTINCT FROM ${b}.source_table_id AND ${a}.source_name IS NOT DISTINCT FROM ${b}.source_name`;

const SUMMARIZE = `
  CREATE OR REPLACE TABLE _scratch.link_edges AS
  SELECT * EXCLUDE (row_id, partition_filter, earliest_changes_version, expression_texts, expression_template, expression_values),
         row_id AS edge
  FROM ${inPart("_derived.edges", "target_table_id", "target_version")};

  CREATE OR REPLACE TABLE _scratch.link_commits AS
  SELECT table_id, version, committed_at, operation, effect, job_id, run_id, has_source, has_gaps, engine, user_source
  FROM ${inPart("_derived.commits")};

  ${COUNT_COMMITS};

  CREATE OR REPLACE TABLE _scratch.link_totals AS
  SELECT target_table_id, source_table_id, source_name, min(target_version) AS first_version, max(target_version) AS last_version,
    count(DISTINCT target_version) AS commits, min(hash(job_id)) = max(hash(job_id)) AS one_job,
    min(hash(mapping_id, within_table, has_gaps)) = max(hash(mapping_id, within_table, has_gaps)) AS one_mapping,
    count(*) AS size,
    sum(hash(hash(target_version, source_version, earliest_possible_version, changes_from_version,
      source_table_id, source_name, source_type, evidence, certainty, within_table))) AS digest
  FROM _scratch.link_edges JOIN _scratch.link_commits ON table_id = target_table_id AND version = target_version
  GROUP BY 1, 2, 3;

  CREATE OR REPLACE TABLE _scratch.histories AS
  SELECT table_id, bool_or(has_unsourced) AS has_unsourced, sum(commits) <> max(last_version) + 1 AS has_unseen, sum(commits) AS commits,
    max(last_version) AS last_version, sum(size) AS size, sum(digest) % ${2 ** 53} AS digest
  FROM (
    SELECT table_id, NOT bool_and(has_source) AS has_unsourced, count(*) AS commits, max(version) AS last_version, count(*) AS size,
      sum(hash(hash(version, committed_at, operation, effect, job_id, has_source))) AS digest
    FROM _scratch.link_commits GROUP BY 1
    UNION ALL BY NAME SELECT target_table_id AS table_id, size, digest FROM _scratch.link_totals
    UNION ALL BY NAME FROM _derived.histories SEMI JOIN _scratch.part USING (table_id))
  GROUP BY 1;

  CREATE OR REPLACE TABLE _scratch.last_loads AS
  SELECT table_id, max(version) AS last_load FROM _scratch.link_commits
  WHERE effect NOT IN (${NO_LOADS.map((effect) => `'${effect}'`).join(", ")}) GROUP BY 1;

  CREATE OR REPLACE TABLE _scratch.links AS
  SELECT e.*, c.committed_at, c.operation, c.job_id, c.has_gaps, coalesce(o.first_version, t.first_version) AS first_version,
    coalesce(o.commits, 0) + t.commits AS commits,
    t.one_job AND (o.commits IS NULL OR (o.one_job AND hash(o.job_id) = hash(c.job_id))) AS one_job,
    t.one_mapping AND (o.commits IS NULL OR (o.one_mapping
      AND hash(o.mapping_id, o.within_table, o.has_gaps) = hash(e.mapping_id, e.within_table, c.has_gaps))) AS one_mapping,
    CASE WHEN last_version >= coalesce(last_load, 0) THEN 'current' END AS status
  FROM _scratch.link_totals t
  JOIN _scratch.link_edges e ON ${sameSource("e", "t")} AND e.target_version = t.last_version
  JOIN _scratch.link_commits c ON c.table_id = t.target_table_id AND c.version = t.last_version
  LEFT JOIN _scratch.last_loads l ON l.table_id = t.target_table_id
  LEFT JOIN _derived.links o ON ${sameSource("o", "t")}
  QUALIFY row_number() OVER (PARTITION BY t.target_table_id, t.source_table_id, t.source_name ORDER BY ${NEWEST_FIRST}) = 1;

  DELETE FROM _derived.histories WHERE table_id IN (SELECT table_id FROM _scratch.part);
  INSERT INTO _derived.histories BY NAME FROM _scratch.histories;
  DELETE FROM _derived.links o USING _scratch.links n WHERE ${sameSource("o", "n")};
  UPDATE _derived.links SET status = NULL WHERE status <> 'stopped' AND target_table_id IN (SELECT table_id FROM _scratch.last_loads);

  SELECT count(*) FILTER (status IS NULL AND from_version = 0) AS unsettled, min(edge) AS first
  FROM _scratch.links JOIN _scratch.part ON table_id = target_table_id`;

// The links that a later load did not make, with the history that tells whether they have stopped.
const UNSETTLED = `
  WITH links AS (
    SELECT l.target_table_id AS table_id, l.edge,
      list({target_version: e.target_version, evidence: e.evidence} ORDER BY e.target_version DESC, ${NEWEST_FIRST}) AS edges
    FROM _scratch.links l JOIN _scratch.link_edges e ON ${sameSource("e", "l")}
    WHERE l.status IS NULL AND l.target_table_id IN (SELECT table_id FROM _scratch.part WHERE from_version = 0) GROUP BY 1, 2)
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
  SELECT l.* EXCLUDE (edge, status), coalesce(l.status, s.status) AS status,
    _derived.text_of(expression_texts, expression_template, expression_values) AS expression_texts
  FROM _scratch.links l
  LEFT JOIN (SELECT unnest($edges::JSON::BIGINT[]) AS edge, unnest($statuses::JSON::VARCHAR[]) AS status) s USING (edge)
  JOIN (SELECT rowid AS edge, expression_texts, expression_template, expression_values FROM _derived.edges WHERE rowid >= $first) e USING (edge)`;

/** Brings up to date what follows from lineage, for the tables in _scratch.touched: who made each commit, and the summaries. */
export async function deriveLinks(database: Database): Promise<void> {
  const plans = await database.all<Part & { latest: number; oldest: number }>(PLAN);
  const weigh = ({ latest, oldest, from_version }: (typeof plans)[number]): number =>
    latest - Math.max(oldest, from_version) + 1;
  for (const parts of slices(plans, weigh, BATCH_COMMITS)) {
    await inParts(database, "commits", parts, () => attributeCommits(database));
    // A failure may leave sums half added to, so every later try starts over.
    const work = (isFirstTry: boolean): Promise<void> => summarize(database, isFirstTry ? FORGET : FORGET_ALL);
    if ((await inParts(database, "links", parts, work)).length > 0) await database.run(FORGET_ALL);
  }
}

async function summarize(database: Database, forget: string): Promise<void> {
  const [row] = await database.rows<{ unsettled: number; first: number | null }>(`${forget}; ${SUMMARIZE}`);
  if (!row || row.first === null) return;
  const settled: { edge: number; status: string }[] = [];
  if (row.unsettled > 0) {
    for await (const tables of database.batches<Unsettled>(UNSETTLED)) {
      for (const table of tables) settled.push(...statusesOf(table));
    }
  }
  const edges = settled.map(({ edge }) => edge);
  await database.run(STORE, { edges, statuses: settled.map(({ status }) => status), first: row.first });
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
