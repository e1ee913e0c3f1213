import { PLAIN_PATH } from "../files.js";
import { groupBy } from "../../model/collections.js";
import type { Reader } from "../../registry/read.js";
import type { GraphTable } from "./store.js";

export interface FileChange {
  readonly version: number;
  readonly from_checkpoint: boolean;
  readonly action: "add" | "remove";
  /** The path in one spelling. */
  readonly file: string;
  readonly partition_values: string | null;
  readonly num_records: number | string | null;
}

/** A table's adds and removes by version. A checkpoint's live files count as adds. */
export async function fileChanges(reader: Reader, tableId: number, from: number): Promise<Map<number, FileChange[]>> {
  const rows = await reader.all<FileChange>(
    `SELECT version, from_checkpoint, action, partition_values, num_records,
       ${PLAIN_PATH} AS file
     FROM _raw.file_actions WHERE table_id = $id AND version >= $from AND action <> 'cdc' ORDER BY version`,
    { id: tableId, from },
  );
  return groupBy(rows, (row) => row.version);
}

/** Whether an overwrite replaces all that the table held. A stream's state lives on through its overwrites. */
export function claimsFullOverwrite({ effect, operation }: GraphTable["commits"][number]): boolean {
  return effect === "overwrite" && operation !== "STREAMING UPDATE";
}

/** Some writers log an overwrite of a few partitions like one of the table, so there the files decide. */
export async function fullOverwrites(reader: Reader, table: GraphTable): Promise<number[]> {
  const claimed = table.commits.filter(claimsFullOverwrite).map((commit) => commit.version);
  if (!table.isPartitioned || claimed.length === 0) return claimed;
  const live = new Set<string>();
  const partial = new Set<number>();
  for (const [version, changes] of await fileChanges(reader, table.id, 0)) {
    for (const { file } of changes.filter(({ action }) => action === "remove")) live.delete(file);
    if (live.size > 0) partial.add(version);
    for (const { file } of changes.filter(({ action }) => action === "add")) live.add(file);
  }
  return claimed.filter((version) => !partial.has(version));
}
