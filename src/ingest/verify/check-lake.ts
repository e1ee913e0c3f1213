/** Compares the registry with what was read from the lake, and says what that could not cover. */
import pLimit from "p-limit";
import { allEnded } from "../../core/collections.js";
import { describeRanges, type Range, rangesOf, withoutRanges } from "../../core/ranges.js";
import { counted } from "../../core/words.js";
import type { Database } from "../../duckdb/database.js";
import { fatesOf } from "../../registry/fates.js";
import type { KnownTable } from "../crawl/known-tables.js";
import { LogCheck } from "./check-log.js";
import { findSuspects } from "./find-suspects.js";
import { type Lake, type LakeReading, type ReadTable, TABLES_AT_ONCE } from "./read-lake.js";
import type { Report } from "./report.js";
import type { VerifyStatus } from "./types.js";

/** Each has rows with `table_id` and `version`. */
const LIMITS: readonly [VerifyStatus, sql: string, (versions: string) => string][] = [
  [
    "explained",
    "_raw.commits WHERE hashed_at IS NOT NULL",
    (versions) =>
      `The hashes of ${versions} were taken by a later crawl, after it had checked the files against what is stored.`,
  ],
  [
    "explained",
    "_raw.rewrites WHERE event = 'completed'",
    (versions) => `First read in part, as during a copy, and completed by a later crawl: ${versions}.`,
  ],
  [
    "unchecked",
    "_raw.commits c SEMI JOIN _raw.prunings p ON p.table_id = c.table_id AND version <= horizon",
    (versions) => `The file actions of ${versions} were pruned, so what is kept of them was not compared.`,
  ],
  ["unchecked", "_derived.saved_commits", (versions) => `Known only from imported history: ${versions}.`],
];

/** Gives, by table, the stored versions that were not compared with a file. */
export async function checkLake(
  database: Database,
  lake: Lake,
  tables: readonly KnownTable[],
  stored: ReadonlyMap<number, readonly Range[]>,
  reading: LakeReading,
  report: Report,
): Promise<Map<number, readonly Range[]>> {
  const note = (
    status: VerifyStatus,
    table_id: number,
    ranges: readonly Range[],
    words: (versions: string) => string,
  ): void => {
    if (ranges[0]) report.add("lake", status, words(describeRanges(ranges)), { table_id, version: ranges[0][0] });
  };
  const suspects = await findSuspects(database, reading.rows);
  const left = new Map(stored);
  let commits = 0;
  const checkLog = async (found: ReadTable): Promise<void> => {
    const { id } = found.table;
    const compared = await new LogCheck(database, lake, found, report).run(suspects.commits.get(id) ?? []);
    commits += compared.reduce((sum, [from, to]) => sum + to - from + 1, 0);
    left.set(id, withoutRanges(found.stored, compared));
  };
  const limit = pLimit(TABLES_AT_ONCE);
  await allEnded(reading.tables.map((found) => limit(checkLog, found)));
  const gone = tables.flatMap(({ id, status }) => (status === "active" ? [] : [id]));
  for (const { table_id, what_happened } of (await fatesOf(database, gone)).values())
    note(
      "unchecked",
      table_id,
      stored.get(table_id) ?? [],
      (versions) => `${what_happened} What the registry keeps from before, ${versions}, was not compared.`,
    );
  const chosen = new Set(tables.map(({ id }) => id));
  for (const checkpoint of suspects.checkpoints.filter(({ table_id }) => chosen.has(table_id))) {
    const what = `What is stored of the checkpoint at v${checkpoint.version}`;
    if (checkpoint.is_read) report.add("lake", "differs", `${what} is not what its file holds.`, checkpoint);
    else
      report.add(
        "lake",
        "unchecked",
        `${what} was not compared: its file is gone, unreadable or newer, or an older release read it.`,
        checkpoint,
      );
  }
  // A commit that is listed as a difference must not be explained away below it.
  const differing = report.differingVersions("lake");
  const versionsIn = async (rows: string): Promise<[number, Range[]][]> => {
    const sql = `SELECT table_id, list(DISTINCT version) AS versions FROM ${rows} GROUP BY 1`;
    return (await database.all<{ table_id: number; versions: number[] }>(sql))
      .filter(({ table_id }) => chosen.has(table_id))
      .map(({ table_id, versions }) => [table_id, withoutRanges(rangesOf(versions), differing.get(table_id) ?? [])]);
  };
  for (const [status, rows, words] of LIMITS)
    for (const [id, ranges] of await versionsIn(rows)) note(status, id, ranges, words);
  for (const [id, ranges] of await versionsIn("_raw.rewrites WHERE event = 'edited'")) {
    const restored = withoutRanges(ranges, left.get(id) ?? []);
    const words = (since: string) => (versions: string) =>
      `A crawl found ${versions} rewritten, ${since}. The view rewritten_commits has what it saw.`;
    note("explained", id, restored, words("and the first text is back"));
    note("unchecked", id, withoutRanges(ranges, restored), words("and that can no longer be compared"));
  }
  if (commits > 0) report.pass("lake", `Compared ${counted(commits, "commit")} with the files in the lake.`);
  else report.add("lake", "unchecked", "No commit was compared with a file in the lake.");
  return left;
}
