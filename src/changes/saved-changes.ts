/** Saved history has no schemas, but Spark's parameters name the columns that a commit dropped or renamed. */
import { parseCommitInfo } from "../core/commit-info.js";
import { asObject, asText, tryParseJson } from "../core/json.js";
import { splitName } from "../core/reference.js";
import type { SchemaChange } from "../core/schema.js";

/** SQL for the rows of _derived.commits that may be such. */
export const NAMES_COLUMNS = "is_saved AND operation IN ('DROP COLUMNS', 'RENAME COLUMN')";

const UNKNOWN = { previous_name: null, data_type: null, previous_type: null, value: null, previous_value: null };

const columnName = (path: string): string => splitName(path).join(".");

export function savedSchemaChanges(commitInfo: string | null): SchemaChange[] {
  const { columns, oldColumnPath, newColumnPath } = asObject(parseCommitInfo(commitInfo)["operationParameters"]);
  const [from, to] = [asText(oldColumnPath), asText(newColumnPath)];
  if (from !== null && to !== null)
    return [{ ...UNKNOWN, change: "rename", previous_name: columnName(from), column_name: columnName(to) }];
  const dropped: unknown = typeof columns === "string" ? tryParseJson(columns) : columns;
  return (Array.isArray(dropped) ? dropped : []).flatMap((path: unknown) =>
    typeof path === "string" ? [{ ...UNKNOWN, change: "drop", column_name: columnName(path) }] : [],
  );
}
