/** The columns that no lineage shows to be copies, and that may well hold the value. They count only where they do. */
import { addIfNew, getOrAdd, unique } from "../../core/collections.js";
import { fold } from "../../core/reference.js";
import type { LineageGraph } from "../../graph/graph.js";
import { type NodeId, type Point, pointKey } from "../../graph/model.js";
import { WANTED } from "../../registry/wanted.js";
import { ColumnNames, plainName } from "./column-names.js";
import { type Copies, carries } from "./copies.js";
import { UNRECORDED } from "./scope.js";

export interface Suspects {
  /** By table, its columns' names today. */
  readonly columns: ReadonlyMap<number, ReadonlySet<string>>;
  /** Tables in which a write with no record may have put the value into any text column. */
  readonly anyText: ReadonlySet<number>;
}

export const NO_SUSPECTS: Suspects = { columns: new Map(), anyText: new Set() };

/** Stands for a row's `detail` until a suspect's places are summed up. */
export const IN_SUSPECT = "in a column that is not a known copy";

// Either end of a copy may be the one that recorded nothing.
const NAMESAKES = `
  SELECT table_id, column_name, max(to_version) AS version FROM _derived.states JOIN _derived.schema_columns USING (schema_id)
  WHERE list_has_any([lower(column_name), lower(field_name)], list_transform($names::JSON::VARCHAR[], lambda name: lower(name)))
    AND (table_id IN (${UNRECORDED}) OR $subject IN (${UNRECORDED})) GROUP BY ALL`;

// What is not crawled may be a view or an export of a copy.
const UNCRAWLED = "SELECT DISTINCT source_name FROM _derived.edges WHERE source_table_id IS NULL";

// A condition with a literal has no text here, so it pairs only the columns of joins.
const COMPARED = `
  WITH used AS (
    SELECT DISTINCT target_table_id, source_table_id AS id, source_name AS name, source_column, transformation,
      coalesce(expression, '') AS expression
    FROM (SELECT DISTINCT target_table_id, source_table_id, source_name, mapping_id FROM _derived.edges)
    JOIN _derived.mappings USING (mapping_id) WHERE transformation = 'join' OR transformation = 'filter' AND expression <> '')
  SELECT DISTINCT a.id, a.source_column AS own, b.id AS other_id, b.name AS other_name, b.source_column AS other, expression
  FROM used a JOIN used b USING (target_table_id, transformation, expression) WHERE a.id ${WANTED} AND a.id IS DISTINCT FROM b.id`;

interface Compared {
  readonly id: number;
  readonly own: string;
  readonly other_id: number | null;
  readonly other_name: string;
  readonly other: string;
  readonly expression: string;
}

/** A value that is not `isDistinctive`, such as 7, is in many columns by chance, so fewer are suspected. */
export async function findSuspects(
  graph: LineageGraph,
  subject: Point & { column: string },
  copies: Copies["columns"],
  isDistinctive: boolean,
): Promise<Suspects> {
  const { reader } = graph;
  const lookup = new ColumnNames(graph);
  const pointsOf = async (node: NodeId, name: string): Promise<Point[]> =>
    (typeof node === "number" ? await lookup.called(node, name) : [name]).map((column) => ({ node, column }));
  const isCopy = ({ node, column }: Point): boolean => copies.get(Number(node))?.has(column ?? "") ?? false;

  const copied = isDistinctive ? [...copies.values()].flatMap((own) => [...own.keys()]) : [];
  const whole = [subject.column, ...copied].map((name) => plainName(name));
  const names = unique(isDistinctive ? [...whole, ...whole.map(lastName)] : whole);
  const namesakes = await reader.all<{ table_id: number; column_name: string; version: number }>(NAMESAKES, {
    // JavaScript lowers İ and a final Σ in another way than DuckDB, and a namesake may be in either.
    names: [...names, ...names.map((name) => name.toLowerCase())],
    subject: typeof subject.node === "number" ? subject.node : -1,
  });
  let wave: Point[] = namesakes.map(({ table_id, version, column_name }) => ({
    node: table_id,
    column: graph.nameToday(table_id, version, column_name),
  }));
  for (const { source_name } of await reader.all<{ source_name: string }>(UNCRAWLED))
    for (const column of names) wave.push({ node: source_name, column });
  for (const pair of await reader.all<Compared>(COMPARED, { ids: [...copies.keys()] }))
    if (areEqual(pair) && (await pointsOf(pair.id, pair.own)).some(isCopy))
      wave.push(...(await pointsOf(pair.other_id ?? pair.other_name, pair.other)));

  const columns = new Map<number, Set<string>>();
  const seen = new Set<string | number>();
  const finder = graph.linkFinder("source", { withCandidates: true });
  while (wave.length > 0) {
    const points = wave.filter((point) => !isCopy(point) && addIfNew(seen, pointKey(point)));
    wave = [];
    await finder.load(points);
    for (const point of points) {
      const column = point.column ?? "";
      if (typeof point.node === "number") getOrAdd(columns, point.node, () => new Set()).add(column);
      for (const link of finder.linksAt(point)) {
        if (link.flow === null) wave.push(...(await pointsOf(link.table.id, plainName(column))));
        else if (carries(link)) wave.push({ node: link.table.id, column: link.flow.target });
      }
    }
  }
  const unrecorded = isDistinctive ? await reader.all<{ table_id: number }>(UNRECORDED) : [];
  return { columns, anyText: new Set(unrecorded.map(({ table_id }) => table_id).filter((id) => copies.has(id))) };
}

function lastName(column: string): string {
  return column.slice(column.lastIndexOf(".") + 1);
}

/** One condition may compare several pairs of columns. */
function areEqual({ own, other, expression }: Compared): boolean {
  const names = [own, other].map((name) => fold(lastName(name)));
  const parts = fold(expression).split(/\s(?:and|or)\s/);
  const has = (part: string, name: string): boolean =>
    /^\w+$/.test(name) ? part.split(/\W+/).includes(name) : part.includes(name);
  return expression === "" || parts.some((part) => names.every((name) => has(part, name)));
}
