import { type Answer, COMMIT_KEYS, type FileActionRow, type HistoryFilter, type HistoryRow } from "../model/answers.js";
import { groupBy } from "../model/collections.js";
import { DeltaLineageError } from "../model/errors.js";
import { describeRanges, gapsBetween, mergeRanges } from "../model/ranges.js";
import { counted, grouped } from "../model/words.js";
import type { Reader } from "../registry/read.js";
import { timeArgument } from "./arguments.js";
import { type FoundTable, findTable, tableCaveats } from "./find-table.js";
import { coverageOf } from "./versions.js";

const IN_PERIOD = `($id IS NULL OR table_id = $id)
  AND ($operation IS NULL OR upper(operation) = upper($operation))
  AND ($since IS NULL OR epoch_ms(committed_at) >= $since) AND ($until IS NULL OR epoch_ms(committed_at) <= $until)`;
const BY_USER =
  "($user IS NULL OR lower($user) IN (lower(user_name), lower(split_part(user_name, '@', 1)), lower(user_id)))";

/** Commits, newest first. */
export async function history(reader: Reader, filter: HistoryFilter): Promise<Answer<HistoryRow>> {
  const { limit = null } = filter;
  if (limit !== null && !(Number.isSafeInteger(limit) && limit >= 0)) {
    throw new DeltaLineageError("usage", `A limit of ${limit} is not possible.`, "Give a whole number.");
  }
  const since = filter.since === undefined ? null : timeArgument(filter.since);
  const until = filter.until === undefined ? null : timeArgument(filter.until, "end");
  const table = filter.table === undefined ? null : await findTable(reader, filter.table);
  const chosen = {
    id: table?.table_id ?? null,
    operation: filter.operation ?? null,
    user: filter.user ?? null,
    since,
    until,
  };

  // Within a table the version is the order, since writers' clocks differ.
  const order = table ? "version DESC" : "committed_at DESC, table_name, version DESC";
  const rows = await reader.rows<HistoryRow>(
    `SELECT ${COMMIT_KEYS.join(", ")} FROM commits WHERE ${IN_PERIOD} AND ${BY_USER} ORDER BY ${order} LIMIT $limit`,
    { ...chosen, limit },
  );
  if (filter.files) await attachFiles(reader, rows);

  const [counts] = await reader.rows<{ matching: number; anonymous: number }>(
    `SELECT count(*) FILTER (${BY_USER}) AS matching, count(*) FILTER (user_name IS NULL) AS anonymous
     FROM _derived.attributed_commits WHERE ${IN_PERIOD}`,
    chosen,
  );
  const caveats = table ? [...tableCaveats(table), ...(await tableGaps(reader, table))] : await lakeGaps(reader);
  if (chosen.user !== null && counts?.anonymous) {
    caveats.push(`${counted(counts.anonymous, "commit")} with no recorded user may also be this user's.`);
  }
  if (counts && counts.matching > rows.length) {
    caveats.push(
      `These are the newest ${grouped(rows.length)} of ${counted(counts.matching, "commit")}; raise the limit for more.`,
    );
  }
  return { rows, caveats };
}

async function attachFiles(reader: Reader, commits: HistoryRow[]): Promise<void> {
  const files = await reader.all<FileActionRow & { key: string }>(
    `SELECT table_id || '/' || version AS key, action, path, size_bytes, num_records, data_change
     FROM _raw.file_actions
     SEMI JOIN (SELECT unnest($ids::JSON::BIGINT[]) AS table_id, unnest($versions::JSON::BIGINT[]) AS version) USING (table_id, version)
     WHERE NOT from_checkpoint ORDER BY action, path`,
    { ids: commits.map((commit) => commit.table_id), versions: commits.map((commit) => commit.version) },
  );
  const byCommit = groupBy(files, (file) => file.key);
  for (const commit of commits) {
    commit.files = (byCommit.get(`${commit.table_id}/${commit.version}`) ?? []).map(({ key: _, ...file }) => file);
  }
}

async function tableGaps(reader: Reader, table: FoundTable): Promise<string[]> {
  const { commits, unread } = await coverageOf(reader, table.table_id);
  const end = Math.max(table.latest_version ?? -1, ...unread) + 1;
  const gaps = gapsBetween(mergeRanges([[-1, -1], ...commits, [end, end]]));
  return gaps.length > 0 ? [`The registry has no commit for ${describeRanges(gaps)}.`] : [];
}

async function lakeGaps(reader: Reader): Promise<string[]> {
  const [row] = await reader.rows<{ tables: number }>(
    "SELECT count(DISTINCT location) AS tables FROM problems WHERE severity = 'error' OR code = 'history-gap'",
  );
  return row?.tables
    ? [`Commits of ${counted(row.tables, "table")} are missing; \`delta-lineage problems\` lists them.`]
    : [];
}
