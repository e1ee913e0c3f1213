import type { LimitFunction } from "p-limit";
import { readCheckpoint } from "../delta/checkpoint.js";
import { readCommit } from "../delta/commit.js";
import {
  type Checkpoint,
  type CommitFile,
  commitName,
  type LogListing,
  newestVersion,
  oldestReplayable,
} from "../delta/log-listing.js";
import { type DeltaLineageError, hasCode } from "../model/errors.js";
import { childOf, isS3 } from "../model/location.js";
import { type Problem, warning } from "../model/problem.js";
import {
  describeRanges,
  gapsBetween,
  inRanges,
  mergeRanges,
  type Range,
  rangesOf,
  replayableRanges,
} from "../model/ranges.js";
import type { PendingFile, RawWriter } from "../registry/raw-writer.js";
import type { Storage } from "../storage/storage.js";
import { type Cursor, type KnownTable, newestKnown } from "./known-tables.js";
import type { Redactor } from "./redaction.js";

export interface LogReader {
  readonly storage: Storage;
  readonly raw: RawWriter;
  readonly redactor: Redactor;
  readonly limit: LimitFunction;
  onCommit(): void;
}

export interface LogReading {
  readonly cursor: Cursor;
  /** The oldest version of which something new was stored. */
  readonly changedFrom: number | null;
  readonly problems: readonly Problem[];
}

/** Stores what the log has and the registry lacks. A file that cannot be read is a problem, and the rest go in. */
export async function readLog(reader: LogReader, table: KnownTable, log: LogListing): Promise<LogReading> {
  const problems: Problem[] = [];
  const store = async (
    pending: PendingFile,
    version: number,
    file: string,
    read: () => Promise<void>,
  ): Promise<boolean> => {
    try {
      await read();
      return true;
    } catch (error) {
      if (!isReadFailure(error)) throw error;
      await pending.discard();
      problems.push(problemOf(error, version, file));
      return false;
    }
  };
  const tags = new Map<number, string>();
  const storeCommit = ({ version, file }: CommitFile): Promise<boolean> => {
    const pending = reader.raw.begin(table.id, version, "commits");
    return store(pending, version, file.location, async () => {
      const { stat, commitInfo, digest } = await readCommit(file, (action) =>
        pending.add(reader.redactor.action(action)),
      );
      pending.keep({
        modified_at: stat.modifiedAt,
        digest,
        commit_info: commitInfo && reader.redactor.commitInfo(commitInfo),
      });
      tags.set(version, stat.tag);
      reader.onCommit();
    });
  };
  const storeCheckpoint = (checkpoint: Checkpoint): Promise<boolean> => {
    const pending = reader.raw.begin(table.id, checkpoint.version, "checkpoints");
    return store(pending, checkpoint.version, checkpoint.files[0].location, async () => {
      const { modifiedAt } = checkpoint.files[0].stat();
      await readCheckpoint(reader.storage, log.folder, checkpoint, (action) =>
        pending.add(reader.redactor.action(action)),
      );
      pending.keep({ modified_at: modifiedAt });
    });
  };

  const unseen = log.commits.filter(({ version }) => !inRanges(table.cursor.commits, version));
  await eachInTurn(unseen, reader.limit, storeCommit);
  const stored = [...tags.keys()];
  const commits = mergeRanges([...table.cursor.commits, ...rangesOf(stored)]);

  const checkpoints = [...table.cursor.checkpoints];
  for (const checkpoint of log.checkpoints) {
    const { version } = checkpoint;
    if (inRanges(replayableRanges(commits, checkpoints), version) || !(await storeCheckpoint(checkpoint))) continue;
    checkpoints.push(version);
    // It also tells the schema of the commits before it.
    stored.push(commits.find(([from, to]) => from <= version && version <= to)?.[0] ?? version);
  }
  checkpoints.sort((a, b) => a - b);

  const gaps = missingCommits(log, commits);
  const retry = [...problems.map((problem) => problem.version ?? 0), ...gaps.map(([from]) => from - 1)];
  const known = { commits, checkpoints, anchor: null, listFrom: 0, restorableFrom: null };
  const anchor = anchorOf(log, known, tags);
  const settled = anchor !== null && inRanges(replayableRanges(commits, checkpoints), newestKnown(known));
  const listFrom = settled && log.outOfRange.length === 0 ? lowest([newestKnown(known), ...retry]) : 0;
  return {
    cursor: {
      commits,
      checkpoints,
      anchor,
      listFrom,
      restorableFrom: await restorableFrom(reader.storage, table.cursor, log),
    },
    changedFrom: stored.length > 0 ? lowest(stored) : null,
    problems: [...problems, ...listingProblems(log, gaps, known)],
  };
}

