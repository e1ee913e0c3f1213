import { DeltaLineageError } from "../core/errors.js";

/** The differences between dialects that change where a column comes from. Syntax that cannot mislead is accepted in all. */
export interface Dialect {
  readonly name: string;
  /** `"a"` is a string, not a name. */
  readonly doubleQuotedStrings: boolean;
  readonly backslashEscapes: boolean;
  readonly nestedComments: boolean;
  /** `x -> …` in a call is a lambda, not a JSON operator. */
  readonly lambdas: boolean;
  /** `payload:device.os` is a path into JSON. */
  readonly colonPaths: boolean;
  /** Where an alias of the select list can be used, besides the clauses that follow grouping. */
  readonly aliasReuse: "none" | "select" | "select-and-where";
}

const STANDARD = {
  doubleQuotedStrings: false,
  backslashEscapes: false,
  nestedComments: false,
  lambdas: true,
  colonPaths: false,
  aliasReuse: "none",
} as const;
const HIVE = { ...STANDARD, doubleQuotedStrings: true, backslashEscapes: true } as const;
const SPARK = { ...HIVE, nestedComments: true, colonPaths: true, aliasReuse: "select" } as const;

const DEFAULT: Dialect = { ...SPARK, name: "databricks" };
const ALL: readonly Dialect[] = [
  { ...SPARK, name: "spark" },
  DEFAULT,
  { ...HIVE, name: "hive" },
  { ...STANDARD, name: "trino" },
  { ...STANDARD, name: "duckdb", nestedComments: true, aliasReuse: "select-and-where" },
  { ...STANDARD, name: "flink" },
  { ...STANDARD, name: "snowflake", backslashEscapes: true, colonPaths: true, aliasReuse: "select-and-where" },
  { ...STANDARD, name: "postgres", nestedComments: true, lambdas: false },
  { ...STANDARD, name: "redshift", lambdas: false, aliasReuse: "select-and-where" },
  { ...HIVE, name: "bigquery", lambdas: false },
  { ...HIVE, name: "mysql", lambdas: false },
  { ...STANDARD, name: "tsql", nestedComments: true, lambdas: false },
  { ...STANDARD, name: "ansi" },
];

const SYNONYMS = new Map([
  ["sparksql", "spark"],
  ["apachespark", "spark"],
  ["pyspark", "spark"],
  ["spark2", "spark"],
  ["spark3", "spark"],
  ["delta", "spark"],
  ["databrickssql", "databricks"],
  ["dbsql", "databricks"],
  ["hiveql", "hive"],
  ["hql", "hive"],
  ["presto", "trino"],
  ["prestodb", "trino"],
  ["prestosql", "trino"],
  ["athena", "trino"],
  ["starburst", "trino"],
  ["flinksql", "flink"],
  ["postgresql", "postgres"],
  ["pg", "postgres"],
  ["googlesql", "bigquery"],
  ["mariadb", "mysql"],
  ["mssql", "tsql"],
  ["sqlserver", "tsql"],
  ["generic", "ansi"],
  ["datafusion", "ansi"],
]);

const WITH_QUOTED_NAMES = new Map(ALL.map((dialect) => [dialect, { ...dialect, doubleQuotedStrings: false }]));

/** The dialect as it is under a setting such as Spark's `ansi.doubleQuotedIdentifiers`. */
export function withQuotedNames(dialect: Dialect): Dialect {
  return WITH_QUOTED_NAMES.get(dialect) ?? dialect;
}

export function isSpark({ name }: Dialect): boolean {
  return name === "spark" || name === "databricks";
}

export const DIALECTS: readonly string[] = ALL.map((dialect) => dialect.name);

/** The name in `DIALECTS` that `name` stands for, or null. */
export function knownDialect(name: string): string | null {
  if (DIALECTS.includes(name)) return name;
  const plain = name.toLowerCase().replace(/[\s_-]/g, "");
  return DIALECTS.includes(plain) ? plain : (SYNONYMS.get(plain) ?? null);
}

/** For a dialect that a person gave, where a misspelling is wrong usage and not a problem in a log. */
export function checkDialect(dialect: string | undefined): void {
  if (dialect !== undefined && knownDialect(dialect) === null) {
    throw new DeltaLineageError("usage", `"${dialect}" is not a known dialect.`, `Use one of ${DIALECTS.join(", ")}.`);
  }
}

/** An unknown dialect is read as Databricks SQL, which contains Spark's. */
export function dialectNamed(name: string | null): Dialect {
  return ALL.find((dialect) => dialect.name === name) ?? DEFAULT;
}
