/** Says what became of one table's log: which changes are differences, and what the others were. */
import { type Difference, differencesOf } from "../../core/commit-content.js";
import { describeRanges, inRanges, type Range, rangesOf, withoutRanges } from "../../core/ranges.js";
import { type LogListing, listLog } from "../../delta/log-listing.js";
import type { Database } from "../../duckdb/database.js";
import { storedContents } from "../../registry/stored-commits.js";
import { continues } from "../crawl/continuity.js";
import { isReadFailure } from "../crawl/read-failure.js";
import { reread } from "../crawl/reread.js";
import type { Suspect } from "./find-suspects.js";
import type { Lake, ReadTable } from "./read-lake.js";
import type { Report } from "./report.js";
import type { VerifyStatus } from "./types.js";

const BATCH = 250;
const FIELDS_SHOWN = 3;
/** Releases differ in what they redact, and none redacts these. */
const NEVER_REDACTED = /^commitInfo\.(?:userName|userId|timestamp|operation)$|: (?:size|numRecords|dataChange)$/;

const versionsOf = (commits: readonly { version: number }[]): Range[] =>
  rangesOf(commits.map(({ version }) => version));

/** With no hash, the digest must do. */
const isOtherFile = (commit: Suspect): boolean =>
  commit.content_hash === null
    ? commit.digest !== commit.file_digest
    : commit.content_hash !== commit.file_content_hash && commit.sha256 !== commit.file_sha256;

export class LogCheck {
  private listing?: Promise<LogListing>;

  constructor(
    private readonly database: Database,
    private readonly lake: Lake,
    private readonly found: ReadTable,
    private readonly report: Report,
  ) {}

  /** Gives the versions that were compared with their files. */
  async run(suspects: readonly Suspect[]): Promise<readonly Range[]> {
    const { failure, stored, listed, checkpoints } = this.found;
    try {
      if (failure) throw failure;
      if (listed.length + checkpoints.length > 0) return await this.compare(suspects);
      this.note(
        "unchecked",
        stored,
        (versions) =>
          `The log is gone, so ${versions} could not be compared. The table was dropped or moved, or its disk is not mounted.`,
      );
    } catch (error) {
      if (!isReadFailure(error)) throw error;
      this.report.add("lake", "failed", `${error.message} ${error.hint}`, { table_id: this.found.table.id });
    }
    return [];
  }

  private async compare(suspects: readonly Suspect[]): Promise<readonly Range[]> {
    const { table, stored, read } = this.found;
    const others = suspects.filter(isOtherFile);
    // Where the newest commit in common is the same, so is the table.
    const { same, rest } =
      others.at(-1)?.version === read.at(-1)?.[1]
        ? await continues(this.database, table, await this.log(), this.lake)
        : { same: true };
    // Another history has taken over after the last commit that is still the same.
    const end = same === false ? (withoutRanges(read, versionsOf(others)).at(-1)?.[1] ?? -1) : Number.POSITIVE_INFINITY;
    const later: Range[] = same === false ? [[end + 1, Number.POSITIVE_INFINITY]] : [];
    if (same === false) {
      const what =
        end < 0
          ? "The table was re-created, or put back from a backup"
          : `The log was rolled back to v${end} and then written to`;
      this.note(
        "explained",
        withoutRanges(stored, [[0, end]]),
        (versions) => `${what}, so ${versions} could not be compared. The next crawl keeps both histories.`,
      );
    }
    this.noteCoverage(later);
    await this.judge(
      suspects.filter(({ version }) => version <= end),
      rest?.version,
    );
    return withoutRanges(read, later);
  }

  /** Leaves out the versions of `another` history. */
  private noteCoverage(another: readonly Range[]): void {
    const { table, stored, listed, checkpoints, problems } = this.found;
    const newest = Math.max(listed.at(-1)?.[1] ?? -1, checkpoints.at(-1) ?? -1);
    const oldest = listed[0]?.[0] ?? newest + 1;
    const gone = withoutRanges(stored, [...listed, ...another]);
    const within = (from: number, to: number): Range[] =>
      withoutRanges(gone, [
        [0, from - 1],
        [to + 1, Number.POSITIVE_INFINITY],
      ]);
    this.note("unchecked", within(0, oldest - 1), (versions) => `Expired from the log: ${versions}.`);
    this.note(
      "differs",
      within(oldest, newest),
      (versions) => `Deleted from the log, though older commits are still there: ${versions}.`,
    );
    this.note(
      "explained",
      within(newest + 1, Number.POSITIVE_INFINITY),
      (versions) => `The log was rolled back to v${newest}, so ${versions} could not be compared.`,
    );
    this.note(
      "explained",
      withoutRanges(listed, [...stored, ...table.cursor.commits, ...another]),
      (versions) => `Not crawled yet: ${versions}.`,
    );
    for (const { code, version, cause, fix } of problems) {
      if (version !== null && inRanges(another, version)) continue;
      const status = code === "bad-log-file" ? "differs" : code === "file-vanished" ? "unchecked" : "failed";
      this.report.add("lake", status, status === "failed" ? `${cause} ${fix}` : cause, { table_id: table.id, version });
    }
  }

