/** The writes that made one edge, and all that is known of one of them. */
import { certaintyOf } from "../../core/certainty.js";
import type { Certainty } from "../../core/claim.js";
import { timeArgument } from "../../graph/lookup/arguments.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { wayOf } from "./query.js";
import type { EdgeRequest, EdgeStory, EdgeWrite } from "./types.js";
import { detailsOf, type StoredWrite } from "./write-details.js";

const SHARED = `source_version, earliest_possible_version, changes_from_version, target_version, evidence, certainty,
  source_type, mapping_id, job_id, run_id, user_name, operation`;
const SOURCE = "(source_table_id = $source_id OR (source_table_id IS NULL AND source_name = $source_name))";

// The first test is `wayKey`. A run that lacks a version is placed by its time.
const IS_ON_WAY = `
  concat(CASE WHEN is_definition THEN 'definition' WHEN statement_id IS NULL THEN 'commit' ELSE 'run' END,
    '/', target_version, '/', source_version) IN (SELECT unnest($way::JSON::VARCHAR[]))
  AND (statement_id IS NULL OR source_version IS NOT NULL OR coalesce(epoch_ms(time) >= $since::BIGINT, true))
  AND (target_version IS NOT NULL OR coalesce(epoch_ms(time) <= $until::BIGINT, true))`;

// A key names the commit or statement, and then which read of the source, since one write can read it at several versions.
// A write that only tests its own table's columns comes after those that read the table.
const WRITES = `
  WITH writes AS (
    SELECT * EXCLUDE (within_table),
      concat_ws('-', coalesce('s' || left(statement_id, 16), 'v' || target_version), source_version, nullif(certainty, 'exact')) AS key,
      row_number() OVER (
        ORDER BY within_table, time DESC NULLS LAST, target_version DESC, source_version DESC, evidence, statement_id, certainty
      ) - 1 AS place,
      dense_rank() OVER (ORDER BY time DESC NULLS LAST, target_version DESC, statement_id) - 1 AS newer
    FROM (
      SELECT ${SHARED}, user_source, committed_at AS time, false AS is_definition, expression_texts, expression_template,
        expression_values, NULL::VARCHAR AS statement_id, within_table, has_gaps
      FROM (FROM _derived.edges WHERE target_table_id = $target_id AND ${SOURCE})
      JOIN (FROM _derived.commits WHERE table_id = $target_id) ON version = target_version
      UNION ALL
      SELECT ${SHARED}, NULL, seen_at, NOT is_run, NULL, NULL, NULL, statement_id, false, has_gaps FROM _derived.object_edges
      WHERE (target_table_id = $target_id OR (target_table_id IS NULL AND target_name = $target_name)) AND ${SOURCE}
        AND (is_run OR $at::BIGINT IS NULL OR target_table_id IS NULL))
    WHERE coalesce(epoch_ms(time) <= $at::BIGINT, true) AND ($way::VARCHAR IS NULL OR ${IS_ON_WAY}))`;

const PAGE = `${WRITES} SELECT * EXCLUDE (expression_texts, expression_template, expression_values)
  FROM writes WHERE place >= $offset ORDER BY place LIMIT $limit`;
const KINDS = `${WRITES} SELECT certainty, evidence, source_type, is_definition, count(*) AS count FROM writes GROUP BY ALL`;

const first = (rest: string): string => `${WRITES}
  SELECT * EXCLUDE (expression_template, expression_values)
    REPLACE (_derived.text_of(expression_texts, expression_template, expression_values)::JSON::VARCHAR[] AS expression_texts)
  FROM (FROM writes ${rest} LIMIT 1)`;
const NEWEST = first("ORDER BY place");
// Later evidence may change which version a write is taken to have read, and a later crawl may find a run's commit.
const NAMED = first(`
  WHERE split_part(key, '-', 1) IN (
    SELECT split_part($write, '-', 1) UNION ALL SELECT 'v' || version FROM _derived.statement_commits
    WHERE table_id = $target_id AND sure AND 's' || left(statement_id, 16) = split_part($write, '-', 1))
  ORDER BY key <> $write, source_version::VARCHAR IS DISTINCT FROM split_part($write, '-', 2), place`);
const WITH_COLUMNS = first("WHERE mapping_id IS NOT NULL ORDER BY NOT is_definition, place");

type Kind = Pick<StoredWrite, "certainty" | "evidence" | "source_type" | "is_definition"> & { count: number };

const idOf = (node: number | string): number | null => (typeof node === "number" ? node : null);
const nameOf = (node: number | string): string | null => (typeof node === "string" ? node : null);

export async function edgeStory(reader: Reader, request: EdgeRequest): Promise<EdgeStory> {
  const { source, target, at, along, write, limit } = request;
  const way = along && (await wayOf(reader, along, source, target));
  const edge = {
    source_id: idOf(source),
    source_name: nameOf(source),
    target_id: idOf(target),
    target_name: nameOf(target),
    at: at === undefined ? null : timeArgument(at),
    way: way ? JSON.stringify(way.writes) : null,
    since: way?.since ?? null,
    until: way?.until ?? null,
  };
  const told = async (stored: StoredWrite | undefined): Promise<EdgeStory["chosen"]> =>
    stored ? { ...shown(stored), ...(await detailsOf(reader, idOf(target), stored)) } : null;
  const [[found], kinds] = await Promise.all([
    write === undefined ? reader.rows<StoredWrite>(NEWEST, edge) : reader.rows<StoredWrite>(NAMED, { ...edge, write }),
    reader.rows<Kind>(KINDS, edge),
  ]);
  const offset = request.offset ?? Math.floor((found?.place ?? 0) / limit) * limit;
  const [page, chosen, [withColumns]] = await Promise.all([
    reader.rows<StoredWrite>(PAGE, { ...edge, limit, offset }),
    told(found),
    found?.mapping_id === null ? reader.rows<StoredWrite>(WITH_COLUMNS, edge) : [],
  ]);
  const certainties: Record<Certainty, number> = { exact: 0, inferred: 0, unknown: 0 };
  for (const kind of kinds) if (!kind.is_definition) certainties[certaintyOf(kind)] += kind.count;
  return {
    writes: page.map(shown),
    offset,
    total: kinds.reduce((sum, { count }) => sum + count, 0),
    certainties,
    chosen,
    columns_from: await told(withColumns),
  };
}

function shown(stored: StoredWrite): EdgeWrite {
  const { source_type, mapping_id, expression_texts, statement_id, has_gaps, ...write } = stored;
  return { ...write, certainty: certaintyOf(stored) };
}
