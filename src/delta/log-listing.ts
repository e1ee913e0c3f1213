import { groupBy } from "../core/collections.js";
import { childOf } from "../core/location.js";
import { type Range, rangesOf } from "../core/ranges.js";
import type { Listing, ListOptions, Storage, StoredFile } from "../storage/storage.js";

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
  readonly tag?: string;
  /** Whether the oldest files are listed too. */
  readonly fromStart: boolean;
  /** The oldest version that the log can give, or null for none. Undefined where the listing does not show its start. */
  readonly oldest?: number | null;
  readonly commits: readonly CommitFile[];
  readonly checkpoints: readonly Checkpoint[];
  /** Named like commits, with a version past 2^53. */
  readonly outOfRange: readonly StoredFile[];
}

// Anchored, so that temporary files, checksums and compacted files are not taken for commits.
const COMMIT = /^\d{20}\.json$/;
const CHECKPOINT = /^\d{20}\.checkpoint\.(?:parquet|[\w-]+\.(?:json|parquet)|(\d{10})\.(\d{10})\.parquet)$/;

const FIRST_COMMIT = commitName(0);

export function commitName(version: number): string {
  return `${padded(version)}.json`;
}

function padded(version: number): string {
  return String(version).padStart(20, "0");
}

/**
 * Lists the log of the table at `location`. Versions below `from` may be left out. With the `tag` of a listing that ended
 * at `from`, all but that commit may be.
 */
export function listLog(storage: Storage, location: string, from = 0, tag: string | null = null): Promise<LogListing> {
  const unchanged = tag === null ? undefined : { tag, name: commitName(from), next: commitName(from + 1) };
  const startAfter = padded(from);
  const only = (name: string): boolean =>
    name > startAfter || name === FIRST_COMMIT || name.startsWith(".checkpoint.", 20);
  return listFolder(
    storage,
    childOf(location, LOG_FOLDER),
    from > 0 ? { startAfter, only, mayBeHuge: from > 10_000, unchanged } : {},
  );
}

/** The oldest version that the log can give. Where `log` lacks its start, this lists no more than it takes to find that. */
export async function oldestReplayable(storage: Storage, log: LogListing): Promise<number | null> {
  const enough = ({ files }: Listing): boolean =>
    files.some(({ name }) => name === FIRST_COMMIT || CHECKPOINT.test(name));
  return log.oldest === undefined ? ((await listFolder(storage, log.folder, { enough })).oldest ?? null) : log.oldest;
}

function oldestAmong(names: readonly string[]): number | null {
  if (names.includes(FIRST_COMMIT)) return 0;
  const parts = names.filter((name) => CHECKPOINT.test(name)).sort();
  return assemble(parts.map((name) => ({ version: Number(name.slice(0, 20)), file: { name } })))[0]?.version ?? null;
}

async function listFolder(storage: Storage, folder: string, options: ListOptions): Promise<LogListing> {
  const { files, isSifted, tag } = await storage.list(folder, options);
  const commits: CommitFile[] = [];
  const parts: CommitFile[] = [];
  const outOfRange: StoredFile[] = [];
  for (const file of files) {
    if (isSifted && file.name <= (options.startAfter ?? "")) continue;
    const kind = COMMIT.test(file.name) ? commits : CHECKPOINT.test(file.name) ? parts : null;
    if (kind === null) continue;
    const version = Number(file.name.slice(0, 20));
    if (Number.isSafeInteger(version)) kind.push({ version, file });
    else outOfRange.push(file);
  }
  const byName = (a: CommitFile, b: CommitFile): number => (a.file.name < b.file.name ? -1 : 1);
  return {
    folder,
    tag,
    fromStart: options.startAfter === undefined,
    oldest: isSifted || options.startAfter === undefined ? oldestAmong(files.map(({ name }) => name)) : undefined,
    commits: commits.sort(byName),
    checkpoints: assemble(parts.sort(byName)),
    outOfRange,
  };
}

function assemble<File extends { readonly name: string }>(
  parts: readonly { version: number; file: File }[],
): { version: number; files: [File, ...File[]] }[] {
  if (parts.length === 0) return [];
  const countOf = (part: { file: File }): string | undefined => CHECKPOINT.exec(part.file.name)?.[2];
  const groups = groupBy(parts, (part) => `${part.version}/${countOf(part) ?? part.file.name}`);
  return [...groups.values()].flatMap(([first, ...rest]) =>
    first && rest.length + 1 === Number(countOf(first) ?? 1)
      ? [{ version: first.version, files: [first.file, ...rest.map((part) => part.file)] }]
      : [],
  );
}

export function coverageOf(log: LogListing): { commits: Range[]; checkpoints: number[] } {
  const versionsOf = (files: readonly { version: number }[]): number[] => files.map(({ version }) => version);
  return { commits: rangesOf(versionsOf(log.commits)), checkpoints: versionsOf(log.checkpoints) };
}

export function isEmptyLog(log: LogListing): boolean {
  return log.commits.length + log.checkpoints.length + log.outOfRange.length === 0;
}

export function newestVersion(log: LogListing): number {
  return Math.max(log.commits.at(-1)?.version ?? -1, log.checkpoints.at(-1)?.version ?? -1);
}