  private async judge(suspects: readonly Suspect[], grown: number | undefined): Promise<void> {
    const sound: Suspect[] = [];
    for (let at = 0; at < suspects.length; at += BATCH) {
      this.lake.signal.throwIfAborted();
      const batch = suspects.slice(at, at + BATCH);
      const differences = await this.differences(batch.filter(({ rows_differ }) => rows_differ));
      for (const commit of batch) {
        const fault = faultOf(commit, differences.get(commit.version) ?? []);
        const advice = commit.version === grown ? " If it was read during a copy, the next crawl completes it." : "";
        if (fault === null) sound.push(commit);
        else this.report.add("lake", "differs", fault + advice, commit);
      }
    }
    const where = (test: (commit: Suspect) => boolean): Range[] => versionsOf(sound.filter(test));
    this.note(
      "explained",
      where(({ sha256, file_sha256 }) => sha256 !== null && sha256 !== file_sha256),
      (versions) => `Saved again with different formatting, but the same actions: ${versions}.`,
    );
    this.note(
      "explained",
      where(({ sha256 }) => sha256 === null),
      (versions) =>
        `Recorded with no hash, so only what is stored was compared: ${versions}. The next crawl takes the hashes.`,
    );
    this.note(
      "unchecked",
      where(({ lacks_stats }) => lacks_stats),
      (versions) => `The registry has no column statistics for ${versions}. \`crawl --full\` fills them in.`,
    );
  }

  /** Rows may differ in form alone, as those of an older release do, so the actions themselves decide. */
  private async differences(commits: readonly Suspect[]): Promise<Map<number, Difference[]>> {
    const all = new Map<number, Difference[]>();
    if (commits.length === 0) return all;
    const { redactor } = this.lake;
    const wanted = new Map(commits.map((commit) => [commit.version, commit]));
    const stored = await storedContents(this.database, this.found.table.id, [...wanted.keys()]);
    for (const { version, file } of (await this.log()).commits) {
      const [commit, first] = [wanted.get(version), stored.get(version)];
      if (!commit || !first) continue;
      const differences = differencesOf(first, (await reread(file, redactor)).content);
      const isOlderRedaction = !redactor.keepsValues && (commit.sha256 === null || commit.is_hashed_later);
      all.set(version, isOlderRedaction ? differences.filter(({ field }) => NEVER_REDACTED.test(field)) : differences);
    }
    return all;
  }

  private log(): Promise<LogListing> {
    return (this.listing ??= listLog(this.lake.storage, this.found.table.location));
  }

  private note(status: VerifyStatus, ranges: readonly Range[], words: (versions: string) => string): void {
    const [first] = ranges;
    if (first)
      this.report.add("lake", status, words(describeRanges(ranges)), {
        table_id: this.found.table.id,
        version: first[0],
      });
  }
}

/** Where the hash still matches, it is the registry that has changed. */
function faultOf(commit: Suspect, differences: readonly Difference[]): string | null {
  const fields = differences
    .slice(0, FIELDS_SHOWN)
    .map(
      ({ field, first, later }) =>
        ` ${field} is ${first ?? "absent"} in the registry and ${later ?? "absent"} in the file.`,
    )
    .join("");
  if (isOtherFile(commit))
    return `The file is not the one that was read.${fields || " It differs in what the registry does not keep."}`;
  if (fields !== "")
    return commit.sha256 === null
      ? `The registry and the file disagree, and no hash tells which has changed.${fields}`
      : `The registry was edited: the file still matches its hash.${fields}`;
  if (commit.stats_differ) return "The column statistics in the registry are not those of the file.";
  const isHashed = commit.sha256 !== null || commit.content_hash !== null || commit.is_untouched;
  const hashesDiffer =
    commit.content_hash !== commit.file_content_hash ||
    (commit.sha256 !== commit.file_sha256 && (commit.is_untouched || commit.sha256 === null));
  return commit.digest !== commit.file_digest || (isHashed && hashesDiffer)
    ? "The registry was edited: a hash that it holds is not the file's, though the file has not changed."
    : null;
}
