import { groupBy } from "../model/collections.js";
import { childOf } from "../model/location.js";
import type { Storage, StoredFile } from "../storage/storage.js";

export const LOG_FOLDER = "_delta_log";

export interface CommitFile {
  readonly version: number;
  readonly file: StoredFile;
}

/** Complete: every part of a multi-part checkpoint is there. */
export interface Checkpoint {
  readonly version: number;
  readonly files: readonly [StoredFile, ...StoredFile[]];
}

/** Sorted by version. `_last_checkpoint` is only a hint, so the listing alone decides. */
export interface LogListing {
  readonly folder: string;
  readonly commits: readonly CommitFile[];
  readonly checkpoints: readonly Checkpoint[];
  /** Named like commits, with a version past 2^53. */
  readonly outOfRange: readonly StoredFile[];
}

// Anchored, so that temporary files, checksums and compacted files are not taken for commits.
const COMMIT = /^\d{20}\.json$/;
const CHECKPOINT = /^\d{20}\.checkpoint\.(?:parquet|[\w-]+\.(?:json|parquet)|(\d{10})\.(\d{10})\.parquet)$/;

export function commitName(version: number): string {
  return `${padded(version)}.json`;
}

function padded(version: number): string {
  return String(version).padStart(20, "0");
}

/** Lists the log of the table at `location`. Versions below `from` may be left out. */
export async function listLog(storage: Storage, location: string, from = 0): Promise<LogListing> {
  const folder = childOf(location, LOG_FOLDER);
  const { files } = await storage.list(folder, from > 0 ? { startAfter: padded(from) } : {});
  const commits: CommitFile[] = [];
  const parts: CommitFile[] = [];
  const outOfRange: StoredFile[] = [];
  for (const file of files) {
    const kind = COMMIT.test(file.name) ? commits : CHECKPOINT.test(file.name) ? parts : null;
    if (kind === null) continue;
    const version = Number(file.name.slice(0, 20));
    if (Number.isSafeInteger(version)) kind.push({ version, file });
    else outOfRange.push(file);
  }
  const byName = (a: CommitFile, b: CommitFile): number => (a.file.name < b.file.name ? -1 : 1);
  return { folder, commits: commits.sort(byName), checkpoints: assemble(parts.sort(byName)), outOfRange };
}

function assemble(parts: readonly CommitFile[]): Checkpoint[] {
  const countOf = (part: CommitFile): string | undefined => CHECKPOINT.exec(part.file.name)?.[2];
  const groups = groupBy(parts, (part) => `${part.version}/${countOf(part) ?? part.file.name}`);
  return [...groups.values()].flatMap(([first, ...rest]): Checkpoint[] =>
    first && rest.length + 1 === Number(countOf(first) ?? 1)
      ? [{ version: first.version, files: [first.file, ...rest.map((part) => part.file)] }]
      : [],
  );
}

export function isEmptyLog(log: LogListing): boolean {
  return log.commits.length + log.checkpoints.length + log.outOfRange.length === 0;
}

export function newestVersion(log: LogListing): number {
  return Math.max(log.commits.at(-1)?.version ?? -1, log.checkpoints.at(-1)?.version ?? -1);
}
