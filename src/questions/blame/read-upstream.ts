/** Reads the period that is asked about, and only as much of the time before it as the detectors compare with. */
import { groupBy } from "../../core/collections.js";
import { isAtOrUnder } from "../../core/location.js";
import type { SchemaChange } from "../../core/schema.js";
import { DAY } from "../../core/time.js";
import { LineageGraph } from "../../graph/graph.js";
import { type GraphCommit, type Starts, startsParameters } from "../../graph/model.js";
import { cached } from "../../graph/cache/cache.js";
import { Pace } from "../../graph/pace.js";
import { WANTED } from "../../registry/wanted.js";
import { firstCompared } from "./code-changes.js";
import { type ColumnHistory, type ColumnStats, matters, type Stamp, type UpstreamTable, WEEK } from "./model.js";
import { indexAt } from "./series.js";

/** The past is five weeks, or more for a table that is seldom written, and less for a stream. */
const PAST = { time: 5 * WEEK, fewestWrites: 30, mostCommits: 12_000, mostStats: 2000 };
/** After so long with no write, a lake or a pipeline is retired and not late. */
const RETIRED = { lake: WEEK, pipeline: 30 * DAY };

export interface TableRow {
  readonly id: number;
  readonly name: string;
  readonly location: string;
  readonly newest: number | null;
  readonly isRead: boolean;
}

const TABLES = `
  SELECT table_id AS id, table_name AS name, location, epoch_ms(last_commit_at) AS newest,
    status = 'active' AND unread_version IS NULL AS isRead
  FROM _derived.tables WHERE table_id ${WANTED}`;

const STARTS = `
  SELECT table_id, greatest(max(version) - ${PAST.mostCommits}, least(
    min(version) FILTER (epoch_ms(committed_at) >= $since - ${PAST.time}),
    list_min(max(version, ${PAST.fewestWrites}) FILTER (effect <> 'none')))) AS start
  FROM _derived.commits WHERE table_id ${WANTED} AND epoch_ms(committed_at) < $since GROUP BY table_id`;

const FROM_STARTS = `
  JOIN (SELECT unnest($ids::JSON::BIGINT[]) AS table_id, unnest($starts::JSON::BIGINT[]) AS start) USING (table_id)
  WHERE version >= $least AND version >= start`;

const STAMPS = `
  SELECT table_id, version, _derived.text_of(sql_text, sql_template, sql_values) AS sql_text, job_version FROM _derived.stamps
  ${FROM_STARTS} AND NOT stale AND coalesce(stamps.sql_text, sql_template, job_version) IS NOT NULL`;

const CHANGES = `
  SELECT schema_changes.* FROM _derived.schema_changes ${FROM_STARTS} AND change NOT IN ('create', 'comment')
  ORDER BY version, position`;

// A row for each column, since a stream has too many figures for a row each. `$columns` has the wanted names as ID/name.
// DuckDB lowers both sides, since JavaScript lowers İ and a final Σ in another way.
const STATS = `
  SELECT table_id, column_name, arg_max(data_type, version) AS data_type, list(version) AS versions,
    list(CASE WHEN isfinite(min_value) THEN min_value ELSE epoch_ms(min_time) END) AS mins,
    list(CASE WHEN isfinite(max_value) THEN max_value ELSE epoch_ms(max_time) END) AS maxes,
    list(null_count) AS nulls, list(row_count) AS rows
  FROM column_stats ${FROM_STARTS} AND (table_id IN (SELECT unnest($whole::JSON::BIGINT[]))
    OR data_type IN ('integer', 'long') OR table_id ||  '/' || lower(split_part(column_name, '.', 1)) IN (SELECT lower(unnest($columns::JSON::VARCHAR[]))))
  GROUP BY table_id, column_name ORDER BY column_name`;

// With shards, a root is only as fresh as the shard that looked longest ago.
const CHECKS = `
  SELECT root, min(time) AS time, (SELECT epoch_ms(max(last_commit_at)) FROM _derived.tables) AS newest
  FROM (
    SELECT root, split_part(shard, '/', 2) AS shards, max(time) AS time
    FROM (SELECT unnest(roots) AS root, shard, epoch_ms(checked_at) AS time FROM crawl_runs WHERE checked_at IS NOT NULL AND mode <> 'table')
    GROUP BY root, shard)
  GROUP BY root, shards`;

const loadChecks = cached((reader) => reader.all<{ root: string; time: number; newest: number | null }>(CHECKS));

export function readTables({ reader }: LineageGraph, ids: readonly number[]): Promise<TableRow[]> {
  return reader.all<TableRow>(TABLES, { ids: [...ids] });
}

export type WantedTable = TableRow & Pick<UpstreamTable, "columns">;

