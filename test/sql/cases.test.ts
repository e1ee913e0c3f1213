import { expect, test } from "vitest";
import { extractSqlLineage } from "../../src/sql/extract.js";
import { looksLikeSql } from "../../src/sql/looks-like-sql.js";
import { CASES } from "./case-files.js";

const sorted = (texts: string[]) => [...new Set(texts)].sort();

test.for(CASES)("$name", async ({ sql, dialect, schemas, edges, rows, tables, problems }) => {
  const got = await extractSqlLineage(sql, { dialect, schemas });
  const into = got.columns.filter(({ target }) => target.column !== null);
  const whole = got.columns.filter(({ target }) => target.column === null);
  expect(
    {
      edges: sorted(
        into.map(({ source, target }) => `${target.table}.${target.column} <- ${source.table}.${source.column}`),
      ),
      rows:
        rows && sorted(whole.map(({ source, transformation }) => `${transformation} ${source.table}.${source.column}`)),
      tables:
        tables &&
        sorted(
          got.tables.map((edge) =>
            `${edge.source}${edge.source_version === null ? "" : `@${edge.source_version}`} > ${edge.target}`.trim(),
          ),
        ),
      problems: sorted(got.problems.map(({ code }) => code)),
    },
    got.problems.map(({ message }) => message).join("\n"),
  ).toEqual({ edges, rows, tables, problems });
});

test("every case looks like SQL", () => {
  expect(CASES.filter(({ sql }) => !looksLikeSql(sql)).map(({ name }) => name)).toEqual([]);
});
