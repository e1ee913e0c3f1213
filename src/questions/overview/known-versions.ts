import { mergeRanges, rangesOf } from "../../core/ranges.js";
import { blindSpotsOf, findTable, tableCaveats } from "../../graph/lookup/find-table.js";
import { coverageOf, knownCommits } from "../../graph/lookup/versions.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { newerVersionCaveats, unreadTables } from "../newer-versions.js";
import type { KnownVersions } from "./types.js";

/** Which versions of a table can be asked about, and whether the last of them is its newest. */
export async function knownVersions(reader: Reader, name: string): Promise<KnownVersions> {
  const table = await findTable(reader, name);
  const id = table.table_id;
  const coverage = await coverageOf(reader, id);
  const commits = knownCommits(coverage);
  return {
    commits,
    versions: mergeRanges([...commits, ...rangesOf(coverage.checkpoints)]),
    unread_version: (await unreadTables(reader, [id]))[0]?.unread_version ?? null,
    caveats: [
      ...(await newerVersionCaveats(reader, table)),
      ...(table.status === "active" ? await blindSpotsOf(reader, id) : await tableCaveats(reader, table)),
    ],
  };
}
