import { expect, test } from "vitest";
import { extractSqlLineage } from "../../src/sql/extract.js";

const lineageOf = (expression: string) => extractSqlLineage(`CREATE TABLE t AS SELECT ${expression} AS x FROM s`);

test.for([
  "a BETWEEN b + 1 AND c = d",
  "a IS NULL BETWEEN b AND c",
  "a IN (b) = c",
  "a IN (b) IS NULL + c",
  "a NOT SIMILAR TO b ESCAPE c",
  "a << ANY (b)",
  "CASE a WHEN b THEN c WHEN d THEN e ELSE f END",
])("%s is read", async (expression) => {
  const { columns, problems } = await lineageOf(expression);
  expect(problems).toEqual([]);
  expect(columns.map(({ source }) => source.column).toSorted()).toEqual(expression.match(/[a-f]/g));
});

test.for([
  "a BETWEEN b",
  "a BETWEEN b OR c AND d",
  "a BETWEEN b = c AND d",
  "a BETWEEN b IS NULL AND c",
  "a IN (b) + c",
  "a SIMILAR b",
  "CASE WHEN a END",
  "CASE WHEN a ELSE b END",
  "CASE WHEN a THEN b THEN c END",
  "CASE WHEN a THEN b ELSE c ELSE d END",
  "CASE WHEN a THEN b ELSE c WHEN d THEN e END",
  "CASE WHEN a BETWEEN b THEN c END",
])("%s is refused", async (expression) => {
  const { problems } = await lineageOf(expression);
  expect(problems).toMatchObject([{ code: "sql-syntax", column: 26 }]);
});
