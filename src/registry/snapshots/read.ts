import { existsSync } from "node:fs";
import type { RegistryPlace } from "../../core/access.js";
import { Database, lockHolder } from "../../duckdb/database.js";
import { isCurrent } from "../migrate.js";
import { latelyPublished } from "../publish/lately-published.js";
import { publishedFile } from "../publish/published-file.js";
import { bucketUrl, explainOpenError, inspectFile, noRegistry } from "../registry-file.js";
import { readCopy, readSharedCopy, type Refresh } from "./private-copy.js";
import type { Asker, Reader, Warmer } from "./reader.js";
import { identityOf, Snapshot } from "./snapshot.js";

export type { Reader };

/** Runs `work` on the published registry, which it never changes. */
export async function readRegistry<Result>(
  place: RegistryPlace,
  refresh: Refresh,
  work: (reader: Reader) => Promise<Result>,
  asker: Asker = {},
): Promise<Result> {
  const snapshot = await (asker.isRemote ? servedSnapshot(place) : currentSnapshot(place));
  const { path, identity } = snapshot;
  const readAside = (): Promise<Result> =>
    asker.isRemote && identity !== null
      ? readSharedCopy({ path, identity }, refresh, work, asker)
      : readCopy(path, refresh, work, asker);
  // A stray log is not part of what was published, and may belong to the file's predecessor.
  if (existsSync(`${path}.wal`)) {
    await Database.openReadOnly(path).then(
      (database) => database.close(),
      (error: unknown) => {
        if (lockHolder(error) !== null) throw explainOpenError(error, path);
      },
    );
    return readAside();
  }
  const done = await snapshot.read(() => openCurrentFormat(path), asker, work);
  return done ? done.result : readAside();
}

/** Whether each read would first have to migrate a copy. */
export async function isOutdated(place: RegistryPlace): Promise<boolean> {
  const snapshot = await currentSnapshot(place);
  if (existsSync(`${snapshot.path}.wal`)) return false;
  return (
    (await snapshot.read(
      () => openCurrentFormat(snapshot.path),
      {},
      async () => {},
    )) === null
  );
}

async function currentSnapshot(place: RegistryPlace): Promise<Snapshot> {
  const last = Snapshot.last(place.file);
  // Looking inside a file that is open would drop this process's lock on it.
  if (last?.isOpen && last.identity === identityOf(place.file)) return last;
  const { path, exists } = await publishedFile(place);
  if (!exists) throw noRegistry(path);
  return Snapshot.of(place.file, path);
}

/**
 * The file that a server answers from. A busy one stays with the last for a moment after a publish,
 * or every client would wait for the new one to be read.
 */
export async function servedSnapshot(place: RegistryPlace): Promise<Snapshot> {
  const copy = bucketUrl(place.file) === null ? null : await latelyPublished(place);
  if (copy?.exists === false) throw noRegistry(copy.path);
  const last = Snapshot.last(place.file);
  if (last?.isOpen && last.identity === identityOf(copy?.path ?? place.file)) return last;
  if (last?.isBusy && last.hasSuccessor) return last;
  const { path, exists } = copy ?? inspectFile(place.file);
  if (!exists) throw noRegistry(path);
  if (!last?.isBusy) return Snapshot.of(place.file, path);
  void last.handOver(path, () => openCurrentFormat(path));
  return last;
}

/**
 * For a server to call often. It reads a file that is new to it into memory, so that no question has to.
 * A registry in a bucket is followed only as far as questions have downloaded it.
 */
export async function readAhead(place: RegistryPlace, warmers: readonly Warmer[]): Promise<void> {
  let last = Snapshot.last(place.file);
  const path = bucketUrl(place.file) === null ? place.file : last?.path;
  if (path === undefined || last?.hasSuccessor || existsSync(`${path}.wal`)) return;
  if (last?.identity !== identityOf(path)) {
    const found = inspectFile(path);
    if (!found.exists) return;
    if (last) return last.handOver(found.path, () => openCurrentFormat(found.path));
    last = Snapshot.of(place.file, found.path);
  }
  const { path: file } = last;
  await last.keepWarm(warmers, () => openCurrentFormat(file));
}

async function openCurrentFormat(path: string): Promise<Database | null> {
  const database = await Database.openReadOnly(path).catch((error: unknown) => {
    throw explainOpenError(error, path);
  });
  let isUsable = false;
  try {
    isUsable = await isCurrent(database, path);
    return isUsable ? database : null;
  } finally {
    if (!isUsable) database.close();
  }
}
