import type { Answer } from "../../core/answers.js";
import { describeRanges, gapsBetween, mergeRanges, type Range } from "../../core/ranges.js";
import { findTable } from "../../graph/lookup/find-table.js";
import type { Reader } from "../../registry/snapshots/read.js";
import type { SchemaHistoryRow } from "./types.js";

/** Newest first. */
export async function schemaHistory(reader: Reader, name: string): Promise<Answer<SchemaHistoryRow>> {
  const table = await findTable(reader, name);
  const id = table.table_id;
  const rows = await reader.rows<SchemaHistoryRow>(
    `SELECT s.* EXCLUDE (table_id, position), c.committed_at, c.user_name, c.user_source
     FROM _derived.schema_changes s LEFT JOIN (FROM _derived.commits WHERE table_id = $id) c
       ON c.version = CASE WHEN s.earliest_possible_version IS NULL THEN s.version END
     WHERE s.table_id = $id ORDER BY s.version DESC, s.position`,
    { id },
  );
  const known = await reader.all<{ range: Range }>(
    "SELECT [from_version, to_version] AS range FROM _derived.states WHERE table_id = $id AND schema_id IS NOT NULL",
    { id },
  );
  const end = (table.latest_version ?? 0) + 1;
  const unknown = gapsBetween(mergeRanges([[-1, -1], ...known.map(({ range }) => range), [end, end]]));
  const caveat = `The schema of ${describeRanges(unknown)} is unknown, so changes may be missing.`;
  return { rows, caveats: unknown.length > 0 ? [caveat] : [] };
}
