import fc from "fast-check";
import { expect, test } from "vitest";
import { extractSqlLineage } from "../../src/sql/extract.js";
import { expectedEdges, GENERATED_SCHEMAS, generatedQuery } from "./generated-queries.js";

async function lineageOf(sql: string, schemas: Record<string, string[]>) {
  const { columns, problems } = await extractSqlLineage(`CREATE TABLE out AS ${sql}`, { schemas });
  const edges = columns.flatMap(({ source, target }) =>
    target.column ? `out.${target.column} <- ${source.table}.${source.column}` : [],
  );
  return { edges: [...new Set(edges)].sort(), problems };
}

test("generated queries have exactly the lineage that they were built with", async () => {
  await fc.assert(
    fc.asyncProperty(generatedQuery(4), async (query) => {
      expect(await lineageOf(query.sql, GENERATED_SCHEMAS)).toEqual({ edges: expectedEdges(query), problems: [] });
    }),
    { seed: 3, numRuns: 150 },
  );
});

test("with schemas withheld, no edge is false and every gap has a problem", async () => {
  await fc.assert(
    fc.asyncProperty(generatedQuery(3), fc.subarray(Object.entries(GENERATED_SCHEMAS)), async (query, known) => {
      const { edges, problems } = await lineageOf(query.sql, Object.fromEntries(known));
      const expected = expectedEdges(query);
      expect(edges.filter((edge) => !expected.includes(edge))).toEqual([]);
      if (problems.length === 0) expect(edges).toEqual(expected);
    }),
    { seed: 4, numRuns: 300 },
  );
});

test("any chain of operators keeps all its columns", async () => {
  const operator = fc.constantFrom(
    ..."+ - * / % DIV || & | ^ << = <> <=> >= AND OR LIKE RLIKE".split(" "),
    "NOT ILIKE",
    "IS DISTINCT FROM",
    "BETWEEN 1 AND",
    "IS NULL OR",
    "IS TRUE =",
    "IN (1) AND NOT",
    "IN (1) =",
  );
  await fc.assert(
    fc.asyncProperty(fc.array(operator, { maxLength: 4 }), async (operators) => {
      const expression = operators.reduce((text, next, index) => `${text} ${next} x${index + 1}`, "x0");
      const { edges, problems } = await lineageOf(`SELECT ${expression} AS a FROM s`, {});
      expect({ count: edges.length, problems }).toEqual({ count: operators.length + 1, problems: [] });
    }),
    { seed: 5, numRuns: 200 },
  );
});
