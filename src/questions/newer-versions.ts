/** Why the newest version that the registry has of a table may not be the table's newest. */
import { oneOf } from "../core/words.js";
import type { FoundTable } from "../graph/lookup/find-table.js";
import type { Reader } from "../registry/snapshots/read.js";
import { WANTED } from "../registry/wanted.js";
import { unfinishedCrawls } from "./unfinished-crawls.js";

export async function unreadVersionOf(reader: Reader, id: number): Promise<number | null> {
  const [row] = await reader.rows<{ unread_version: number | null }>(
    "SELECT unread_version FROM _derived.tables WHERE table_id = $id",
    { id },
  );
  return row?.unread_version ?? null;
}

export async function newerVersionCaveats(
  reader: Reader,
  { table_id, latest_version, status }: Pick<FoundTable, "table_id" | "latest_version" | "status">,
): Promise<string[]> {
  const unread = await unreadVersionOf(reader, table_id);
  const unfinished = status === "active" ? await unfinishedCrawls(reader) : [];
  if (unread === null) return unfinished;
  const known = latest_version === null ? "no version has been read" : `nothing after v${latest_version} has been read`;
  const why = unfinished[0] ?? "`delta-lineage problems` says why.";
  return [`This table's log goes up to v${unread}, but ${known}. ${why}`];
}

/** For an answer that goes by each table's newest version. */
export async function unreadCaveats(reader: Reader, ids: readonly number[]): Promise<string[]> {
  const rows = await reader.all<{ table_name: string; unread_version: number }>(
    `SELECT table_name, unread_version FROM _derived.tables WHERE unread_version IS NOT NULL AND table_id ${WANTED} ORDER BY 1`,
    { ids: [...ids] },
  );
  const names = rows.map(({ table_name, unread_version }) => `${table_name} (up to v${unread_version})`);
  return rows.length === 0
    ? []
    : [`The newest commits of ${oneOf(names, 5, "and")} have not been read, so this answer knows nothing of them.`];
}
