/** Asks the lineage questions for what a picture needs. */
import type { Answer } from "../../core/answers.js";
import { groupBy, unique } from "../../core/collections.js";
import { LineageGraph } from "../../graph/graph.js";
import { timeArgument } from "../../graph/lookup/arguments.js";
import { typedName } from "../../graph/lookup/find-object.js";
import { findSubject } from "../../graph/lookup/subject.js";
import { shownColumn } from "../../graph/model.js";
import { tablesThen } from "../../questions/scene/details.js";
import { lineCertainty } from "../../questions/scene/line-certainty.js";
import { trace } from "../../questions/trace/query.js";
import { DEFAULT_DEPTH, type Hop } from "../../questions/trace/types.js";
import type { Reader } from "../../registry/snapshots/read.js";
import type { GraphOptions } from "../types.js";
import { type End, nodeOf, sourceEnd, targetEnd } from "./ends.js";
import type { Lineage } from "./picture.js";

/** `rows` are the hops as the lineage questions give them. */
export async function lineageToDraw(
  reader: Reader,
  text: string,
  options: GraphOptions,
): Promise<Lineage & { rows: Hop[] }> {
  const { direction = "both", depth = DEFAULT_DEPTH, at, directOnly } = options;
  const directions = direction === "both" ? (["upstream", "downstream"] as const) : [direction];
  const time = at === undefined ? undefined : timeArgument(at);
  const graph = await LineageGraph.open(reader, time);
  const found = await findSubject(graph, text, options.column, time);
  const level = options.level ?? (found.column !== null ? "column" : found.version !== null ? "version" : "table");

  const id = typeof found.node === "number" ? found.node : null;
  const version = found.version ?? (level === "version" && id !== null ? await newestVersion(reader, id, time) : null);
  const column = found.column === null ? null : shownColumn(found.column);
  const start = `${id ?? typedName(found)}${version === null ? "" : `@v${version}`}`;
  const ask = (only: string | null, depth: GraphOptions["depth"]): Promise<Answer<Hop>> =>
    trace(reader, start, directions, { column: only ?? undefined, depth, at, directOnly });
  const askAsGiven = (depth: GraphOptions["depth"]): Promise<Answer<Hop>> =>
    version === found.version
      ? trace(reader, text, directions, { column: options.column, depth, at, directOnly })
      : ask(column, depth);
  const answer = await askAsGiven(depth);

  const subject = { id, name: found.name, type: found.type, version, column };
  const columns = level === "column" && column === null ? await columnsOf(reader, subject) : [];
  // One step more shows where the depth cuts the picture off.
  const further = depth === "all" ? depth : Math.min(depth + 1, Number.MAX_SAFE_INTEGER);
  const reached =
    columns.length > 0
      ? await everyColumn(columns, (each) => ask(each, further), directOnly ? [] : answer.rows)
      : answer.rows.some(({ distance }) => distance === depth)
        ? (await askAsGiven(further)).rows
        : [];
  const isBeyond = ({ distance }: Hop): boolean => depth !== "all" && distance > depth;
  const rows = columns.length > 0 ? reached.filter((hop) => !isBeyond(hop)) : answer.rows;
  const ends = [subject, ...rows.flatMap((hop) => [sourceEnd(hop), targetEnd(hop)])];
  return {
    level,
    subject,
    rows,
    // With a version, each write is a hop of its own.
    hops: version === null && level !== "version" ? await asLines(graph, rows) : rows,
    beyond: reached.filter(isBeyond),
    columns: level === "column" ? await outerColumns(graph, ends, version !== null) : new Map(),
    unsourced: await unsourcedAmong(reader, ends),
    caveats: unique([...found.caveats, ...answer.caveats]),
  };
}

/** A hop has the certainty of its newest write, and its line that of all. */
async function asLines(graph: LineageGraph, hops: readonly Hop[]): Promise<Hop[]> {
  const certainty = await lineCertainty(graph, unique(hops.map((hop) => nodeOf(targetEnd(hop)))));
  return hops.map((hop) => ({
    ...hop,
    certainty: certainty(nodeOf(sourceEnd(hop)), nodeOf(targetEnd(hop)), hop.certainty),
  }));
}

const OUTER_COLUMNS = `
  SELECT table_id AS id, version, column_name AS name
  FROM (SELECT unnest($ids::JSON::BIGINT[]) AS table_id, unnest($versions::JSON::BIGINT[]) AS version)
  JOIN _derived.states USING (table_id) JOIN _derived.schema_columns USING (schema_id)
  WHERE version BETWEEN from_version AND to_version AND parent_position IS NULL`;