export async function readUpstream<Table extends WantedTable>(
  graph: LineageGraph,
  tables: readonly Table[],
  { since, until }: Record<"since" | "until", number>,
): Promise<(Table & UpstreamTable)[]> {
  const { reader } = graph;
  const ids = tables.map(({ id }) => id);
  const starts = new Map(ids.map((id) => [id, 0]));
  for (const row of await reader.all<{ table_id: number; start: number }>(STARTS, { ids, since }))
    starts.set(row.table_id, row.start);
  const commitsOf = await (Number.isFinite(until) ? await LineageGraph.open(reader, until) : graph).readCommits(starts);
  const startsBy = (startOf: (commits: GraphCommit[]) => number[]): Starts =>
    new Map([...commitsOf].flatMap(([id, commits]) => startOf(commits).map((start) => [id, start] as const)));
  // A cause may lie in the week before the period.
  const compared = startsBy((commits) => firstCompared(commits, since - WEEK));
  const byTable = async <Row>(sql: string): Promise<Map<number, Row[]>> =>
    groupBy(await reader.all<Row & { table_id: number }>(sql, startsParameters(compared)), (row) => row.table_id);
  const statsStarts = startsBy((commits) => {
    const first = indexAt(commits, since);
    return indexAt(commits, since - WEEK) === commits.length
      ? []
      : [commits[Math.max(0, first - PAST.mostStats)]?.version ?? 0];
  });
  const [edgesOf, stamps, changes, stats, checks] = await Promise.all([
    graph.readEdges(compared),
    byTable<Stamp>(STAMPS),
    byTable<SchemaChange & { version: number }>(CHANGES),
    readStats(graph, tables, statsStarts),
    loadChecks(reader),
  ]);
  const newest = tables.reduce((most, table) => Math.max(most, table.newest ?? 0), 0);
  return tables.map((table) => {
    const [check] = checks.filter(({ root }) => isAtOrUnder(table.location, root)).sort((a, b) => b.time - a.time);
    const lakeTime = check && (check.time - (check.newest ?? 0) < RETIRED.lake ? check.time : (check.newest ?? 0));
    const isLive = lakeTime !== undefined && lakeTime - newest < RETIRED.pipeline;
    return {
      ...table,
      since,
      knownUntil: check && table.isRead ? Math.min(until, check.time, isLive ? lakeTime : newest) : 0,
      commits: commitsOf.get(table.id) ?? [],
      edgesAt: groupBy(edgesOf.get(table.id) ?? [], (edge) => edge.target_version),
      stamps: stamps.get(table.id) ?? [],
      changes: changes.get(table.id) ?? [],
      stats: (stats.get(table.id) ?? []).filter(({ name }) => matters(table, name)),
      integers: (stats.get(table.id) ?? []).filter(({ kind }) => kind === "integer"),
    };
  });
}

async function readStats(
  graph: LineageGraph,
  tables: readonly WantedTable[],
  starts: Starts,
): Promise<Map<number, ColumnHistory[]>> {
  type Figures = Record<"mins" | "maxes" | "nulls" | "rows", (number | null)[]>;
  type Row = Figures & { table_id: number; column_name: string; data_type: string; versions: number[] };
  const statsOf = ({ versions, mins, maxes, nulls, rows }: Row): ColumnStats[] =>
    versions.map((version, at) => ({
      version,
      min: mins[at] ?? null,
      max: maxes[at] ?? null,
      nulls: nulls[at] ?? null,
      rows: rows[at] ?? null,
    }));
  const rows = await graph.reader.all<Row>(STATS, {
    ...startsParameters(starts),
    whole: tables.filter(({ id, columns }) => columns.has(null) || graph.hasRenames(id)).map(({ id }) => id),
    columns: tables.flatMap(({ id, columns }) => [...columns].map((name) => `${id}/${name?.split(".")[0]}`)),
  });
  const histories = new Map<number, ColumnHistory[]>();
  const pace = new Pace(graph.reader, 1);
  for (const [id, own] of groupBy(rows, (row) => row.table_id)) {
    const columns = new Map<string, ColumnHistory>();
    for (const row of own) {
      if (pace.isDue()) await pace.pause();
      const named = graph.hasRenames(id)
        ? groupBy(statsOf(row), ({ version }) => graph.nameToday(id, version, row.column_name))
        : new Map([[row.column_name, statsOf(row)]]);
      for (const [name, more] of named) {
        const { kind = kindOf(row.data_type), stats = [] } = columns.get(name) ?? {};
        columns.set(name, { name, kind, stats: stats.concat(more).sort((a, b) => a.version - b.version) });
      }
    }
    histories.set(id, [...columns.values()]);
  }
  return histories;
}

function kindOf(type: string): ColumnHistory["kind"] {
  if (/^(?:byte|short|integer|long|tinyint|smallint|int|bigint)$/.test(type)) return "integer";
  if (/^(?:float|double|decimal)/.test(type)) return "fraction";
  return /^(?:date|timestamp)/.test(type) ? "time" : "other";
}
