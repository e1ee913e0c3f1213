/** Breaking changes in the log that no approved request accounts for. */
import { compareText, groupBy, unique } from "../core/collections.js";
import { DeltaLineageError } from "../core/errors.js";
import { type PlacedPage, placeAmong, type Turning } from "../core/paging.js";
import { isoTime } from "../core/time.js";
import { counted } from "../core/words.js";
import { unknownReaders } from "../graph/blind-spots.js";
import { timeArgument } from "../graph/lookup/arguments.js";
import { findTable } from "../graph/lookup/find-table.js";
import { lakeGaps } from "../questions/history/query.js";
import { impactBefore } from "../questions/impact/query.js";
import { type SqlTests, sqlTests } from "../questions/impact/traced-sql.js";
import type { Reader } from "../registry/snapshots/read.js";
import { type LoggedChange, loggedChanges } from "./logged.js";
import { APPROVED, askedFor, matchOf } from "./matching.js";
import { loadRequests } from "./requests.js";
import type { Unapproved, UnapprovedChange, UnapprovedOptions } from "./types.js";

/** An added column, or another default or nullability, leaves every reader's SQL valid. */
function isBreaking({ kind, schema }: LoggedChange): boolean {
  return kind === "alter-column" ? schema?.change === "retype" : kind !== "add-column";
}

const timeOf = (change: LoggedChange): number => change.committed_at ?? change.seen_at;

/**
 * A change also counts from when a crawl first saw it, or a monitor would miss what happened while crawls were failing.
 * The history that came with a first crawl is not news.
 */
async function recencyTest(reader: Reader, since: number | null): Promise<(change: LoggedChange) => boolean> {
  if (since === null) return () => true;
  const tables = await reader.all<{ table_id: number; first_seen: number }>(
    "SELECT table_id, epoch_ms(first_seen_at) AS first_seen FROM _derived.tables ORDER BY first_seen",
  );
  const watched = new Set(tables.flatMap(({ table_id, first_seen }) => (first_seen < since ? table_id : [])));
  const start = tables[0]?.first_seen ?? since;
  return (change) =>
    timeOf(change) >= since ||
    ((change.noticed_at ?? 0) >= since && (watched.has(change.table_id) || timeOf(change) >= start));
}

/** Newest first. */
export async function unapproved(reader: Reader, options: UnapprovedOptions): Promise<Unapproved> {
  const { offset = 0, limit = Number.MAX_SAFE_INTEGER } = options;
  if (![offset, limit].every((number) => Number.isSafeInteger(number) && number >= 0))
    throw new DeltaLineageError("usage", "That limit or offset is not possible.", "Give whole numbers.");
  return rowsOf(reader, await findChanges(reader, options), offset, limit);
}

/** For the explorer, whose addresses name a page by its first row. */
export async function unapprovedPage(
  reader: Reader,
  options: Turning & Pick<UnapprovedOptions, "since">,
): Promise<PlacedPage<UnapprovedChange>> {
  const finding = await findChanges(reader, options);
  const keys = finding.found.map(({ table_id, version, kind, column }) => [table_id, version, kind, column].join("."));
  const place = placeAmong(keys, options);
  return { ...(await rowsOf(reader, finding, place.offset, options.limit)), place };
}

interface Finding {
  readonly found: readonly LoggedChange[];
  readonly since: number | null;
  /** The request that asks for a change, where it may have been approved too late. */
  readonly untimely: ReadonlyMap<LoggedChange, string>;
}

async function findChanges(reader: Reader, options: UnapprovedOptions): Promise<Finding> {
  const since = options.since === undefined ? null : timeArgument(options.since);
  const logged = await loggedChanges(
    reader,
    options.table === undefined ? null : [(await findTable(reader, options.table)).table_id],
  );
  const byTable = groupBy(logged, (change) => change.table_id);
  const [approved, untimely] = [new Set<LoggedChange>(), new Map<LoggedChange, string>()];
  for (const request of await loadRequests(reader, APPROVED)) {
    const own = byTable.get(request.table_id) ?? [];
    const match = matchOf(request, own);
    if (match) approved.add(match);
    else if (request.state === "approved")
      for (const change of askedFor(request, own)) untimely.set(change, request.id);
  }
  const isRecent = await recencyTest(reader, since);
  const found = logged
    .filter((change) => isBreaking(change) && !approved.has(change) && isRecent(change))
    .sort((a, b) => timeOf(b) - timeOf(a) || compareText(a.table_name, b.table_name));
  return { found, since, untimely };
}

async function rowsOf(
  reader: Reader,
  { found, since, untimely }: Finding,
  offset: number,
  limit: number,
): Promise<Unapproved> {
  const [shown, rows]: [LoggedChange[], UnapprovedChange[]] = [found.slice(offset, offset + limit), []];
  const tests = sqlTests(reader);
  for (const change of shown) rows.push(await rowOf(reader, tests, change));
  const undated = rows.filter((row) => row.committed_at === null).length;
  const late = shown.filter((change) => since !== null && timeOf(change) < since).length;
  const caveats = [
    ...(late > 0
      ? [
          `${counted(late, "change")} came before that time, but no crawl had seen ${late === 1 ? "it" : "them"} by then.`,
        ]
      : []),
    ...shown.flatMap((change) =>
      untimely.has(change)
        ? `${untimely.get(change)} asks for the change to ${change.table_name}, but the log does not show that it came after the approval.`
        : [],
    ),
    ...(undated > 0
      ? [
          `For ${counted(undated, "change")}, no commit is known, so the user and the exact time are unknown. The order goes by when a change first showed.`,
        ]
      : []),
    ...(await lakeGaps(reader, since)),
    ...(rows.length > 0 ? await unknownReaders(reader) : []),
  ];
  return { rows, total: found.length, caveats: unique(caveats) };
}

async function rowOf(reader: Reader, tests: SqlTests, change: LoggedChange): Promise<UnapprovedChange> {
  const {
    table_id,
    table_name,
    version,
    earliest,
    committed_at,
    user_name,
    user_source,
    job_id,
    kind,
    column,
    detail,
  } = change;
  const { level, rows } = await impactBefore(
    reader,
    tests,
    { table_id, table_name, version: earliest, time: timeOf(change), column },
    kind,
  );
  return {
    table_id,
    table_name,
    version,
    committed_at: committed_at === null ? null : isoTime(committed_at),
    user_name,
    user_source,
    job_id,
    change: kind,
    column_name: column,
    detail: earliest === version ? detail : `${detail}, in v${earliest} or later`,
    level,
    affected: rows.length,
    owners: unique(rows.flatMap(({ owner }) => owner ?? [])),
  };
}
