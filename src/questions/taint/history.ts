/**
 * Loads only the end of each table's history. Before the first commit that read an affected version, or that is as new as one,
 * every version is clean.
 */
import { addIfNew } from "../../core/collections.js";
import { kindsWhere } from "../../core/evidence-kinds.js";
import { cached } from "../../graph/cache/cache.js";
import type { LineageGraph } from "../../graph/graph.js";
import type { NodeId } from "../../graph/model.js";
import { NO_LOADS } from "../../lineage/link-status.js";
import { WANTED } from "../../registry/wanted.js";
import type { Tainted } from "./reads.js";

interface Start {
  readonly id: number;
  readonly start: number;
}

// Imports go by time.
const NOTABLE = `
  SELECT target_table_id AS id, true AS is_whole FROM _derived.object_edges UNION SELECT source_table_id, true FROM _derived.object_edges
  UNION SELECT table_id, true FROM _derived.ambiguous_names
  UNION SELECT target_table_id, false FROM _derived.links WHERE source_table_id = target_table_id`;

// A restore, or a load from the table itself, looks back at its own versions. A MERGE or DELETE only tests its rows.
const LOOKING_BACK = `
  SELECT DISTINCT table_id AS id FROM _derived.edges JOIN _derived.commits ON table_id = target_table_id AND version = target_version
  WHERE target_table_id ${WANTED} AND source_table_id = target_table_id AND evidence NOT IN ${kindsWhere(({ columnsOnly }) => columnsOnly)}
    AND (NOT within_table OR effect NOT IN ('merge', 'update', 'delete', 'none'))`;

/**
 * `firsts` gives for each table the `first` version that may be affected. The start is the latest-dated of the commits before
 * that, so that the timeline from there on is the same, or else the last load, which the repair plan compares with.
 */
const startsSql = (firsts: string): string => `
  SELECT table_id AS id, least(
    coalesce(arg_max(version, epoch_ms(committed_at)::HUGEINT * ${2 ** 40} + version), 0),
    coalesce(max(version) FILTER (effect NOT IN ('${NO_LOADS.join("', '")}')), 0)) AS start
  FROM (${firsts}) JOIN _derived.commits USING (table_id) WHERE version < first GROUP BY 1`;

const ORIGIN_STARTS = startsSql(
  "SELECT unnest($ids::JSON::BIGINT[]) AS table_id, unnest($versions::JSON::BIGINT[]) AS first",
);

const READER_STARTS = `
  WITH sources AS (
    SELECT unnest($ids::JSON::BIGINT[]) AS source_table_id, unnest($versions::JSON::BIGINT[]) AS bad_version, unnest($times::JSON::BIGINT[]) AS bad_time
  ), reads AS (
    SELECT target_table_id AS table_id, min(target_version) AS first FROM _derived.edges JOIN sources USING (source_table_id)
    WHERE (source_version IS NULL OR source_version >= $least) AND coalesce(source_version >= bad_version, true)
      AND target_table_id <> source_table_id GROUP BY 1
  ), readers AS (
    SELECT target_table_id AS table_id, min(bad_time) AS bad_time FROM _derived.links JOIN sources USING (source_table_id)
    WHERE target_table_id <> source_table_id GROUP BY 1
  ), newer AS (
    SELECT table_id, min(version) AS first FROM _derived.commits JOIN readers USING (table_id)
    WHERE committed_at >= to_timestamp($oldest // 1000 - 1) AND epoch_ms(committed_at) >= bad_time GROUP BY 1
  ), firsts AS (
    SELECT table_id, least(reads.first, newer.first, ${Number.MAX_SAFE_INTEGER}) AS first
    FROM readers LEFT JOIN reads USING (table_id) LEFT JOIN newer USING (table_id))
  SELECT table_id AS id, coalesce(start, 0) AS start FROM readers LEFT JOIN (${startsSql("FROM firsts")}) ON id = table_id`;

