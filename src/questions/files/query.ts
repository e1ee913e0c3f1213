import type { Answer } from "../../core/answers.js";
import { DeltaLineageError } from "../../core/errors.js";
import { describeRanges, inRanges, type Range } from "../../core/ranges.js";
import type { TablePoint } from "../../graph/lookup/arguments.js";
import { type Coverage, findVersion } from "../../graph/lookup/versions.js";
import { liveAdds } from "../../registry/live-files.js";
import { horizonOf, replayBase } from "../../registry/pruned.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { prunedBefore, redactionCaveats } from "../retention.js";
import { stateAt } from "../states.js";
import type { FileRow } from "./types.js";

/** `identity` is the path in one spelling, plus the deletion vector. */
export type LiveFile = FileRow & { readonly identity: string };

const LIVE_FILES = `
  SELECT path, size_bytes, num_records, num_records - coalesce(vector_rows, 0) AS live_rows,
    partition_values::JSON AS partition_values, CASE WHEN NOT from_checkpoint THEN version END AS added_in_version,
    vector_id AS deletion_vector_id, identity
  FROM (${liveAdds()}) ORDER BY path, identity`;

/** The files of a version, or null where they cannot be replayed. */
export async function liveFiles(
  reader: Reader,
  tableId: number,
  coverage: Coverage,
  version: number,
): Promise<LiveFile[] | null> {
  const horizon = await horizonOf(reader, tableId);
  if (version < horizon || !inRanges(coverage.replayable, version)) return null;
  const base = replayBase(coverage.commits, coverage.checkpoints, version);
  const files = await reader.all<LiveFile>(LIVE_FILES, { id: tableId, base, version, horizon });

  const columns = (await stateAt(reader, tableId, version))?.columns ?? [];
  const logical = new Map(columns.filter((column) => column.is_partition).map((c) => [c.physical_name, c.field_name]));
  for (const file of files) {
    file.partition_values &&= Object.fromEntries(
      Object.entries(file.partition_values).map(([name, value]) => [logical.get(name) ?? name, value]),
    );
  }
  return files;
}

export function fileRow({ identity: _, ...file }: LiveFile): FileRow {
  return file;
}

export async function files(reader: Reader, point: TablePoint): Promise<Answer<FileRow>> {
  const { table, coverage, version, caveats } = await findVersion(reader, point);
  const live = await liveFiles(reader, table.table_id, coverage, version);
  if (live) return { rows: live.map(fileRow), caveats: [...caveats, ...(await redactionCaveats(reader))] };
  const horizon = await horizonOf(reader, table.table_id);
  const known = coverage.replayable.flatMap(([from, to]): Range[] =>
    to < horizon ? [] : [[Math.max(from, horizon), to]],
  );
  throw new DeltaLineageError(
    "unknown-state",
    inRanges(coverage.saved, version) && !inRanges(coverage.replayable, version)
      ? `The files of ${table.table_name} v${version} are unknown: its commit is from saved history, which lists none.`
      : version < horizon
        ? prunedBefore(table.table_name, horizon)
        : `The files of ${table.table_name} v${version} are unknown: a commit before it was never read, and no checkpoint makes up for that.`,
    `They are known for ${describeRanges(known) || "no version"}.`,
  );
}
