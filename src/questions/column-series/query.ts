import { groupBy } from "../../core/collections.js";
import type { Range } from "../../core/ranges.js";
import { LineageGraph } from "../../graph/graph.js";
import { findSubject, requireTable } from "../../graph/lookup/subject.js";
import { DROPPED } from "../../graph/model.js";
import type { Reader } from "../../registry/snapshots/read.js";
import type { ColumnSeries, SeriesChoice, SeriesPoint } from "./types.js";

const MOST_POINTS = 60;

/** Versions in a row that call the column the same. Both are null where the schema is unknown or lacks it. */
interface Span {
  from_version: number;
  to_version: number;
  column_name: string | null;
  data_type: string | null;
  is_absent: boolean;
}

const TABLE = `
  SELECT first_version AS first, coalesce(unread_version, latest_version) AS last, EXISTS (FROM _raw.redaction) AS is_redacted
  FROM _derived.tables WHERE table_id = $id`;

const NAMES = `
  SELECT from_version, to_version, column_name, data_type, schema_id IS NOT NULL AS is_absent
  FROM _derived.states LEFT JOIN (
    FROM _derived.schema_columns WHERE column_name = $name
      OR column_name IN (SELECT column_name FROM _derived.renames WHERE table_id = $id AND current_name = $name)) USING (schema_id)
  WHERE table_id = $id ORDER BY from_version`;

// A row of statistics with no layout says that the files brought no new rows.
const POINTS = `
  WITH spans AS (
    SELECT unnest($starts::JSON::BIGINT[]) AS start, unnest($ends::JSON::BIGINT[]) AS stop,
      unnest($names::JSON::VARCHAR[]) AS column_name, unnest($absent::JSON::BOOLEAN[]) AS is_absent),
  named AS (
    SELECT version, epoch_ms(committed_at) AS time, effect, files_added, column_name, coalesce(is_absent AND version <= stop, false) AS is_absent
    FROM (FROM _derived.commits WHERE table_id = $id AND version BETWEEN $first AND $last) ASOF LEFT JOIN spans ON version >= start),
  figures AS (
    SELECT version, time, is_absent,
      NOT is_absent AND effect IS DISTINCT FROM 'none' AND files_added IS DISTINCT FROM 0 AND (s.table_id IS NULL OR s.layout_id IS NOT NULL) AS is_load,
      minimums[CASE WHEN $isTime THEN time_index ELSE value_index END] AS low,
      maximums[CASE WHEN $isTime THEN time_index ELSE value_index END] AS high,
      null_counts[null_index]::DOUBLE AS nulls, row_count::DOUBLE AS rows,
      coalesce(isfinite(low) AND isfinite(high), false) AS has_range, nulls IS NOT NULL AND rows IS NOT NULL AS has_nulls
    FROM named LEFT JOIN (FROM _raw.commit_stats WHERE table_id = $id AND version BETWEEN $first AND $last) s USING (version)
    LEFT JOIN _raw.stat_layouts l ON l.layout_id = s.layout_id AND l.column_name = named.column_name)
  SELECT (version - $first::BIGINT) // $size::BIGINT AS slot, count(*) AS commits, min(time) AS from_time, max(time) AS to_time,
    count(*) FILTER (is_absent) AS absent, count(*) FILTER (is_load) AS loads,
    min(low) FILTER (is_load AND has_range) AS min, max(high) FILTER (is_load AND has_range) AS max,
    count(*) FILTER (is_load AND NOT has_range AND NOT coalesce(nulls = rows, false)) AS without_range,
    sum(nulls) FILTER (is_load AND has_nulls) AS nulls, sum(rows) FILTER (is_load AND has_nulls) AS rows,
    count(*) FILTER (is_load AND NOT has_nulls) AS without_nulls
  FROM figures GROUP BY slot`;

type Figures = Omit<SeriesPoint, "from" | "to" | "unseen">;

const NO_COMMITS: Figures = {
  from_time: null,
  to_time: null,
  absent: 0,
  loads: 0,
  min: null,
  max: null,
  without_range: 0,
  nulls: null,
  rows: null,
  without_nulls: 0,
};