const notableTables = cached(
  async (reader) => {
    const rows = await reader.all<{ id: number; is_whole: boolean }>(NOTABLE);
    const idsOf = (isWhole: boolean) => new Set(rows.filter((row) => row.is_whole === isWhole).map(({ id }) => id));
    return { whole: idsOf(true), selfLinked: idsOf(false) };
  },
  { preload: true },
);

export class TaintHistory {
  private readonly starts = new Map<number, number>();
  /** By affected table, the first affected version that the starts of its readers allow for. */
  private readonly allowed = new Map<number, number>();
  private readonly whole = new Set<number>();
  private readonly met = new Set<number>();

  private constructor(
    private readonly graph: LineageGraph,
    private readonly tainted: ReadonlyMap<number, Tainted>,
  ) {}

  static async open(
    graph: LineageGraph,
    tainted: ReadonlyMap<number, Tainted>,
    bad: ReadonlyMap<number, ReadonlySet<number>>,
  ): Promise<TaintHistory> {
    const history = new TaintHistory(graph, tainted);
    const ids = [...bad.keys()];
    const versions = [...bad.values()].map((own) => lowest([...own]));
    for (const id of ids) history.starts.set(id, 0);
    for (const { id, start } of await graph.reader.all<Start>(ORIGIN_STARTS, { ids, versions }))
      history.starts.set(id, start);
    return history;
  }

  needsAll(id: number): void {
    this.whole.add(id);
  }

  /** Whether what is loaded of a table allows for all that its sources are known to hold. */
  covers(id: number, sources: readonly NodeId[]): boolean {
    if (this.graph.history(id).start === 0) return true;
    return !this.whole.has(id) && sources.every((node) => typeof node === "string" || this.isAllowedFor(node));
  }

  /** Gives the tables that were loaded anew. */
  async load(ids: readonly number[]): Promise<number[]> {
    await this.lowerStarts();
    const { reader } = this.graph;
    const { whole, selfLinked } = await notableTables(reader);
    const startOf = (id: number): number => (this.whole.has(id) || whole.has(id) ? 0 : (this.starts.get(id) ?? 0));
    const unsure = ids.filter((id) => selfLinked.has(id) && startOf(id) > 0 && addIfNew(this.met, id));
    if (unsure.length > 0)
      for (const { id } of await reader.all<{ id: number }>(LOOKING_BACK, { ids: unsure })) this.whole.add(id);
    return this.graph.loadHistoriesFrom(new Map(ids.map((id) => [id, startOf(id)])));
  }

  private isAllowedFor(source: number): boolean {
    return this.firstBad(source) >= (this.allowed.get(source) ?? Number.POSITIVE_INFINITY);
  }

  private firstBad(id: number): number {
    return this.tainted.get(id)?.runs[0]?.from ?? Number.POSITIVE_INFINITY;
  }

  private async lowerStarts(): Promise<void> {
    const ids = [...this.tainted.keys()].filter((id) => !this.isAllowedFor(id));
    if (ids.length === 0) return;
    const versions = ids.map((id) => this.firstBad(id));
    const times = ids.map((id) => this.tainted.get(id)?.table.timeline.timeAtOrBefore(this.firstBad(id)) ?? 0);
    await this.graph.loadLinkEnds(ids, "source");
    const isRead = ids.some((id) => this.graph.linkEndsAt(id, "source").some((link) => link.target_table_id !== id));
    const parameters = { ids, versions, times, least: lowest(versions), oldest: lowest(times) };
    const rows = isRead ? await this.graph.reader.all<Start>(READER_STARTS, parameters) : [];
    for (const { id, start } of rows) this.starts.set(id, Math.min(start, this.starts.get(id) ?? start));
    for (const id of ids) this.allowed.set(id, this.firstBad(id));
  }
}

function lowest(values: readonly number[]): number {
  return values.reduce((a, b) => Math.min(a, b));
}