/** By their names today, as hops have them. They are those of the graph's time, or of the newest version that was met. */
async function outerColumns(
  graph: LineageGraph,
  ends: readonly End[],
  byVersion: boolean,
): Promise<Lineage["columns"]> {
  const ids = unique(ends.flatMap(({ id }) => id ?? []));
  const tables = await tablesThen(graph, ids);
  const met = new Map<number | null, number>();
  for (const { id, version } of byVersion ? ends : [])
    if (version !== null) met.set(id, Math.max(version, met.get(id) ?? 0));
  const versions = ids.map((id) => met.get(id) ?? tables.get(id)?.version ?? -1);
  const rows = await graph.reader.rows<{ id: number; version: number; name: string }>(OUTER_COLUMNS, { ids, versions });
  return new Map(
    [...groupBy(rows, ({ id }) => id)].map(([id, own]) => [
      id,
      own.map(({ version, name }) => shownColumn(graph.nameToday(id, version, name))),
    ]),
  );
}

async function everyColumn(
  columns: readonly string[],
  ask: (column: string) => Promise<Answer<Hop>>,
  wholeTable: readonly Hop[],
): Promise<Hop[]> {
  const nearest = new Map<string, Hop>();
  for (const column of columns) {
    for (const hop of (await ask(column)).rows) {
      const key = JSON.stringify({ ...hop, distance: 0 });
      if (hop.distance < (nearest.get(key)?.distance ?? Number.POSITIVE_INFINITY)) nearest.set(key, hop);
    }
  }
  // A neighbour that uses no column, as count(*) does, is still a neighbour.
  const pairOf = (hop: Hop): string => JSON.stringify([nodeOf(sourceEnd(hop)), nodeOf(targetEnd(hop))]);
  const pairs = new Set([...nearest.values()].map(pairOf));
  const unmapped = wholeTable.filter((hop) => hop.distance === 1 && !pairs.has(pairOf(hop)));
  return [...nearest.values(), ...unmapped].sort((a, b) => a.distance - b.distance);
}

async function newestVersion(reader: Reader, id: number, time: number | undefined): Promise<number | null> {
  const [row] = await reader.rows<{ version: number | null }>(
    `SELECT max(version) AS version FROM _derived.commits
     WHERE table_id = $id AND ($time::BIGINT IS NULL OR epoch_ms(committed_at) <= $time)`,
    { id, time: time ?? null },
  );
  return row?.version ?? null;
}

/** A struct stands for its fields. What is not crawled has the columns that its edges name. */
async function columnsOf(reader: Reader, { id, name, version }: End): Promise<string[]> {
  const rows = await (id === null
    ? reader.rows<{ column_name: string }>(
        `SELECT source_column AS column_name FROM column_graph WHERE source_table_id IS NULL AND source_table = $name
         UNION SELECT target_column FROM column_graph
         WHERE target_table_id IS NULL AND target_table = $name AND target_column IS NOT NULL ORDER BY 1`,
        { name },
      )
    : reader.rows<{ column_name: string }>(
        `SELECT column_name FROM _derived.states JOIN _derived.schema_columns USING (schema_id) JOIN tables USING (table_id)
         WHERE table_id = $id AND coalesce($version, latest_version) BETWEEN from_version AND to_version
           AND parent_position IS NULL ORDER BY position`,
        { id, version },
      ));
  return rows.map(({ column_name }) => column_name);
}

async function unsourcedAmong(reader: Reader, ends: readonly End[]): Promise<Set<number | string>> {
  const nodes = unique(ends.map(nodeOf));
  const [ids, names] = ["number", "string"].map((kind) => nodes.filter((node) => typeof node === kind));
  const explained = await reader.rows<{ id: number | null; name: string | null }>(
    `SELECT table_id AS id, NULL AS name FROM _derived.histories
     WHERE table_id IN (SELECT unnest($ids::JSON::BIGINT[])) AND NOT has_unsourced AND NOT has_unseen
     UNION SELECT NULL, target_name FROM _derived.object_edges WHERE target_name IN (SELECT unnest($names::JSON::VARCHAR[]))`,
    { ids: ids ?? [], names: names ?? [] },
  );
  const known = new Set(explained.map(({ id, name }) => id ?? name));
  return new Set(nodes.filter((node) => !known.has(node)));
}
