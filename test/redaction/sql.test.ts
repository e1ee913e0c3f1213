import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { extractSqlLineage } from "../../src/index.js";
import { redactSql } from "../../src/redaction/sql.js";
import { CASES } from "../sql/case-files.js";

const hash = (value: string) => createHash("sha256").update(value).digest("hex").slice(0, 16);

test("the SQL cases have the same lineage once they are redacted", { timeout: 60_000 }, async () => {
  const lineageOf = async (sql: string, { dialect, schemas }) => {
    const { columns, tables, problems } = await extractSqlLineage(sql, { dialect, schemas });
    const edges = new Set(columns.map(({ expression: _, ...edge }) => JSON.stringify(edge)));
    return JSON.stringify([[...edges].sort(), tables, problems.map(({ code }) => code)]);
  };
  const differing: string[] = [];
  let changed = 0;
  for (const one of CASES) {
    const redacted = redactSql(one.sql, one.dialect, hash);
    if (redacted !== one.sql) changed++;
    if ((await lineageOf(redacted, one)) !== (await lineageOf(one.sql, one))) differing.push(one.name);
  }
  // In these a literal is the name of a column, and nothing tells it from a value.
  expect(differing).toEqual([
    "realistic.sql: an alias in single quotes (mysql, no schemas)",
    "statements.sql: a bare select",
  ]);
  expect(changed).toBeGreaterThan(100);
});

test.each([
  "SELECT trim(BOTH 'SECRET' FROM 'SECRET'), trim(FROM 'SECRET'), extract(year FROM 'SECRET'), substring(a FROM 4242) FROM t",
  "SELECT a IS DISTINCT FROM 'SECRET', 'SECRET' FROM t JOIN u ON a IS NOT DISTINCT FROM 'SECRET' WHERE b IN ('SECRET', 4242)",
  "SELECT * FROM VALUES ('SECRET', 4242), ('SECRET', 4242) AS v",
  "SELECT * FROM VALUES 'SECRET', 'SECRET'",
  "SELECT * FROM t, explode(array('SECRET', 'SECRET')), range(1, 4242)",
  "SELECT a FROM t GROUP BY a + 4242, f(a, 4242), (a IN (1, 4242)) ORDER BY a = 4242, 4242 * a LIMIT 1, 4242",
  "SELECT named_struct('a', 'SECRET'), map('SECRET', 4242), m['SECRET'], get_json_object(j, '$.SECRET') FROM t",
  "SELECT from_json('SECRET', 'a int'), stack(1, 4242), char(4242), timestamp(4242), decimal(4242) FROM t",
  "SELECT * FROM t PIVOT (sum(a * 4242) FOR b IN ('SECRET' AS s, 4242 n)) WHERE c IN ('SECRET')",
  "SELECT \"SECRET\", r'SECRET', $$SECRET$$, x'4242', 4242.5e3, -4242L, DATE 'SECRET' -- SECRET\n/*+ SECRET */ FROM t",
  "SELECT * FROM t WHERE location = 'SECRET' AND path = 'SECRET' AND version = 4242 AND f(path => 'SECRET')",
  "SELECT CASE WHEN location THEN 'SECRET' END, a-4242 FROM t JOIN u ON a-4242 > 0",
  "SELECT * FROM parquet.`s3://lake/t/name=SECRET/n=4242/*.parquet`, read_files('/in/day=SECRET/', password => 'SECRET')",
  "SET spark.x = SECRET words; SET y=SECRET; INSERT INTO t PARTITION (a = SECRET, b = 'SECRET', c=4242) VALUES (4242)",
  "UPDATE t SET a = 'SECRET', b = 4242 WHERE c = 'it\\'s SECRET'",
  "SELECT 'C:\\', 'SECRET', 'SECRET' FROM t",
  "CREATE TABLE t (a int DEFAULT 4242 COMMENT 'SECRET') OPTIONS (path '/t', password 'SECRET') TBLPROPERTIES ('k' = 'SECRET')",
  "CREATE FUNCTION f() RETURNS int LANGUAGE PYTHON AS $$ return 'SECRET' $$; EXECUTE IMMEDIATE 'SECRET' USING 'SECRET', 4242",
  "COPY INTO t FROM 's3://in' WITH (CREDENTIAL (AWS_KEY = 'SECRET')) FILES = ('SECRET')",
])("no value is left in %s", (sql) => {
  expect(redactSql(sql, "spark", () => "aa")).not.toMatch(/SECRET|4242/);
});

test("versions, locations and names stay, and equal values get equal hashes", () => {
  const kept =
    "SELECT named_struct('k', CAST(a AS DECIMAL(10, 2))) FROM t VERSION AS OF 3, u@v4, delta.`/lake/env=prod/w` TIMESTAMP AS OF '2024-01-01', table_changes('x', 1, 2), IDENTIFIER('y') GROUP BY 1";
  expect(redactSql(kept, "spark", hash)).toBe(kept);
  expect(redactSql(`a = 'x' OR b = "x" OR c = 7`, "spark", hash)).toBe(
    `a = 'redacted_${hash("x")}' OR b = 'redacted_${hash("x")}' OR c = 0x${hash("7")}`,
  );
});
