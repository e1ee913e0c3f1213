/** Why the newest version that the registry has of a table may not be the table's newest. */
import { oneOf } from "../core/words.js";
import type { FoundTable } from "../graph/lookup/find-table.js";
import type { Reader } from "../registry/snapshots/read.js";
import { WANTED } from "../registry/wanted.js";
import { unfinishedCrawls } from "./unfinished-crawls.js";

interface UnreadTable {
  readonly table_id: number;
  readonly table_name: string;
  /** The newest in its log. */
  readonly unread_version: number;
}

/** Those of the tables whose log goes on after the newest version that has been read. */
export function unreadTables(reader: Reader, ids: readonly number[]): Promise<UnreadTable[]> {
  return reader.all<UnreadTable>(
    `SELECT table_id, table_name, unread_version FROM _derived.tables
     WHERE unread_version IS NOT NULL AND table_id ${WANTED} ORDER BY table_name`,
    { ids: [...ids] },
  );
}

export async function newerVersionCaveats(
  reader: Reader,
  { table_id, latest_version, status }: Pick<FoundTable, "table_id" | "latest_version" | "status">,
): Promise<string[]> {
  const [unread] = await unreadTables(reader, [table_id]);
  const unfinished = status === "active" ? await unfinishedCrawls(reader) : [];
  if (!unread) return unfinished;
  const known = latest_version === null ? "no version has been read" : `nothing after v${latest_version} has been read`;
  const why = unfinished[0] ?? "`delta-lineage problems` says why.";
  return [`This table's log goes up to v${unread.unread_version}, but ${known}. ${why}`];
}

/** For an answer that goes by each table's newest version. */
export async function unreadCaveats(reader: Reader, ids: readonly number[]): Promise<string[]> {
  const rows = await unreadTables(reader, ids);
  const names = rows.map(({ table_name, unread_version }) => `${table_name} (up to v${unread_version})`);
  return rows.length === 0
    ? []
    : [`The newest commits of ${oneOf(names, 5, "and")} have not been read, so this answer knows nothing of them.`];
}