/** A column's range and nulls in the files that each commit added. It follows renames, and sums up a long history. */
export async function columnSeries(reader: Reader, choice: SeriesChoice): Promise<ColumnSeries> {
  const graph = await LineageGraph.open(reader);
  const at = choice.version === undefined ? "" : `@v${choice.version}`;
  const subject = await findSubject(graph, choice.table + at, choice.column);
  const id = requireTable(subject);
  const today = subject.column ?? choice.column;
  const is_dropped = today.startsWith(DROPPED);
  const column = is_dropped ? today.slice(DROPPED.length) : today;
  const [table] = await reader.all<{ first: number | null; last: number | null; is_redacted: boolean }>(TABLE, { id });
  if (!table || table.last === null)
    return { column, is_dropped, names: [], kind: "other", points: [], whole: null, caveats: [] };

  const whole: Range = [table.first ?? 0, table.last];
  const last = clamped(choice.last ?? whole[1], whole);
  const first = clamped(choice.first ?? whole[0], [whole[0], last]);
  const spans = spansOf(
    await reader.all<Span>(NAMES, { id, name: column }),
    (span) => span.column_name !== null && graph.nameToday(id, span.to_version, span.column_name) === today,
  );
  const typed = spans.filter((span) => span.data_type !== null);
  const kind = kindOf((typed.findLast((span) => span.from_version <= last) ?? typed[0])?.data_type ?? "");
  const size = Math.ceil((last - first + 1) / MOST_POINTS);
  const rows = await reader.all<Figures & { slot: number; commits: number }>(POINTS, {
    id,
    first,
    last,
    size,
    isTime: kind !== "number",
    starts: spans.map((span) => span.from_version),
    ends: spans.map((span) => span.to_version),
    names: JSON.stringify(spans.map((span) => span.column_name)),
    absent: JSON.stringify(spans.map((span) => span.is_absent)),
  });
  const bySlot = new Map(rows.map(({ slot, ...row }) => [slot, row]));
  const points = Array.from({ length: Math.ceil((last - first + 1) / size) }, (_, slot): SeriesPoint => {
    const { commits, ...figures } = bySlot.get(slot) ?? { ...NO_COMMITS, commits: 0 };
    const from = first + slot * size;
    const to = Math.min(last, from + size - 1);
    return { ...figures, from, to, unseen: to - from + 1 - commits };
  });
  const names = spans.flatMap(({ from_version: from, to_version: to, column_name: name }) =>
    name === null ? [] : { from, to, name },
  );
  return { column, is_dropped, names, kind, points, whole, caveats: caveatsOf(points, kind, table.is_redacted) };
}

function clamped(version: number, [least, most]: Range): number {
  return Math.min(most, Math.max(least, version));
}

/** `candidates` has a row for each state and each name that the column has ever had. */
function spansOf(candidates: readonly Span[], isTheColumn: (span: Span) => boolean): Span[] {
  const spans: Span[] = [];
  for (const rows of groupBy(candidates, (row) => row.from_version).values()) {
    const [state] = rows;
    if (!state) continue;
    const own = rows.find(isTheColumn);
    const span = own ? { ...own, is_absent: false } : { ...state, column_name: null, data_type: null };
    const before = spans.at(-1);
    const isSame =
      before?.to_version === span.from_version - 1 &&
      before.column_name === span.column_name &&
      before.data_type === span.data_type &&
      before.is_absent === span.is_absent;
    if (isSame) before.to_version = span.to_version;
    else spans.push(span);
  }
  return spans;
}

function kindOf(type: string): ColumnSeries["kind"] {
  if (/^(?:(?:byte|short|integer|long|tinyint|smallint|int|bigint|float|double)$|decimal)/.test(type)) return "number";
  return type === "date" ? "date" : type.startsWith("timestamp") ? "timestamp" : "other";
}

function caveatsOf(points: readonly SeriesPoint[], kind: ColumnSeries["kind"], isRedacted: boolean): string[] {
  const hasRange = kind !== "other";
  const lacksFigures = points.some(
    (point) => point.without_nulls > 0 || (hasRange && !isRedacted && point.without_range > 0),
  );
  const isHuge = points.some(({ min, max }) => kind === "number" && Math.max(-(min ?? 0), max ?? 0) >= 1e15);
  return [
    !hasRange && "The registry keeps a range only for numbers, dates and timestamps, so this shows only nulls.",
    hasRange && isRedacted && "This registry is redacted, so it keeps no minimums or maximums.",
    lacksFigures &&
      "Some commits have no statistics for this column. The writer keeps none, or the crawl did not. `crawl --full` fills in those that are still in the log.",
    isHuge && "Numbers are exact to 15 digits.",
  ].filter((caveat) => caveat !== false);
}
