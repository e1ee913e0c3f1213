/** Nested queries whose lineage is known because each step that builds the SQL also builds the answer. */
import fc from "fast-check";

export const GENERATED_SCHEMAS = { t0: ["a", "b", "c"], t1: ["a", "b", "c"], t2: ["a", "b", "c"] };
const NAMES = ["a", "b", "c"];

export interface Generated {
  readonly sql: string;
  /** The sources of the columns a, b and c. Every query has just these, so a name taken from the wrong scope shows. */
  readonly sources: readonly (readonly string[])[];
}

/** `$1` and `$2` are columns. Each form uses both. */
const FORMS = [
  "$1 + $2 * 2",
  "coalesce($1, $2)",
  "CASE WHEN $1 IS NOT NULL AND NOT $1 IN (1, 2) THEN $2 END",
  "if($1 BETWEEN 1 AND 5, -$2, 0)",
  "sum($1) OVER (PARTITION BY $2)",
  "CAST($1 AS STRING) || 'x' LIKE $2",
  "transform(array($1), z -> z + $2)[0]",
];

const table = fc.constantFrom("t0", "t1", "t2").map(
  (name): Generated => ({
    sql: `SELECT * FROM ${name}`,
    sources: NAMES.map((column) => [`${name}.${column}`]),
  }),
);
const item = fc.tuple(fc.option(fc.constantFrom(...FORMS)), fc.nat(5), fc.nat(5));
const items = fc.tuple(item, item, item);

function select(
  chosen: readonly [string | null, number, number][],
  inputs: Record<string, Generated>,
  from: string,
): Generated {
  const columns = Object.entries(inputs).flatMap(([prefix, { sources }]) =>
    NAMES.map((name, index) => ({ text: prefix + name, sources: sources[index] ?? [] })),
  );
  const built = chosen.map(([form, ...picks]) => {
    const used = picks.slice(0, form ? 2 : 1).flatMap((pick) => columns[pick % columns.length] ?? []);
    const text = (form ?? "$1").replace(/\$(\d)/g, (_, number) => used[Number(number) - 1]?.text ?? "");
    return { text, sources: [...new Set(used.flatMap(({ sources }) => sources))] };
  });
  const list = built.map(({ text }, index) => `${text} AS ${NAMES[index]}`).join(", ");
  return { sql: `SELECT ${list} FROM ${from}`, sources: built.map(({ sources }) => sources) };
}

function union(left: Generated, right: Generated): Generated {
  const sources = left.sources.map((own, index) => [...new Set([...own, ...(right.sources[index] ?? [])])]);
  return { sql: `(${left.sql}) UNION ALL (${right.sql})`, sources };
}

export function generatedQuery(depth: number): fc.Arbitrary<Generated> {
  if (depth === 0) return table;
  const inner = fc.oneof({ arbitrary: table, weight: 1 }, { arbitrary: generatedQuery(depth - 1), weight: 3 });
  const forms: ((one: Generated, other: Generated, chosen: [string | null, number, number][]) => Generated)[] = [
    (one, _, chosen) => select(chosen, { "": one }, `(${one.sql}) AS x WHERE a > 0`),
    (one, other, chosen) =>
      select(chosen, { "x.": one, "y.": other }, `(${one.sql}) AS x LEFT JOIN (${other.sql}) AS y ON x.a = y.b`),
    (one, other, chosen) =>
      select(chosen, { "": one }, `(${one.sql}) AS x WHERE b IN (SELECT c FROM (${other.sql}) AS y)`),
    (one, other, chosen) => {
      const body = select(chosen, { "w.": one, "y.": other }, `w, (${other.sql}) AS y`);
      return { ...body, sql: `WITH w AS (${one.sql}) ${body.sql}` };
    },
    (one) => ({
      sql: `WITH t0 (b, c, a) AS (${one.sql}) SELECT a, b, c FROM t0`,
      sources: [2, 0, 1].map((index) => one.sources[index] ?? []),
    }),
    (one, other) => ({
      sql: `SELECT x.* EXCEPT (c), (SELECT max(y.c) FROM (${other.sql}) AS y WHERE y.a = x.c) AS c FROM (${one.sql}) AS x`,
      sources: [...one.sources.slice(0, 2), other.sources[2] ?? []],
    }),
    union,
  ];
  return fc
    .tuple(fc.constantFrom(...forms), inner, inner, items)
    .map(([form, one, other, chosen]) => form(one, other, chosen));
}

export function expectedEdges({ sources }: Generated): string[] {
  return sources.flatMap((own, index) => own.map((source) => `out.${NAMES[index]} <- ${source}`)).sort();
}
