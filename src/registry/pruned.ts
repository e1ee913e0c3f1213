/** What readers and writers must agree on about pruned file actions. */
import type { Range } from "../core/ranges.js";
import type { Reader } from "./snapshots/read.js";

/** Every file action that the registry still has. Up to a table's horizon, those are only some of each commit's. */
export const KNOWN_FILE_ACTIONS = "(FROM _raw.file_actions UNION ALL SELECT * EXCLUDE (live_at) FROM _raw.kept_files)";

/** The newest version whose file actions were pruned, or -1. Its own files are still known. */
export async function horizonOf(reader: Pick<Reader, "rows">, tableId: number): Promise<number> {
  const [row] = await reader.rows<{ horizon: number | null }>(
    "SELECT max(horizon) AS horizon FROM _raw.prunings WHERE table_id = $id",
    { id: tableId },
  );
  return row?.horizon ?? -1;
}

/**
 * The checkpoint from which a version is replayed, or -1 for none.
 * It is the oldest, so that as many files as can be have the commit that added them.
 */
export function replayBase(commits: readonly Range[], checkpoints: readonly number[], version: number): number {
  const runStart = commits.find(([from, to]) => from <= version && version <= to)?.[0] ?? version + 1;
  return runStart === 0 ? -1 : (checkpoints.find((checkpoint) => checkpoint >= runStart - 1) ?? version);
}
