/** The changes that logs show, in the terms of requests. */
import { parseCommitInfo } from "../model/commit-info.js";
import { asText, isObject } from "../model/json.js";
import type { ChangeKind } from "../model/questions.js";
import type { SchemaChange } from "../model/schema.js";
import { describeSchemaChange } from "../model/words.js";
import type { Reader } from "../registry/read.js";

export interface LoggedChange {
  readonly table_id: number;
  readonly table_name: string;
  readonly kind: ChangeKind;
  /** Where it was seen. Null for a dropped table. */
  readonly version: number | null;
  /** Less than `version` where commits before it expired unread. */
  readonly earliest: number | null;
  /** As it was called before. */
  readonly column: string | null;
  readonly schema: SchemaChange | null;
  /** These three are null unless one known commit made it. */
  readonly committed_at: number | null;
  readonly user_name: string | null;
  readonly job_id: string | null;
  /** By then it had happened, by the writer's clock and by the storage's. */
  readonly seen_at: number;
  readonly detail: string;
}

type Row = Omit<LoggedChange, "kind" | "column" | "detail"> & {
  readonly commit_info: string | null;
  readonly operation: string | null;
  readonly status: string;
};

const CHOSEN = "($ids IS NULL OR table_id IN (SELECT unnest($ids::JSON::BIGINT[])))";
const LOGGED = `
  WITH found AS (
    SELECT table_id, version, coalesce(earliest_possible_version, version) AS earliest, position,
      struct_pack(change, column_name, previous_name, data_type, previous_type, value, previous_value) AS schema
    FROM _derived.schema_changes WHERE ${CHOSEN} AND change IN ('add', 'drop', 'rename', 'retype', 'nullability', 'default')
    UNION ALL BY NAME
    SELECT table_id, version, version AS earliest FROM _derived.commits WHERE ${CHOSEN} AND effect = 'delete' AND coalesce(files_added, 0) = 0
    UNION ALL BY NAME
    SELECT table_id FROM _derived.tables WHERE ${CHOSEN} AND status <> 'active')
  SELECT table_id, t.table_name, t.status, version, earliest, schema, c.operation,
    CASE WHEN schema IS NULL THEN c.commit_info END AS commit_info,
    CASE WHEN earliest = version THEN epoch_ms(c.committed_at) END AS committed_at,
    CASE WHEN earliest = version THEN c.user_name END AS user_name, CASE WHEN earliest = version THEN c.job_id END AS job_id,
    epoch_ms(CASE WHEN version IS NULL THEN t.gone_at
      ELSE coalesce(greatest(c.committed_at, c.modified_at), (SELECT max(published_at) FROM _raw.crawl_runs)) END) AS seen_at
  FROM found JOIN _derived.tables t USING (table_id) LEFT JOIN commits c USING (table_id, version)
  ORDER BY table_id, version NULLS LAST, position`;

const KINDS: Readonly<Record<string, ChangeKind>> = { add: "add-column", drop: "drop-column", rename: "rename-column" };

/** Of these tables, or of all. Each table's are in order. */
export async function loggedChanges(reader: Reader, ids: readonly number[] | null): Promise<LoggedChange[]> {
  const rows = await reader.all<Row>(LOGGED, { ids });
  return rows.flatMap(({ commit_info, operation, status, ...row }): LoggedChange[] => {
    const { schema, version } = row;
    if (schema) {
      const kind = KINDS[schema.change] ?? "alter-column";
      return [
        { ...row, kind, column: schema.previous_name ?? schema.column_name, detail: describeSchemaChange(schema) },
      ];
    }
    if (version === null) {
      const detail = status === "replaced" ? "a crawl found another table in its place" : "a crawl found its log gone";
      return [{ ...row, kind: "drop-table", column: null, detail }];
    }
    return deletesAll(operation, commit_info)
      ? [{ ...row, kind: "truncate-table", column: null, detail: "deleted every row" }]
      : [];
  });
}

/** A DELETE whose parameters were not recorded may have had any predicate. */
function deletesAll(operation: string | null, commitInfo: string | null): boolean {
  if (operation?.toUpperCase() === "TRUNCATE") return true;
  const parameters = parseCommitInfo(commitInfo)["operationParameters"];
  if (!isObject(parameters)) return false;
  const predicate = parameters["predicate"] ?? "";
  return /^[\s["(]*(?:true)?[\s)"\]]*$/i.test(asText(predicate) ?? JSON.stringify(predicate));
}
