/** A page of commits. Joining a whole lake's commits to their stamps is costly, so the page is found first. */
import { COMMIT_KEYS } from "../../core/answers.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { WANTED } from "../../registry/wanted.js";
import type { HistoryRow } from "./types.js";

/** Null chooses all. */
export type CommitChoice = Readonly<
  Record<"id" | "since" | "until", number | null> & Record<"operation" | "user" | "job", string | null>
>;

/** Narrows a choice to several tables, or with null to none in particular, and leaves out the commits `ID/VERSION` in `except`. */
export interface Cover {
  readonly ids: readonly number[] | null;
  readonly except: readonly string[];
}

interface Counts {
  readonly matching: number;
  /** Those that might match too, if their user or their job were known. */
  readonly anonymous: number;
  readonly jobless: number;
}

const IN_PERIOD = `($id IS NULL OR table_id = $id)
  AND ($operation IS NULL OR upper(operation) = upper($operation))
  AND ($since IS NULL OR epoch_ms(committed_at) >= $since) AND ($until IS NULL OR epoch_ms(committed_at) <= $until)`;
// Spaces around a name cannot be seen, whether they were typed or are in the log.
const plain = (name: string): string => `lower(trim(${name}))`;
const isAmong = (wanted: string, ...names: string[]): string =>
  `(${wanted} IS NULL OR ${plain(wanted)} IN (${names.map(plain).join(", ")}))`;

export const BY_USER = isAmong("$user", "user_name", "split_part(user_name, '@', 1)", "user_id");
export const BY_JOB = isAmong("$job", "job_id", "job_name");
const COVERED = `($ids IS NULL OR table_id ${WANTED}) AND table_id || '/' || version NOT IN (SELECT unnest($except::JSON::VARCHAR[]))`;

// The commits view would also read every commit's JSON.
const NAMED = `
  SELECT c.*, table_name, CASE WHEN is_saved THEN 'saved-history' ELSE 'log' END AS origin
  FROM _derived.stamped_commits c JOIN _derived.tables USING (table_id)`;

const SQL_TEXT = "_derived.text_of(sql_text, sql_template, sql_values) AS sql_text";
const NOTE = "_derived.text_of(note, note_template, note_values) AS note";
const FILLED_KEYS = [
  ...COMMIT_KEYS.map((key) => (key === "sql_text" ? SQL_TEXT : key)),
  "NULL AS predicate",
  NOTE,
].join(", ");

const LONGEST_PAGE = 2000;

export async function chosenCommits(
  reader: Reader,
  given: CommitChoice,
  limit: number | null,
  offset: number,
  cover?: Cover,
): Promise<{ rows: HistoryRow[]; counts: Counts }> {
  const choice = { ...given, ...cover };
  const candidates = cover ? `${IN_PERIOD} AND ${COVERED}` : IN_PERIOD;
  const matching = `${candidates} AND ${BY_USER} AND ${BY_JOB}`;
  const [counts = { matching: 0, anonymous: 0, jobless: 0 }] = await reader.rows<Counts>(
    `SELECT count(*) FILTER (${BY_USER} AND ${BY_JOB}) AS matching,
       count(*) FILTER ($user IS NOT NULL AND user_name IS NULL AND ${BY_JOB}) AS anonymous,
       count(*) FILTER ($job IS NOT NULL AND job_id IS NULL AND job_name IS NULL AND ${BY_USER}) AS jobless
     FROM _derived.commits WHERE ${candidates}`,
    choice,
  );
  if (offset >= counts.matching || limit === 0) return { rows: [], counts };

  // Within a table the version is the order, since writers' clocks differ.
  const order = choice.id === null ? "committed_at DESC, table_name, table_id, version DESC" : "version DESC";
  // A long statement is stored as a template, which is filled in only for the rows of the page.
  const select = (where: string, page = ""): string =>
    `SELECT ${FILLED_KEYS} FROM (FROM (${NAMED}) WHERE ${where} ORDER BY ${order} ${page}) ORDER BY ${order}`;
  const paged = { ...choice, limit, offset };
  if (choice.id !== null || limit === null || limit > LONGEST_PAGE)
    return { rows: await reader.rows(select(matching, "LIMIT $limit OFFSET $offset"), paged), counts };

  const keys = await reader.rows<{ table_id: number; version: number }>(
    `SELECT table_id, version
     FROM (SELECT table_id, version, committed_at FROM _derived.commits WHERE ${matching}) JOIN _derived.tables USING (table_id)
     WHERE committed_at >= (SELECT min(committed_at) FROM (
       SELECT committed_at FROM _derived.commits WHERE ${matching} ORDER BY 1 DESC LIMIT $limit + $offset))
     ORDER BY ${order} LIMIT $limit OFFSET $offset`,
    paged,
  );
  // Only a list of constants reaches the scans on both sides of the join.
  const among = (key: "table_id" | "version"): string =>
    `${key} IN (${[...new Set(keys.map((row) => BigInt(row[key])))].join(", ")})`;
  const rows = await reader.rows<HistoryRow>(
    select(`${among("table_id")} AND ${among("version")}
      AND table_id || '/' || version IN (SELECT unnest($keys::JSON::VARCHAR[]))`),
    { keys: keys.map(({ table_id, version }) => `${table_id}/${version}`) },
  );
  return { rows, counts };
}
