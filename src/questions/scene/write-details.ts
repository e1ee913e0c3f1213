/** What one write of an edge ran, who tells of it, and how it carried each column. */
import { unique } from "../../core/collections.js";
import { traitsOf } from "../../core/evidence-kinds.js";
import type { ObjectType } from "../../core/object-types.js";
import type { Reader } from "../../registry/snapshots/read.js";
import type { EdgeMapping, EdgeWrite, WriteDetails } from "./types.js";

export interface StoredWrite extends EdgeWrite {
  source_type: ObjectType;
  mapping_id: number | null;
  expression_texts: string[] | null;
  statement_id: string | null;
  has_gaps: boolean;
}

interface StoredStatement {
  evidence: string;
  origin: string;
  sql: string | null;
  job_id: string | null;
  run_id: string | null;
  gaps: string[] | null;
}

const STAMPED_SQL = `
  SELECT _derived.text_of(sql_text, sql_template, sql_values) AS sql_text FROM _derived.stamps
  WHERE table_id = $id AND version = $version AND NOT stale`;
const BEFORE = "SELECT max(version) AS version FROM _derived.commits WHERE table_id = $id AND version < $version";
const STATEMENTS = `
  SELECT statement ->> '$.evidence' AS evidence, origin, coalesce(statement ->> '$.sql', statement ->> '$.run.sql') AS sql,
    statement ->> '$.jobId' AS job_id, statement ->> '$.run.id' AS run_id, (statement -> '$.gaps')::VARCHAR[] AS gaps
  FROM _derived.statements
  WHERE statement_id = $statement OR ($statement IS NULL AND statement_id IN (
    SELECT statement_id FROM _derived.statement_commits WHERE table_id = $id AND version = $version))`;
const MAPPINGS = `
  SELECT source_column, target_column, kind, transformation, expression, expression_index,
    nullif(evidence, $evidence) AS evidence FROM _derived.mappings
  WHERE mapping_id = $mapping_id ORDER BY target_column IS NULL, position`;

/** Where several statements may explain a commit, to show one would be a guess. */
function sole<Value>(values: readonly Value[]): Value | null {
  return values.length === 1 ? (values[0] ?? null) : null;
}

/** `id` is the target's. */
export async function detailsOf(reader: Reader, id: number | null, write: StoredWrite): Promise<WriteDetails> {
  const { target_version: version, statement_id: statement, evidence, mapping_id, expression_texts, has_gaps } = write;
  const [[before], [stamp], statements, mappings] = await Promise.all([
    reader.rows<{ version: number | null }>(BEFORE, { id, version }),
    statement === null ? reader.rows<{ sql_text: string | null }>(STAMPED_SQL, { id, version }) : [],
    reader.rows<StoredStatement>(STATEMENTS, { id, version, statement }),
    reader.rows<EdgeMapping & { expression_index: number | null }>(MAPPINGS, { mapping_id, evidence }),
  ]);
  // Spark's log also tells of a write whose source is known from a stamp or a stream's checkpoint.
  const sessions = statements.filter((each) => traitsOf(each.evidence).sessions);
  const [session] = unique(sessions.map(({ run_id }) => run_id)).length === 1 ? sessions : [];
  const told = sole(statements.filter((each) => each.evidence === evidence)) ?? sole(sessions);
  return {
    version_before: before?.version ?? null,
    sql: stamp?.sql_text ?? told?.sql ?? null,
    origin: (told ?? session)?.origin ?? null,
    application: session ? { name: session.job_id, id: session.run_id } : null,
    has_gaps,
    gaps: has_gaps ? (told?.gaps ?? []) : [],
    mappings:
      mapping_id === null
        ? null
        : mappings.map(({ expression_index: index, expression, ...mapping }) => ({
            ...mapping,
            expression: expression ?? expression_texts?.[index ?? -1] ?? null,
          })),
  };
}
