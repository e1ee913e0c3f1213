import { PLAIN_PATH } from "../files.js";
import { groupBy } from "../../model/collections.js";
import { horizonOf } from "../../registry/pruned.js";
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

export interface PrunedCommit {
  readonly version: number;
  readonly files_added: number;
  readonly files_removed: number;
  readonly records_added: number | string | null;
  readonly spares_files: boolean;
}

/** A file that is live at the horizon. The two versions differ where it was added again. */
export interface KeptFile {
  readonly file: string;
  readonly partition_values: string | null;
  readonly first_added: number;
  readonly last_added: number;
}

/** What is left of the file actions up to and including `horizon`, which is -1 where none were pruned. */
export interface PrunedFiles {
  readonly horizon: number;
  readonly commits: ReadonlyMap<number, PrunedCommit>;
  readonly live: readonly KeptFile[];
}

/** A table's adds and removes by version, past its horizon. A checkpoint's live files count as adds. */
export async function fileChanges(
  reader: Reader,
  tableId: number,
  horizon: number,
): Promise<Map<number, FileChange[]>> {
  const rows = await reader.all<FileChange>(
    `SELECT version, from_checkpoint, action, partition_values, num_records,
       ${PLAIN_PATH} AS file
     FROM _raw.file_actions WHERE table_id = $id AND version > $horizon AND action <> 'cdc' ORDER BY version`,
    { id: tableId, horizon },
  );
  return groupBy(rows, (row) => row.version);
}

export async function prunedFiles(reader: Reader, id: number): Promise<PrunedFiles> {
  const horizon = await horizonOf(reader, id);
  if (horizon < 0) return { horizon, commits: new Map(), live: [] };
  // A commit that was read after the pruning that passed it has only its derived totals.
  const commits = await reader.all<PrunedCommit>(
    `SELECT version, c.files_added, c.files_removed, CASE WHEN c.files_added = 0 THEN 0 ELSE records_added END AS records_added,
       coalesce(spares_files, c.files_added + c.files_removed > 0) AS spares_files
     FROM _derived.commits c LEFT JOIN _raw.pruned_commits USING (table_id, version) WHERE table_id = $id AND version <= $horizon`,
    { id, horizon },
  );
  const live = await reader.all<KeptFile>(
    `SELECT ${PLAIN_PATH} AS file, arg_max(partition_values, version) AS partition_values,
       min(version) AS first_added, max(version) AS last_added
     FROM _raw.kept_files WHERE table_id = $id AND action = 'add' GROUP BY file HAVING bool_or(live_at = $horizon)`,
    { id, horizon },
  );
  return { horizon, commits: new Map(commits.map((commit) => [commit.version, commit])), live };
}

/** Whether an overwrite replaces all that the table held. A stream's state lives on through its overwrites. */
export function claimsFullOverwrite({
  effect,
  operation,
}: Pick<GraphTable["commits"][number], "effect" | "operation">): boolean {
  return effect === "overwrite" && operation !== "STREAMING UPDATE";
}

/** Some writers log an overwrite of a few partitions like one of the table, so there the files decide. */
export async function fullOverwrites(reader: Reader, table: GraphTable): Promise<number[]> {
  const claimed = table.commits.filter(claimsFullOverwrite).map((commit) => commit.version);
  if (!table.isPartitioned || claimed.length === 0) return claimed;
  const pruned = await prunedFiles(reader, table.id);
  const live = new Set(pruned.live.map(({ file }) => file));
  const partial = new Set(claimed.filter((version) => pruned.commits.get(version)?.spares_files));
  for (const [version, changes] of await fileChanges(reader, table.id, pruned.horizon)) {
    for (const { file } of changes.filter(({ action }) => action === "remove")) live.delete(file);
    if (live.size > 0) partial.add(version);
    for (const { file } of changes.filter(({ action }) => action === "add")) live.add(file);
  }
  return claimed.filter((version) => !partial.has(version));
}
