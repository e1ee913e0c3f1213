/** A page of a taint's tables, laid out on one time axis. */
import { groupBy, unique } from "../../core/collections.js";
import { placeAmong, type Turning } from "../../core/paging.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { WANTED } from "../../registry/wanted.js";
import type { TracedTaint } from "./query.js";
import { TimeAxis } from "./time-axis.js";
import type { Dated, TaintTimeline } from "./timeline.js";
import type { Lane, Lanes, Mark, Moment, TaintCertainty, TaintRow } from "./types.js";

export interface LaneChoice extends Turning {
  /** Only the tables with this in their name. */
  readonly find?: string;
}

const SLOTS = 90;

// As in Timeline, no commit counts as older than the one before it. A version at which a band begins or ends is never folded.
const MARKS = `
  WITH own AS (
    SELECT table_id, version, operation, user_name, user_source, job_id,
      max(epoch_ms(committed_at)) OVER (PARTITION BY table_id ORDER BY version) AS time
    FROM _derived.commits WHERE table_id ${WANTED})
  SELECT table_id, min(version) AS version, max(version) AS last_version, count(*) AS commits, min(time) AS time, max(time) AS last_time,
    arg_min_null(operation, version) AS operation, arg_min_null(user_name, version) AS user_name,
    arg_min_null(user_source, version) AS user_source, arg_min_null(job_id, version) AS job_id
  FROM own ASOF JOIN (SELECT unnest($slots::JSON::BIGINT[]) AS slot) ON time >= slot
  LEFT JOIN (SELECT unnest($keys::JSON::VARCHAR[]) AS key) ON key = table_id || '/' || version
  GROUP BY table_id, slot, key ORDER BY 2`;

export async function taintLanes(
  reader: Reader,
  { taint, timelines }: TracedTaint,
  { find = "", ...turning }: LaneChoice,
): Promise<Lanes> {
  const found = timelines.filter((timeline) => timeline.table_name.toLowerCase().includes(find.toLowerCase()));
  const place = placeAmong(
    found.map(({ table_id }) => String(table_id)),
    turning,
  );
  const page = found.slice(place.offset, place.offset + turning.limit);
  // Away from the first page, the bad table is still what the others are read against.
  const shown = page.length === 0 ? [] : unique([...timelines.slice(0, 1), ...page]);
  const axis = axisOf(shown);
  const ids = shown.map((timeline) => timeline.table_id);
  const rows = await reader.all<Omit<Mark, "x"> & { table_id: number }>(MARKS, {
    ids,
    slots: axis.slots(SLOTS),
    keys: unique(shown.flatMap(keyVersions)),
  });
  const marks = groupBy(rows, (row) => row.table_id);
  const planned = new Set(taint.plan.map((step) => step.table_id));
  const placed = ({ version, time, near }: Dated): Moment => ({ version, time, x: axis.x(near ?? 0) });
  return {
    rows: shown.map(
      ({ stretches, before, newest, ...timeline }): Lane => ({
        ...timeline,
        bands: stretches.map(({ from, next, carrier, ...band }) => ({
          ...band,
          from: placed(from),
          next: next && placed(next),
          carrier: carrier && { table_id: carrier.table_id, version: carrier.version, x: placed(carrier).x },
        })),
        marks: (marks.get(timeline.table_id) ?? []).map(({ table_id, ...mark }) => ({ ...mark, x: axis.x(mark.time) })),
      }),
    ),
    total: found.length,
    place,
    caveats: taint.caveats,
    stops: axis.stops,
    tables: countTables(taint.rows),
    still_affected: taint.plan.length,
    still_certain: taint.rows.filter(
      ({ table_id, to_version, certainty }) => to_version === null && certainty === "certain" && planned.has(table_id),
    ).length,
    reached: taint.reached.length,
  };
}

function axisOf(timelines: readonly TaintTimeline[]): TimeAxis {
  const ids = new Set(timelines.map((timeline) => timeline.table_id));
  const events = timelines.flatMap(({ stretches }) =>
    stretches.flatMap(({ from, next, carrier }) => [from, next, carrier && ids.has(carrier.table_id) ? carrier : null]),
  );
  const newest = timelines.flatMap((timeline) => timeline.newest ?? []);
  const ends = [timelines[0]?.before ?? null, newest.length > 0 ? Math.max(...newest) : null];
  return new TimeAxis([...ends, ...events.map((event) => event?.near ?? null)].filter((time) => time !== null));
}

function keyVersions({ table_id, stretches }: TaintTimeline): string[] {
  return stretches.flatMap(({ from, next, carrier }) => [
    `${table_id}/${from.version}`,
    ...(next ? [`${table_id}/${next.version}`] : []),
    ...(carrier ? [`${carrier.table_id}/${carrier.version}`] : []),
  ]);
}

function countTables(rows: readonly TaintRow[]): Record<TaintCertainty, number> {
  const counts = { certain: 0, likely: 0, possible: 0 };
  for (const runs of groupBy(rows, (row) => row.table_id).values()) {
    const counted = runs.at(-1)?.to_version === null ? runs.slice(-1) : runs;
    const has = (certainty: TaintCertainty): boolean => counted.some((run) => run.certainty === certainty);
    counts[has("certain") ? "certain" : has("likely") ? "likely" : "possible"]++;
  }
  return counts;
}
