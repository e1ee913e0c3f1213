/** Pages of commits, of the lake or of one table. A page is chosen by its keys alone, since a lake has millions. */
import type { Answer } from "../../core/answers.js";
import { groupBy, unique } from "../../core/collections.js";
import { offsetWithin } from "../../core/paging.js";
import { describeRanges, gapsBetween, mergeRanges, type Range } from "../../core/ranges.js";
import { cached } from "../../graph/cache/cache.js";
import { timeArgument, versionArgument } from "../../graph/lookup/arguments.js";
import { findTable, tableCaveats } from "../../graph/lookup/find-table.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { BY_JOB, BY_USER } from "../history/chosen-commits.js";
import { lakeGaps, missingCommits } from "../history/query.js";
import {
  type Activity,
  type ActivityChoice,
  type CommitLine,
  LINE_KEYS,
  type NoticedChange,
  type SchemaHistoryRow,
  type TimelineChoice,
  type VersionTimeline,
} from "./types.js";

type Key = Pick<CommitLine, "table_id" | "version">;

const CHANGES = "_derived.schema_changes WHERE change <> 'create'";

const NEWEST = "SELECT table_id, latest_version AS version FROM _derived.tables";

/** It sorts as the lake's commits are listed: newest first, and those with no time last. */
const POSITION = "row(committed_at IS NULL, coalesce(-epoch_us(committed_at), 0), table_id, -version)";

const allOperations = cached(async (reader) => {
  const rows = await reader.all<{ operation: string }>(
    "SELECT DISTINCT operation FROM _derived.commits WHERE operation IS NOT NULL ORDER BY 1",
  );
  return rows.map((row) => row.operation);
});

export async function activity(reader: Reader, choice: ActivityChoice): Promise<Activity> {
  const { user = null, job = null, operation = null, limit, start } = choice;
  const since = choice.since === undefined ? null : timeArgument(choice.since);
  const commits = `_derived.commits ${choice.schema ? `SEMI JOIN (FROM ${CHANGES}) USING (table_id, version)` : ""}
    ${choice.per_table ? `SEMI JOIN (${NEWEST}) USING (table_id, version)` : ""}
    WHERE ($operation IS NULL OR upper(operation) IN (upper($operation), upper(trim($operation)))) AND ($since IS NULL OR epoch_ms(committed_at) >= $since)
      AND ${BY_USER} AND ${BY_JOB}`;
  const parameters = { operation, since, user, job };
  const [{ total, before, is_known } = { total: 0, before: 0, is_known: false }] = await reader.rows<{
    total: number;
    before: number;
    is_known: boolean;
  }>(
    `WITH first AS (SELECT ${POSITION} AS position FROM _derived.commits
       WHERE table_id = TRY_CAST($id AS BIGINT) AND version = TRY_CAST($version AS BIGINT))
     SELECT count(*) AS total, ${start === undefined ? 0 : `count(*) FILTER (${POSITION} < (FROM first))`} AS before,
       EXISTS (FROM first) AS is_known FROM ${commits}`,
    { ...parameters, id: start?.split(".")[0] ?? null, version: start?.split(".")[1] ?? null },
  );
  const offset = offsetWithin(total, { limit, offset: start === undefined ? choice.offset : before });
  // From the first row of the page before, to the first of the next.
  const back = Math.min(offset, limit);
  const around = await reader.rows<Key>(
    `SELECT table_id, version FROM ${commits} ORDER BY committed_at DESC, table_id, version DESC LIMIT $limit OFFSET $offset`,
    { ...parameters, limit: back + limit + 1, offset: offset - back },
  );
  const startOf = (key: Key | undefined): string | null => (key ? `${key.table_id}.${key.version}` : null);
  const unnamed = (name: string | null, noun: string): string[] =>
    name === null ? [] : [`Any commit with no recorded ${noun} may also be this ${noun}'s.`];
  return {
    rows: await linesOf(reader, around.slice(back, back + limit)),
    total,
    place: {
      offset,
      previous: offset > limit ? startOf(around[0]) : null,
      next: startOf(around[back + limit]),
      is_lost: start !== undefined && !is_known,
    },
    operations: await allOperations(reader),
    caveats: [...unnamed(user, "user"), ...unnamed(job, "job"), ...(await lakeGaps(reader, since))],
  };
}

