import { counted, oneOf } from "../core/words.js";
import type { Reader } from "../registry/snapshots/read.js";
import { cached } from "./cache/cache.js";
import type { GraphCommit, GraphTable, TableSummary } from "./model.js";

type Gaps = Pick<TableSummary, "name" | "has_unsourced" | "has_unseen">;

function listed(tables: readonly Gaps[]): string {
  return oneOf(tables.map((table) => table.name).sort(), 5, "and");
}

export function gapsOf({ name, commits }: GraphTable, counts: (commit: GraphCommit) => boolean = () => true): Gaps {
  return {
    name,
    has_unsourced: commits.some((commit) => !commit.has_source && counts(commit)),
    has_unseen: commits.length !== (commits.at(-1)?.version ?? 0) + 1,
  };
}

/** What a walk towards sources could not see in these tables. */
export function describeGaps(tables: readonly Gaps[]): string[] {
  const unsourced = tables.filter((table) => table.has_unsourced);
  const incomplete = tables.filter((table) => table.has_unseen);
  const some = (found: readonly Gaps[], what: string): string[] =>
    found.length === 0
      ? []
      : [`${found.length} of these tables ${found.length === 1 ? "has" : "have"} ${what}: ${listed(found)}.`];
  return [...some(unsourced, "commits with no recorded source"), ...some(incomplete, "commits that no crawl saw")];
}

/** What a walk towards sources could not see of what is not crawled. */
export function unknownOrigins(names: readonly string[]): string[] {
  const all = oneOf(names.toSorted(), 5);
  const it = names.length === 1 ? "it" : "them";
  return names.length === 0 ? [] : [`No source of ${all} is on record, so what is upstream of ${it} is unknown.`];
}

const countUnknown = cached(
  (reader) =>
    reader.rows<{ tables: number; imported: boolean }>(
      `SELECT count(*) AS tables,
       EXISTS (SELECT 1 FROM _derived.object_edges WHERE target_table_id IS NULL) AS imported
     FROM _derived.histories WHERE has_unsourced`,
    ),
  { preload: true },
);

/** Any write that does not say what it read may be a reader. */
export async function unknownReaders(reader: Reader): Promise<string[]> {
  const [row] = await countUnknown(reader);
  const writes = row?.tables
    ? `${counted(row.tables, "table")} in the lake ${row.tables === 1 ? "has" : "have"} commits with no recorded source, and may be reached too. `
    : "";
  return [writes + (await unseenReaders(reader))];
}

export async function unseenReaders(reader: Reader): Promise<string> {
  const [row] = await countUnknown(reader);
  const seen = row?.imported ? "are seen only if an import names them" : "are not seen";
  return `Readers that write no Delta table ${seen}.`;
}