/** Cleanup runs when a checkpoint is written, so on S3 only a new checkpoint is worth another request. */
async function restorableFrom(storage: Storage, cursor: Cursor, log: LogListing): Promise<number | null> {
  const hasNewCheckpoint = (log.checkpoints.at(-1)?.version ?? -1) > newestKnown(cursor);
  if (isS3(log.folder) && !log.fromStart && !hasNewCheckpoint) return cursor.restorableFrom;
  try {
    return await oldestReplayable(storage, log);
  } catch (error) {
    if (isReadFailure(error)) return null;
    throw error;
  }
}

/** Queues no more than the limit allows, so that a log of a million commits does not make a million promises. */
async function eachInTurn<Item>(
  items: readonly Item[],
  limit: LimitFunction,
  work: (item: Item) => Promise<unknown>,
): Promise<void> {
  let next = 0;
  const lane = async (): Promise<void> => {
    for (let item = items[next++]; item !== undefined; item = items[next++]) await limit(work, item);
  };
  await Promise.all(Array.from({ length: Math.min(limit.concurrency, items.length) }, lane));
}

function lowest(versions: readonly number[]): number {
  return versions.reduce((a, b) => Math.min(a, b));
}

export function isReadFailure(error: unknown): error is DeltaLineageError {
  return hasCode(error, "bad-log-file", "not-found", "access-denied", "storage-failed", "bad-credentials");
}

export function problemOf(error: DeltaLineageError, version: number | null, file: string | null): Problem {
  if (error.code === "not-found") {
    const cause = `${file} was deleted between the listing and the read, as log cleanup does.`;
    return { ...warning("file-vanished", version, cause, "Crawl more often than logs are cleaned up."), file };
  }
  return { code: error.code, severity: "error", version, file, cause: error.message, fix: error.hint };
}

function anchorOf(log: LogListing, known: Cursor, tags: ReadonlyMap<number, string>): Cursor["anchor"] {
  const newest = newestKnown(known);
  const tag = tags.get(newest);
  if (tag !== undefined) return { name: commitName(newest), tag };
  const file =
    log.commits.find(({ version }) => version === newest && inRanges(known.commits, version))?.file ??
    log.checkpoints.find(({ version }) => version === newest)?.files[0];
  try {
    return file ? { name: file.name, tag: file.stat().tag } : null;
  } catch (error) {
    if (isReadFailure(error)) return null;
    throw error;
  }
}

/** Cleanup takes the oldest commits first, so a hole between two listed ones is damage, or a copy in progress. */
function missingCommits(log: LogListing, known: readonly Range[]): Range[] {
  const listed = rangesOf(log.commits.map(({ version }) => version));
  const [first, last] = [listed[0]?.[0] ?? 0, listed.at(-1)?.[1] ?? 0];
  return gapsBetween(mergeRanges([...listed, ...known])).filter(([from, to]) => from > first && to < last);
}

function listingProblems(log: LogListing, gaps: readonly Range[], known: Cursor): Problem[] {
  const error = (code: string, version: number | null, file: string, cause: string, fix: string): Problem => ({
    ...warning(code, version, cause, fix),
    severity: "error",
    file,
  });
  const problems = gaps.map(([from, to]) => {
    const file = childOf(log.folder, commitName(from));
    const cause = `${file} is missing, so the history has a gap at ${describeRanges([[from, to]])}.`;
    return error("missing-commit", from, file, cause, "Restore it from a backup. Every crawl looks for it again.");
  });
  for (const { location } of log.outOfRange) {
    const cause = `${location} has a version above the limit of 2^53.`;
    problems.push(error("bad-log-file", null, location, cause, "No writer gets there: move the file out of the log."));
  }
  const [listed, seen] = [newestVersion(log), newestKnown(known)];
  if (listed < seen) {
    const cause = `The log now ends at v${listed}, but an earlier crawl read up to v${seen}.`;
    problems.push(
      warning("log-rolled-back", listed + 1, cause, "The registry keeps those commits. Check who deleted them."),
    );
  }
  return problems;
}
