/** A page of one table's commits, with the gaps between them. */
import { versionArgument } from "../../graph/lookup/arguments.js";
import { findTable, tableCaveats } from "../../graph/lookup/find-table.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { missingCommits } from "../history/query.js";
import { type Key, linesOf } from "./commit-lines.js";
import type { TimelineChoice, VersionTimeline } from "./types.js";

export async function timeline(reader: Reader, choice: TimelineChoice): Promise<VersionTimeline> {
  const table = await findTable(reader, choice.table);
  const id = table.table_id;
  const { limit } = choice;
  const version = versionArgument(choice.version ?? "latest");
  const [{ total, newer } = { total: 0, newer: 0 }] = await reader.rows<{ total: number; newer: number }>(
    "SELECT count(*) AS total, count(*) FILTER (version > $version) AS newer FROM _derived.commits WHERE table_id = $id",
    { id, version: choice.start ?? (version === "latest" ? null : version) },
  );
  const place = Math.max(0, Math.min(newer, total - 1));
  const offset = choice.start === undefined ? (choice.offset ?? place - (place % limit)) : place;
  const before = Math.min(offset, limit);
  const around = await reader.rows<Key>(
    "SELECT table_id, version FROM _derived.commits WHERE table_id = $id ORDER BY version DESC LIMIT $limit OFFSET $offset",
    { id, limit: before + limit + 1, offset: offset - before },
  );
  const keys = around.slice(before, before + limit);
  // A gap is on the page of the commit that follows it, or else on the first.
  const gaps = (await missingCommits(reader, table)).filter(
    ([, to]) => keys.some((key) => key.version === to + 1) || (offset === 0 && to > (keys[0]?.version ?? -1)),
  );
  return {
    rows: await linesOf(reader, keys),
    total,
    offset,
    next_offset: offset + limit < total ? offset + limit : null,
    gaps,
    place: {
      offset,
      // Even the first page is named, since with no start it is the one that holds the chosen version.
      previous: offset > 0 ? String(around[0]?.version ?? table.latest_version) : null,
      next: around[before + limit]?.version.toString() ?? null,
      is_lost: false,
    },
    caveats: await tableCaveats(reader, table),
  };
}
