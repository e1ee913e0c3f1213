/** A version's files, each with whether storage still has it. */
import type { Answer } from "../core/answers.js";
import { DeltaLineageError } from "../core/errors.js";
import { counted } from "../core/words.js";
import { pointArgument } from "../graph/lookup/arguments.js";
import { findVersion } from "../graph/lookup/versions.js";
import { eachFile, fileRows } from "../questions/files/query.js";
import { redactionCaveats } from "../questions/retention.js";
import type { Reader } from "../registry/snapshots/read.js";
import { openLakeStorage } from "../storage/lake-storage.js";
import { CONCURRENCY, findFiles, GONE, locationOf, Unread } from "./find-files.js";
import type { StoredFileRow, StoredFilesOptions } from "./types.js";

export async function storedFiles(
  reader: Reader,
  name: string,
  { version, at, offline, access, signal, onRows }: StoredFilesOptions,
): Promise<Answer<StoredFileRow>> {
  const found = await findVersion(reader, pointArgument(name, { version, at }));
  const isRedacted = (await redactionCaveats(reader)).length > 0;
  const storage = openLakeStorage({ concurrency: CONCURRENCY, access, signal });
  const rows: StoredFileRow[] = [];
  const doubts = new Set<string>();
  let gone = 0;
  let isAsking = !offline;
  const giveUp = (error: unknown): null => {
    if (!(error instanceof DeltaLineageError)) throw error;
    doubts.add(`Which files are gone is unknown: ${error.message} ${error.hint}`);
    isAsking = false;
    return null;
  };
  try {
    // Where the lake is not mounted, every file would seem to be gone.
    if (isAsking && found.table.status === "active") await storage.resolveRoot(found.table.location).catch(giveUp);
    const caveats = await eachFile(reader, found, async (adds, state) => {
      const locations = adds.map(({ path }) =>
        isRedacted && path.includes("redacted_") ? null : locationOf(found.table, path),
      );
      const stored = isAsking
        ? await findFiles(
            storage,
            locations.filter((location) => location !== null),
          ).catch(giveUp)
        : null;
      const batch = fileRows(adds, state).map((row, place) => {
        const file = stored && (stored.get(locations[place] ?? "") ?? HASHED);
        if (file === GONE) gone++;
        else if (file instanceof Unread) doubts.add(`Whether some files are gone is unknown: they are ${file.reason}.`);
        return { ...row, gone: file === GONE ? true : !file || file instanceof Unread ? null : false };
      });
      if (onRows && batch.length > 0) await onRows(batch);
      else for (const row of batch) rows.push(row);
    });
    const lost = `${counted(gone, "file is", "files are")} gone from storage, so v${found.version} can no longer be read whole.`;
    return { rows, caveats: [...(gone > 0 ? [lost] : []), ...doubts, ...caveats] };
  } finally {
    storage.close();
  }
}

const HASHED = new Unread("known only by hashed names");
