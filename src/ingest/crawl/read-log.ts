import type { LimitFunction } from "p-limit";
import { childOf, hasScheme } from "../../core/location.js";
import { type Problem, warning } from "../../core/problem.js";
import {
  describeRanges,
  gapsBetween,
  inRanges,
  mergeRanges,
  type Range,
  rangesOf,
  replayableRanges,
  withoutRanges,
} from "../../core/ranges.js";
import { readCheckpoint } from "../../delta/checkpoint.js";
import {
  type Checkpoint,
  type CommitFile,
  commitName,
  coverageOf,
  type LogListing,
  newestVersion,
  oldestReplayable,
} from "../../delta/log-listing.js";
import { lineOf, NO_ROWS, RowBuffer, type Rows } from "../../duckdb/row-buffer.js";
import { type PlainRows, RawRows } from "../../registry/raw-rows.js";
import type { Storage } from "../../storage/storage.js";
import type { CallTally } from "./call-tally.js";
import { type BatchContext, type BatchResult, emptyResult, takeCommit } from "./commit-batch.js";
import type { CommitWorkers } from "./commit-workers.js";
import { type Cursor, type KnownTable, newestKnown } from "./known-tables.js";
import { isReadFailure, problemOf } from "./read-failure.js";

export interface LogReader extends BatchContext {
  readonly storage: Storage;
  readonly limit: LimitFunction;
  readonly workers: CommitWorkers;
  readonly tally: CallTally;
  readonly signal: AbortSignal;
  /** Rows and the cursor that covers them arrive together, so that a publish may come between any two calls. */
  keep(table: KnownTable, advance: Advance): void;
}

export interface Advance {
  readonly cursor: Cursor;
  /** `from` is the oldest version that the rows tell something about. */
  readonly stored?: { readonly rows: PlainRows; readonly from: number; readonly commits?: BatchResult };
  /** Statistics of commits that were kept earlier. */
  readonly stats?: Rows;
}

/** Commits of one table that are read, and kept, together. */
const BATCH = 250;
const BATCHES_AT_ONCE = 2;

/**
 * Stores what the log has and the registry lacks. A file that cannot be read is a problem, and the rest go in.
 * When the signal ends it early, it keeps the commits that it has read.
 */
export async function readLog(reader: LogReader, table: KnownTable, log: LogListing): Promise<Problem[]> {
  const before = table.cursor;
  const problems: Problem[] = [];
  const tags = new Map<number, string>();
  const unseen = log.commits.filter(({ version }) => !inRanges(before.commits, version));
  // Until the log has been read to its end, the next crawl must list all of it.
  const unfinished = (change: Partial<Cursor>): Cursor => {
    const cursor = { ...table.cursor, ...change, listFrom: 0, folderTag: null };
    const unread = newestVersion(log) > newestKnown(cursor) ? newestVersion(log) : null;
    return { ...cursor, anchor: anchorOf(log, cursor, tags), unread };
  };

  // Statistics can be stored only once the schema is known, so they wait where it may come from a checkpoint.
  const waiting = new RowBuffer(reader.folder);

  for (let at = 0; at < unseen.length; at += BATCH * BATCHES_AT_ONCE) {
    reader.signal.throwIfAborted();
    const batches = Array.from({ length: BATCHES_AT_ONCE }, (_, n) =>
      unseen.slice(at + n * BATCH, at + (n + 1) * BATCH),
    );
    const read = await Promise.all(
      batches.filter((batch) => batch.length > 0).map((batch) => readBatch(reader, table.id, log, batch)),
    );
    for (const { rows, result } of read) {
      problems.push(...result.problems);
      if (!result.newest) continue;
      tags.set(result.newest.version, result.newest.tag);
      const commits = mergeRanges([...table.cursor.commits, ...rangesOf(result.versions)]);
      const hasSchema = inRanges(replayableRanges(commits, table.cursor.checkpoints), result.newest.version);
      if (!hasSchema) waiting.absorb(rows.stats);
      reader.keep(table, {
        cursor: unfinished({ commits }),
        stored: {
          rows: hasSchema ? rows : { ...rows, stats: NO_ROWS },
          from: lowest(result.versions),
          commits: result,
        },
      });
    }
  }

  const { commits } = table.cursor;
  for (const checkpoint of log.checkpoints) {
    const { version } = checkpoint;
    if (inRanges(replayableRanges(commits, table.cursor.checkpoints), version)) continue;
    reader.signal.throwIfAborted();
    const rows = await checkpointRows(reader, table.id, log, checkpoint, problems);
    if (!rows) continue;
    const checkpoints = [...table.cursor.checkpoints, version].sort((a, b) => a - b);
    // It also tells the schema of the commits before it.
    const from = commits.find(([first, last]) => first <= version && version <= last)?.[0] ?? version;
    reader.keep(table, { cursor: unfinished({ checkpoints }), stored: { rows, from } });
  }
  reader.signal.throwIfAborted();

  const known = table.cursor;
  // Cleanup takes the oldest commits first, so a hole between two listed ones is damage, or a copy in progress.
  const gaps = gapsBetween(coverageOf(log).commits);
  const retry = [...problems.map((problem) => problem.version ?? 0), ...gaps.map(([from]) => from - 1)];
  const anchor = anchorOf(log, known, tags);
  const settled = anchor !== null && inRanges(replayableRanges(commits, known.checkpoints), newestKnown(known));
  const listFrom = settled && log.outOfRange.length === 0 ? lowest([newestKnown(known), ...retry]) : 0;
  const restorable = await restorableFrom(reader.storage, before, log);
  const all = [...oneForEachCause(problems), ...listingProblems(log, gaps, known)];
  reader.keep(table, {
    cursor: {
      ...known,
      anchor,
      listFrom,
      restorableFrom: restorable,
      unrestorable: unrestorable(before, log, newestKnown(known)),
      unread: null,
      folderTag: all.length === 0 ? (log.tag ?? null) : null,
    },
    stats: waiting,
  });
  return all;
}

