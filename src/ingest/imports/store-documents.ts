import { loadRows } from "../../duckdb/bulk.js";
import type { Database } from "../../duckdb/database.js";
import { SESSION_COLUMNS, type ImportSession } from "../../sources/import-session.js";
import { DOCUMENTS } from "../../sources/index.js";

const EDITIONS = `kind IN (${Object.entries(DOCUMENTS)
  .flatMap(([kind, { keeps }]) => (keeps === "editions" ? [`'${kind}'`] : []))
  .join(", ")})`;

const SLICE = 100_000;

const WITHDRAW_OTHERS = `
  INSERT INTO _import.documents
  SELECT DISTINCT -1, topic_id, kind, topic, 'null', $origin FROM _raw.documents
  WHERE kind = $kind AND starts_with(topic, $prefix) AND topic_id NOT IN (SELECT topic_id FROM _import.documents)`;

// An edition is stored where it differs from the newest, and is always later than that, whatever the clock says.
// One that only lacks the newest's `detail`, such as a dbt model that was not compiled this time, says nothing new.
// Bodies stay out of the comparison, since a million of them would not fit in memory.
const FIND_NEW = `
  CREATE TABLE _import.fresh AS
  WITH incoming AS (
    FROM (
      SELECT rowid AS row, sequence, topic_id, ${EDITIONS} AS is_edition, md5(body) AS digest,
        CASE WHEN kind = 'dbt' THEN md5(json(body)::VARCHAR) END AS whole
      FROM _import.documents WHERE body IS NOT NULL)
    QUALIFY rank() OVER (PARTITION BY topic_id, CASE WHEN NOT is_edition THEN digest END ORDER BY sequence DESC, row) = 1
  ), newest AS (
    SELECT topic_id, document_id, md5(body) AS digest, imported_at,
      NOT corrects AND count(*) OVER (PARTITION BY topic_id) > 1 AS has_past,
      CASE WHEN kind = 'dbt' THEN md5(json_merge_patch(body, '{"detail": null}')::VARCHAR) END AS outline
    FROM _raw.documents SEMI JOIN _import.documents USING (topic_id) WHERE ${EDITIONS}
    QUALIFY row_number() OVER (PARTITION BY topic_id ORDER BY imported_at DESC, document_id DESC) = 1
  ), fresh AS (
    SELECT i.row, md5(concat(i.topic_id, i.digest, n.document_id)) AS document_id, $correct AND i.is_edition AS corrects,
      greatest(make_timestamptz($now::BIGINT * 1000), n.imported_at + INTERVAL 1 MILLISECOND) AS imported_at
    FROM incoming i LEFT JOIN newest n USING (topic_id) 
    WHERE (i.digest <> coalesce(n.digest, md5('null')) AND NOT coalesce(n.outline = i.whole, false)) OR ($correct AND n.has_past))
  FROM fresh ANTI JOIN _raw.documents USING (document_id)`;

const ADD_NEW = `
  INSERT INTO _raw.documents BY NAME
  SELECT d.* EXCLUDE (sequence), f.document_id, f.imported_at, f.corrects FROM _import.documents d JOIN _import.fresh f ON f.row = d.rowid
  WHERE d.rowid >= $start AND d.rowid < $start + ${SLICE} AND f.row >= $start AND f.row < $start + ${SLICE}`;

/** Adds what the registry lacks, and counts it. `_import` must be attached. */
export async function storeDocuments(database: Database, session: ImportSession, correct: boolean): Promise<number> {
  await database.run(
    "CREATE TABLE _import.documents (sequence BIGINT, topic_id VARCHAR, kind VARCHAR, topic VARCHAR, body VARCHAR, origin VARCHAR)",
  );
  await loadRows(database, "_import.documents", SESSION_COLUMNS, session.rows);
  for (const scope of session.scopes) await database.run(WITHDRAW_OTHERS, scope);
  await database.run(FIND_NEW, { now: Date.now(), correct });
  const [{ added = 0, last = -1 } = {}] = await database.rows<{ added?: number; last?: number }>(
    "SELECT count(*) AS added, coalesce(max(row), -1) AS last FROM _import.fresh",
  );
  for (let start = 0; start <= last; start += SLICE) await database.run(ADD_NEW, { start });
  await database.run(
    "DROP TABLE _import.fresh; CREATE OR REPLACE TABLE _import.documents AS SELECT DISTINCT topic_id FROM _import.documents",
  );
  return added;
}
