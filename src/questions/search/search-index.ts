/** All that can be searched for, kept for each published file. Each list is in the order that breaks a tie. */
import { type ChangeRequestRow, describeChange } from "../../changes/types.js";
import { compareText, groupBy, unique } from "../../core/collections.js";
import { bareName } from "../../core/object-types.js";
import { fold } from "../../core/reference.js";
import { counted } from "../../core/words.js";
import { cached } from "../../graph/cache/cache.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { allNodes } from "../overview/directory.js";
import type { DirectoryRow } from "../overview/types.js";
import type { SearchRow } from "./types.js";

export interface Entry {
  readonly row: Omit<SearchRow, "match" | "matched">;
  /** Its name, folded. */
  readonly key: string;
  /** What else it answers to. */
  readonly others: readonly { readonly text: string; readonly key: string }[];
}

/** A column's name, and everything that has it, the most read first. */
export interface ColumnEntry {
  readonly key: string;
  readonly places: readonly { readonly name: string; readonly type: string | null; readonly node: Entry }[];
}

export interface SearchIndex {
  readonly nodes: readonly Entry[];
  readonly columns: readonly ColumnEntry[];
}

const OTHER_NAMES = `
  SELECT DISTINCT table_id::VARCHAR AS node, name FROM _derived.names WHERE kind NOT IN ('delta-id', 'created')
  UNION ALL SELECT name, unnest(spellings::JSON::VARCHAR[]) FROM _derived.objects
  ORDER BY ALL`;

// What is not crawled has the columns that it declares, and those that its edges name.
const COLUMNS = `
  SELECT column_name AS name, data_type AS type, list(t.table_id::VARCHAR) AS nodes
  FROM _derived.tables t
  JOIN _derived.states s ON s.table_id = t.table_id AND s.to_version = t.latest_version
  JOIN _derived.schema_columns USING (schema_id) GROUP BY ALL
  UNION ALL
  SELECT column_name, NULL, list(name) FROM (
    SELECT name, arg_min(column_name, (is_mapped, column_name)) AS column_name FROM (
      SELECT name, unnest(columns::JSON::VARCHAR[]) AS column_name, false AS is_mapped FROM _derived.objects
      UNION ALL
      SELECT name, CASE WHEN is_target THEN target_column ELSE source_column END, true FROM (
        SELECT source_name AS name, mapping_id, false AS is_target FROM _derived.links
        UNION SELECT source_name, mapping_id, false FROM _derived.object_edges
        UNION SELECT target_name, mapping_id, true FROM _derived.object_edges
      ) JOIN _derived.mappings USING (mapping_id) WHERE name IS NOT NULL
    ) WHERE column_name NOT IN ('', '*') GROUP BY name, lower(column_name))
  GROUP BY ALL`;

const WRITERS = `
  SELECT trim(user_name) AS user_name, trim(job_id) AS job_id, trim(job_name) AS job_name, commits
  FROM (SELECT user_name, job_id, job_name, count(*) AS commits FROM _derived.commits GROUP BY ALL) ORDER BY ALL`;

function entryOf(row: Entry["row"], name: string, others: readonly (string | null)[]): Entry {
  const key = fold(name);
  const texts = unique(others).flatMap((text) => (text ? [{ text, key: fold(text) }] : []));
  return { row, key, others: texts.filter((other) => other.key !== key) };
}

function shortestFirst(a: { key: string }, b: { key: string }): number {
  return a.key.length - b.key.length || compareText(a.key, b.key);
}

export const searchIndex = cached(async (reader: Reader): Promise<SearchIndex> => {
  const [rows, names, columns] = await Promise.all([
    allNodes(reader),
    reader.all<{ node: string; name: string }>(OTHER_NAMES),
    reader.all<{ name: string; type: string | null; nodes: string[] }>(COLUMNS),
  ]);
  const namesOf = groupBy(names, ({ node }) => node);
  const isGone = ({ status }: DirectoryRow): boolean => status !== null && status !== "active";
  const nodes = rows
    .toSorted((a, b) => Number(isGone(a)) - Number(isGone(b)) || b.readers - a.readers)
    .map((node, order) => {
      const { table_id, table_name, type, location, status } = node;
      const id = String(table_id ?? table_name);
      const name = bareName(table_name, type);
      const detail = isGone(node) ? `${status}, was at ${location}` : location;
      const row = { kind: table_id === null ? "object" : "table", name, table_id, table_name, type, detail } as const;
      const others = [table_name, ...(namesOf.get(id) ?? []).map((other) => other.name), location];
      return { id, order, isGone: isGone(node), entry: entryOf(row, name, others) };
    });
  const byId = new Map(nodes.map((node) => [node.id, node]));
  return {
    nodes: nodes
      .toSorted((a, b) => Number(a.isGone) - Number(b.isGone) || shortestFirst(a.entry, b.entry))
      .map(({ entry }) => entry),
    columns: [...groupBy(columns, ({ name }) => fold(name))]
      .map(([key, spellings]) => ({
        key,
        places: spellings
          .flatMap(({ name, type, nodes: ids }) =>
            ids.flatMap((id) => byId.get(id) ?? []).map(({ entry, order }) => ({ name, type, node: entry, order })),
          )
          .sort((a, b) => a.order - b.order),
      }))
      .sort(shortestFirst),
  };
});

/** Jobs and users. Spellings that differ in letter case or outer spaces are one, as they are to `history`. */
export const writerIndex = cached(async (reader: Reader): Promise<Entry[]> => {
  type Writer = { user_name: string | null; job_id: string | null; job_name: string | null; commits: number };
  const writers = await reader.all<Writer>(WRITERS);
  const entries = (kind: "job" | "user", nameOf: (writer: Writer) => string | null): Entry[] =>
    [...groupBy(writers, (writer) => nameOf(writer)?.toLowerCase()).values()].flatMap((parts) => {
      const name = nameOf(parts.reduce((most, part) => (part.commits > most.commits ? part : most)));
      if (!name) return [];
      const commits = parts.reduce((sum, part) => sum + part.commits, 0);
      const row = { kind, name, table_id: null, table_name: null, type: null, detail: counted(commits, "commit") };
      return [entryOf(row, name, kind === "job" ? parts.map((part) => part.job_name) : [])];
    });
  return [...entries("job", (w) => w.job_id), ...entries("user", (w) => w.user_name)].sort(shortestFirst);
});

/** Newest first. */
export const requestIndex = cached(async (reader: Reader): Promise<Entry[]> => {
  const requests = await reader.rows<ChangeRequestRow>("FROM change_requests ORDER BY requested_at DESC, id");
  return requests.map((request) => {
    const { id, table_id, table_name, state } = request;
    const detail = `${describeChange(request)} (${state})`;
    return entryOf({ kind: "request", name: id, table_id, table_name, type: "table", detail }, id, []);
  });
});
