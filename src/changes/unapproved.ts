/** Breaking changes in the log that no approved request accounts for. */
import type { Unapproved, UnapprovedChange, UnapprovedOptions } from "../model/changes.js";
import { compareText, groupBy, unique } from "../model/collections.js";
import { DeltaLineageError } from "../model/errors.js";
import { isoTime } from "../model/time.js";
import { counted } from "../model/words.js";
import { timeArgument } from "../query/arguments.js";
import { findTable } from "../query/find-table.js";
import { unknownReaders } from "../query/graph/blind-spots.js";
import { lakeGaps } from "../query/history.js";
import { impactBefore, type StarTest } from "../query/impact.js";
import type { Reader } from "../registry/read.js";
import { type LoggedChange, loggedChanges } from "./logged.js";
import { APPROVED, matchOf } from "./matching.js";
import { loadRequests } from "./requests.js";

/** An added column, or another default or nullability, leaves every reader's SQL valid. */
function isBreaking({ kind, schema }: LoggedChange): boolean {
  return kind === "alter-column" ? schema?.change === "retype" : kind !== "add-column";
}

/** Newest first. */
export async function unapproved(reader: Reader, takesStar: StarTest, options: UnapprovedOptions): Promise<Unapproved> {
  const { offset = 0, limit = Number.MAX_SAFE_INTEGER } = options;
  if (![offset, limit].every((number) => Number.isSafeInteger(number) && number >= 0))
    throw new DeltaLineageError("usage", "That limit or offset is not possible.", "Give whole numbers.");
  const since = options.since === undefined ? null : timeArgument(options.since);
  const logged = await loggedChanges(
    reader,
    options.table === undefined ? null : [(await findTable(reader, options.table)).table_id],
  );
  const byTable = groupBy(logged, (change) => change.table_id);
  const approved = new Set(
    (await loadRequests(reader, APPROVED)).map((request) => matchOf(request, byTable.get(request.table_id) ?? [])),
  );
  const timeOf = (change: LoggedChange): number => change.committed_at ?? change.seen_at;
  const found = logged
    .filter((change) => isBreaking(change) && !approved.has(change) && (since === null || timeOf(change) >= since))
    .sort((a, b) => timeOf(b) - timeOf(a) || compareText(a.table_name, b.table_name));

  const rows: UnapprovedChange[] = [];
  for (const change of found.slice(offset, offset + limit)) rows.push(await rowOf(reader, takesStar, change));
  const undated = rows.filter((row) => row.committed_at === null).length;
  const caveats = [
    ...(undated > 0
      ? [
          `No known commit made ${counted(undated, "change")}, so who did and when is unknown. They are listed by when they were noticed.`,
        ]
      : []),
    ...(await lakeGaps(reader, since)),
    ...(rows.length > 0 ? await unknownReaders(reader) : []),
  ];
  return { rows, total: found.length, caveats };
}

async function rowOf(reader: Reader, takesStar: StarTest, change: LoggedChange): Promise<UnapprovedChange> {
  const { table_id, table_name, version, earliest, committed_at, user_name, job_id, kind, column, detail } = change;
  const { level, rows } = await impactBefore(
    reader,
    takesStar,
    { table_id, table_name, version: earliest, time: committed_at ?? change.seen_at, column },
    kind,
  );
  return {
    table_id,
    table_name,
    version,
    committed_at: committed_at === null ? null : isoTime(committed_at),
    user_name,
    job_id,
    change: kind,
    column_name: column,
    detail: earliest === version ? detail : `${detail}, in v${earliest} or later`,
    level,
    affected: rows.length,
    owners: unique(rows.flatMap(({ owner }) => owner ?? [])),
  };
}
