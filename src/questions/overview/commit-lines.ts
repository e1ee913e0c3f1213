/** A page of commits is chosen by its keys alone, since a lake has millions. This fills in the rest. */
import { groupBy, unique } from "../../core/collections.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { type CommitLine, LINE_KEYS, type NoticedChange } from "./types.js";

export type Key = Pick<CommitLine, "table_id" | "version">;

export const CHANGES = "_derived.schema_changes WHERE change <> 'create'";

export async function linesOf(reader: Reader, keys: readonly Key[]): Promise<CommitLine[]> {
  if (keys.length === 0) return [];
  // Only lists that are written out let DuckDB skip the other rows. These are the registry's own numbers.
  const among = (name: keyof Key): string => `${name} IN (${unique(keys.map((key) => key[name])).join(", ")})`;
  const chosen = `${among("table_id")} AND ${among("version")}`;
  const [commits, changes] = await Promise.all([
    reader.rows<Omit<CommitLine, "schema_changes">>(
      `SELECT ${LINE_KEYS.join(", ")}, table_name
       FROM (FROM _derived.commits WHERE ${chosen}) JOIN _derived.tables USING (table_id)`,
    ),
    reader.all<Key & NoticedChange>(`SELECT * EXCLUDE (position) FROM ${CHANGES} AND ${chosen} ORDER BY position`),
  ]);
  const keyOf = ({ table_id, version }: Key): string => `${table_id}/${version}`;
  const byKey = groupBy(commits, keyOf);
  const changesOf = groupBy(changes, keyOf);
  return keys
    .flatMap((key) => byKey.get(keyOf(key)) ?? [])
    .map((commit) => ({ ...commit, schema_changes: changesOf.get(keyOf(commit)) ?? [] }));
}