/** For a log that shows its anchor: whether `readLog` would find nothing to keep or report. Most logs of most crawls. */
export function hasNothingNew(log: LogListing, cursor: Cursor): boolean {
  const [only, other] = log.commits;
  return (
    !other &&
    only?.version === cursor.listFrom &&
    only.version === newestKnown(cursor) &&
    only.file.name === cursor.anchor?.name &&
    newestVersion(log) === only.version &&
    // Only a log that was read to its end, and whose newest version could be replayed, is listed from there.
    (cursor.listFrom > 0 || cursor.commits[0]?.[0] === 0) &&
    cursor.unread === null &&
    cursor.unrestorable.length + log.outOfRange.length === 0 &&
    (log.oldest === undefined || log.oldest === cursor.restorableFrom)
  );
}

/** An outage fails every commit with the same words. The newest stands for all, and shows how far the log goes. */
function oneForEachCause(problems: readonly Problem[]): Problem[] {
  const ascending = problems.toSorted((a, b) => (a.version ?? 0) - (b.version ?? 0));
  return [...new Map(ascending.map((problem) => [problem.cause, problem])).values()];
}

async function readBatch(
  reader: LogReader,
  tableId: number,
  log: LogListing,
  batch: readonly CommitFile[],
): Promise<{ rows: PlainRows; result: BatchResult }> {
  const { crawledAt, signal } = reader;
  const job = { tableId, logFolder: log.folder, versions: batch.map(({ version }) => version), crawledAt };
  const done = hasScheme(log.folder) ? null : await reader.workers.offer(job);
  for (const count of done?.calls ?? []) reader.tally.add(count);
  if (done) return done;

  const [rows, result] = [new RawRows(reader.folder), emptyResult()];
  // No more are queued than the limit allows, so that tables take turns.
  let next = 0;
  const lane = async (): Promise<void> => {
    for (let commit = batch[next++]; commit && !signal.aborted; commit = batch[next++]) {
      await reader.limit(takeCommit, reader, tableId, commit, rows, result).catch((error: unknown) => {
        if (!signal.aborted) throw error;
      });
    }
  };
  await Promise.all(
    Array.from({ length: hasScheme(log.folder) ? Math.min(reader.limit.concurrency, batch.length) : 1 }, lane),
  );
  return { rows, result };
}

export async function checkpointRows(
  { storage, folder, redactor, crawledAt }: Pick<LogReader, "storage" | "folder" | "redactor" | "crawledAt">,
  tableId: number,
  log: LogListing,
  checkpoint: Checkpoint,
  problems: Problem[],
): Promise<RawRows | null> {
  const { version, files } = checkpoint;
  const rows = new RawRows(folder);
  const add = rows.actionsOf(tableId, version, true);
  try {
    rows.checkpoints.add(lineOf([tableId, version, files[0].stat().modifiedAt, crawledAt]));
    await readCheckpoint(storage, log.folder, checkpoint, (action) => add(redactor.action(action)));
    return rows;
  } catch (error) {
    rows.discard();
    if (!isReadFailure(error)) throw error;
    problems.push(problemOf(error, version, files[0].location));
    return null;
  }
}

/** Cleanup runs when a checkpoint is written, so on S3 only a new checkpoint is worth another request. */
async function restorableFrom(storage: Storage, cursor: Cursor, log: LogListing): Promise<number | null> {
  const hasNewCheckpoint = (log.checkpoints.at(-1)?.version ?? -1) > newestKnown(cursor);
  if (log.oldest === undefined && !hasNewCheckpoint) return cursor.restorableFrom;
  try {
    return await oldestReplayable(storage, log);
  } catch (error) {
    if (isReadFailure(error)) return null;
    throw error;
  }
}

/** What was not listed stays as it was known. The versions that cleanup has taken are `restorableFrom`'s concern. */
function unrestorable({ listFrom, unrestorable: before }: Cursor, log: LogListing, newest: number): Range[] {
  const { commits, checkpoints } = coverageOf(log);
  const first = log.fromStart ? 0 : listFrom;
  const starts = log.fromStart || inRanges(before, first) ? checkpoints : [first, ...checkpoints];
  const listed = withoutRanges([[first, newest]], replayableRanges(commits, starts));
  return mergeRanges([...withoutRanges(before, [[first, Number.POSITIVE_INFINITY]]), ...listed]).filter(
    ([from]) => from > 0,
  );
}

function lowest(versions: readonly number[]): number {
  return versions.reduce((a, b) => Math.min(a, b));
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

function listingProblems(log: LogListing, gaps: readonly Range[], known: Cursor): Problem[] {
  const error = (code: string, version: number | null, file: string, cause: string, fix: string): Problem => ({
    ...warning(code, version, cause, fix),
    severity: "error",
    file,
  });
  const missing = ([from, to]: Range, effect: (versions: string) => string): Problem => {
    const file = childOf(log.folder, commitName(from));
    const cause = `${file} ${effect(describeRanges([[from, to]]))}.`;
    return error("missing-commit", from, file, cause, "Restore it from a backup. Every crawl looks for it again.");
  };
  const unread = withoutRanges(gaps, known.commits);
  const problems = [
    ...unread.map((gap) => missing(gap, (versions) => `is missing, so the history has a gap at ${versions}`)),
    ...withoutRanges(gaps, unread).map((gap) =>
      missing(
        gap,
        (versions) =>
          `was deleted. The registry keeps ${versions}, but no engine can open the versions from there to the next checkpoint`,
      ),
    ),
  ];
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
