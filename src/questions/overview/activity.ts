/** A page of the lake's commits. */
import { offsetWithin } from "../../core/paging.js";
import { cached } from "../../graph/cache/cache.js";
import { timeArgument } from "../../graph/lookup/arguments.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { BY_JOB, BY_USER } from "../history/chosen-commits.js";
import { lakeGaps } from "../history/query.js";
import { CHANGES, type Key, linesOf } from "./commit-lines.js";
import type { Activity, ActivityChoice } from "./types.js";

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