export async function timeline(reader: Reader, choice: TimelineChoice): Promise<VersionTimeline> {
  const table = await findTable(reader, choice.table);
  const id = table.table_id;
  const { limit } = choice;
  const version = versionArgument(choice.version ?? "latest");
  const [{ total, newer } = { total: 0, newer: 0 }] = await reader.rows<{ total: number; newer: number }>(
    "SELECT count(*) AS total, count(*) FILTER (version > $version) AS newer FROM _derived.commits WHERE table_id = $id",
    { id, version: choice.start ?? (version === "latest" ? null : version) },
  );
  const place = Math.max(0, Math.min(newer, total - 1));
  const offset = choice.start === undefined ? (choice.offset ?? place - (place % limit)) : place;
  const before = Math.min(offset, limit);
  const around = await reader.rows<Key>(
    "SELECT table_id, version FROM _derived.commits WHERE table_id = $id ORDER BY version DESC LIMIT $limit OFFSET $offset",
    { id, limit: before + limit + 1, offset: offset - before },
  );
  const keys = around.slice(before, before + limit);
  // A gap is on the page of the commit that follows it, or else on the first.
  const gaps = (await missingCommits(reader, table)).filter(
    ([, to]) => keys.some((key) => key.version === to + 1) || (offset === 0 && to > (keys[0]?.version ?? -1)),
  );
  return {
    rows: await linesOf(reader, keys),
    total,
    offset,
    next_offset: offset + limit < total ? offset + limit : null,
    gaps,
    place: {
      offset,
      // Even the first page is named, since with no start it is the one that holds the chosen version.
      previous: offset > 0 ? String(around[0]?.version ?? table.latest_version) : null,
      next: around[before + limit]?.version.toString() ?? null,
      is_lost: false,
    },
    caveats: await tableCaveats(reader, table),
  };
}

async function linesOf(reader: Reader, keys: readonly Key[]): Promise<CommitLine[]> {
  if (keys.length === 0) return [];
  // Only lists that are written out let DuckDB skip the other rows. These are the registry's own numbers.
  const among = (name: keyof Key): string => `${name} IN (${unique(keys.map((key) => key[name])).join(", ")})`;
  const chosen = `${among("table_id")} AND ${among("version")}`;
  const [commits, changes] = await Promise.all([
    reader.rows<Omit<CommitLine, "schema_changes">>(
      `SELECT ${LINE_KEYS.join(", ")}, table_name
       FROM (FROM _derived.commits WHERE ${chosen}) JOIN _derived.tables USING (table_id)`,
    ),
    reader.all<Key & NoticedChange>(`SELECT * EXCLUDE (position) FROM ${CHANGES} AND ${chosen} ORDER BY position`),
  ]);
  const keyOf = ({ table_id, version }: Key): string => `${table_id}/${version}`;
  const byKey = groupBy(commits, keyOf);
  const changesOf = groupBy(changes, keyOf);
  return keys
    .flatMap((key) => byKey.get(keyOf(key)) ?? [])
    .map((commit) => ({ ...commit, schema_changes: changesOf.get(keyOf(commit)) ?? [] }));
}

/** Newest first. */
export async function schemaHistory(reader: Reader, name: string): Promise<Answer<SchemaHistoryRow>> {
  const table = await findTable(reader, name);
  const id = table.table_id;
  const rows = await reader.rows<SchemaHistoryRow>(
    `SELECT s.* EXCLUDE (table_id, position), c.committed_at, c.user_name, c.user_source
     FROM _derived.schema_changes s LEFT JOIN (FROM _derived.commits WHERE table_id = $id) c
       ON c.version = CASE WHEN s.earliest_possible_version IS NULL THEN s.version END
     WHERE s.table_id = $id ORDER BY s.version DESC, s.position`,
    { id },
  );
  const known = await reader.all<{ range: Range }>(
    "SELECT [from_version, to_version] AS range FROM _derived.states WHERE table_id = $id AND schema_id IS NOT NULL",
    { id },
  );
  const end = (table.latest_version ?? 0) + 1;
  const unknown = gapsBetween(mergeRanges([[-1, -1], ...known.map(({ range }) => range), [end, end]]));
  const caveat = `The schema of ${describeRanges(unknown)} is unknown, so changes may be missing.`;
  return { rows, caveats: unknown.length > 0 ? [caveat] : [] };
}
