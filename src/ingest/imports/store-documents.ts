import { loadRows } from "../../duckdb/bulk.js";
import type { Database } from "../../duckdb/database.js";
import { DOCUMENT_KINDS } from "../../model/imported.js";
import { INTAKE_COLUMNS, type Intake } from "./intake.js";

const EDITIONS = `kind IN (${Object.entries(DOCUMENT_KINDS)
  .flatMap(([kind, how]) => (how === "editions" ? [`'${kind}'`] : []))
  .join(", ")})`;

const WITHDRAW_OTHERS = `
  INSERT INTO _import.documents
  SELECT DISTINCT -1, topic_id, kind, topic, 'null', $origin FROM _raw.documents
  WHERE kind = $kind AND starts_with(topic, $prefix) AND topic_id NOT IN (SELECT topic_id FROM _import.documents)`;

// An edition is stored where it differs from the newest, and is always later than that, whatever the clock says.
// One that only lacks the newest's `detail`, such as a dbt model that was not compiled this time, says nothing new.
const ADD_NEW = `
  INSERT INTO _raw.documents BY NAME
  WITH incoming AS (
    FROM _import.documents WHERE body IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY topic_id, CASE WHEN NOT ${EDITIONS} THEN md5(body) END ORDER BY sequence DESC) = 1
  ), newest AS (
    SELECT topic_id, document_id, md5(body) AS digest, imported_at,
      CASE WHEN kind = 'dbt' THEN json_merge_patch(body, '{"detail": null}')::VARCHAR END AS outline
    FROM _raw.documents SEMI JOIN incoming USING (topic_id) WHERE ${EDITIONS}
    QUALIFY row_number() OVER (PARTITION BY topic_id ORDER BY imported_at DESC, document_id DESC) = 1
  ), fresh AS (
    SELECT md5(concat(i.topic_id, md5(i.body), n.document_id)) AS document_id, i.* EXCLUDE (sequence),
      greatest(make_timestamptz($now::BIGINT * 1000), n.imported_at + INTERVAL 1 MILLISECOND) AS imported_at
    FROM incoming i LEFT JOIN newest n USING (topic_id) WHERE md5(i.body) <> coalesce(n.digest, md5('null'))
      AND (n.outline IS NULL OR n.outline <> json(i.body)::VARCHAR))
  FROM fresh ANTI JOIN _raw.documents USING (document_id)`;

/** Adds what the registry lacks, and counts it. `_import` must be attached. */
export async function storeDocuments(database: Database, intake: Intake): Promise<number> {
  await database.run(
    "CREATE TABLE _import.documents (sequence BIGINT, topic_id VARCHAR, kind VARCHAR, topic VARCHAR, body VARCHAR, origin VARCHAR)",
  );
  await loadRows(database, "_import.documents", INTAKE_COLUMNS, intake.rows);
  for (const scope of intake.scopes) await database.run(WITHDRAW_OTHERS, scope);
  const [added] = await database.rows<{ Count: number }>(ADD_NEW, { now: Date.now() });
  return added?.Count ?? 0;
}
