/** The tables and links as the crawl summed them up. */
import { compareText } from "../../core/collections.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { WANTED } from "../../registry/wanted.js";
import { allLoaded, BatchCache, type Grouping, type RowsByKey } from "../cache/batch-cache.js";
import { kept, whenWarm } from "../cache/cache.js";
import { carriedRows } from "../cache/carried-rows.js";
import type { End, GraphEdge, LinkEnds, LinkSummary, NodeId, TableSummary } from "../model.js";

const TABLES = `
  SELECT table_id AS id, table_name AS name, status, coalesce(has_unsourced, false) AS has_unsourced,
    coalesce(has_unseen, true) AS has_unseen, coalesce(size, 0) AS size, coalesce(digest, 0) AS digest
  FROM _derived.tables LEFT JOIN _derived.histories USING (table_id)`;
const linksSql = (columns: string): string => `
  SELECT ${columns}, coalesce(s.table_name, l.source_name) AS source_table, t.table_name AS target_table
  FROM _derived.links l
  JOIN _derived.tables t ON t.table_id = l.target_table_id
  LEFT JOIN _derived.tables s ON s.table_id = l.source_table_id`;
const LINKS = linksSql(`
  l.* EXCLUDE (source_name, source_folders, source_candidates, committed_at, expression_texts, status), expression_texts::JSON AS expression_texts,
  epoch_ms(committed_at) AS time, CASE t.status WHEN 'active' THEN l.status ELSE 'stopped' END AS status`);
const LINK_ENDS = linksSql("l.source_table_id, l.target_table_id, l.first_version");

// About 150 MB. A larger graph is read hop by hop.
const MOST_LINKS_KEPT = 300_000;

const BY_END: Readonly<Record<End, Grouping<LinkEnds>>> = {
  target: { by: (link) => link.target_table_id, order: (a, b) => a.first_version - b.first_version || bySource(a, b) },
  source: {
    by: (link) => link.source_table_id ?? link.source_table,
    order: (a, b) => compareText(a.target_table, b.target_table) || a.target_table_id - b.target_table_id,
  },
};
const BY_ID: Grouping<TableSummary> = { by: ({ id }) => id };

type Source = Pick<GraphEdge, "source_table" | "source_table_id">;

export function bySource(a: Source, b: Source): number {
  return compareText(a.source_table, b.source_table) || (a.source_table_id ?? -1) - (b.source_table_id ?? -1);
}

/** The tables by id, and the links by the node at each end. */
export interface Summaries extends Record<End, RowsByKey<NodeId, LinkSummary>> {
  readonly tables: RowsByKey<NodeId, TableSummary>;
  /** The same links with a fifth of their columns, for a question that only follows them. */
  readonly ends: Record<End, RowsByKey<NodeId, LinkEnds>>;
}

function linksAt<Link extends LinkEnds>(sql: string, end: End): BatchCache<NodeId, Link> {
  return new BatchCache<NodeId, Link>((reader, nodes) => {
    const ids = nodes.filter((node) => typeof node === "number");
    const names = end === "source" ? nodes.filter((node) => typeof node === "string") : [];
    const named = names.length > 0 ? " OR l.source_name IN (SELECT unnest($names::JSON::VARCHAR[]))" : "";
    return reader.all(`${sql} WHERE l.${end}_table_id ${WANTED}${named}`, named ? { ids, names } : { ids });
  }, BY_END[end]);
}

const hopByHop = kept(
  () => ({
    tables: new BatchCache((reader, ids) => reader.all(`${TABLES} WHERE table_id ${WANTED}`, { ids }), BY_ID),
    source: linksAt<LinkSummary>(LINKS, "source"),
    target: linksAt<LinkSummary>(LINKS, "target"),
    ends: { source: linksAt(LINK_ENDS, "source"), target: linksAt(LINK_ENDS, "target") },
  }),
  {
    isFull: ({ source, target, ends }) =>
      source.size + target.size + ends.source.size + ends.target.size > MOST_LINKS_KEPT,
  },
);

const everyTable = carriedRows(TABLES, "id", { byId: BY_ID });
const everyLink = carriedRows<LinkSummary, End>(LINKS, "target_table_id", BY_END);

/** Null where the graph is too large to keep. */
export const wholeGraph = whenWarm(async (reader) => {
  const rows = await reader.rows<{ links: number }>("SELECT count(*) AS links FROM _derived.links");
  if (rows.some(({ links }) => links > MOST_LINKS_KEPT)) return null;
  const { byId } = await everyTable(reader);
  const { source, target } = await everyLink(reader);
  const ends = { source: allLoaded(source), target: allLoaded(target) };
  return { byId, tables: allLoaded(byId), source: ends.source, target: ends.target, ends };
});

export function summariesOf(reader: Reader): Summaries {
  return wholeGraph(reader) ?? hopByHop(reader);
}

/** Every table, once the whole graph is in memory. */
export function allTables(reader: Reader): Iterable<readonly TableSummary[]> | undefined {
  return wholeGraph.peek(reader)?.byId.values();
}
