import { times } from "./helpers.js";

/** Queries of the sizes that dbt and ORMs reach, with the number of edges into columns that each must give. */
export const LARGE_QUERIES: {
  name: string;
  size: number;
  sql: (size: number) => string;
  edges: (size: number) => number;
}[] = [
  {
    name: "chained CTEs",
    size: 200,
    sql: (n) =>
      `WITH c0 AS (SELECT a FROM s), ${times(n, (i) => `c${i + 1} AS (SELECT a + a AS a FROM c${i} WHERE a > ${i})`).join(", ")} SELECT a FROM c${n}`,
    edges: () => 1,
  },
  {
    name: "columns",
    size: 2000,
    sql: (n) => `SELECT ${times(n, (i) => `upper(a${i}) || 'x' AS b${i}`).join(", ")} FROM s`,
    edges: (n) => n,
  },
  {
    name: "replaced columns",
    size: 2000,
    sql: (n) =>
      `SELECT * REPLACE (${times(n, (i) => `-a${i} AS a${i}`).join(", ")}) FROM (SELECT ${times(n, (i) => `a${i}`).join(", ")} FROM s)`,
    edges: (n) => n,
  },
  {
    name: "UNION branches",
    size: 500,
    sql: (n) => times(n, (i) => `SELECT a, b FROM s${i}`).join(" UNION ALL "),
    edges: (n) => 2 * n,
  },
  {
    name: "nested subqueries",
    size: 200,
    sql: (n) => `${"SELECT a FROM (".repeat(n)}SELECT a FROM s${") AS x".repeat(n)}`,
    edges: () => 1,
  },
  {
    name: "nested calls",
    size: 200,
    sql: (n) => `SELECT ${"replace(".repeat(n)}a${", 'x', 'y')".repeat(n)} AS b FROM s`,
    edges: () => 1,
  },
  {
    name: "joins",
    size: 200,
    sql: (n) => `SELECT s.a FROM s ${times(n, (i) => `JOIN s${i} ON s${i}.a = s.a`).join(" ")}`,
    edges: () => 1,
  },
  {
    name: "ORs",
    size: 5000,
    sql: (n) => `SELECT a FROM s WHERE ${times(n, (i) => `b = ${i}`).join(" OR ")}`,
    edges: () => 1,
  },
  {
    name: "WHENs",
    size: 2000,
    sql: (n) => `SELECT CASE ${times(n, (i) => `WHEN a = ${i} THEN 'x'`).join(" ")} END AS b FROM s`,
    edges: () => 1,
  },
];
