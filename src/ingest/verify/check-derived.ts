/** Compares the derived rows that a registry holds with those of a rebuild. */
import { groupBy } from "../../core/collections.js";
import type { JsonObject } from "../../core/json.js";
import { counted, valueText } from "../../core/words.js";
import type { Database } from "../../duckdb/database.js";
import { MEMORY_VARIABLE } from "../../duckdb/memory-limit.js";
import { sqlText } from "../../duckdb/quote.js";
import { MOST_DIFFERENCES, type Report } from "./report.js";

/** Where crawls rightly leave other rows than a rebuild does. Each gives the rows of one side that are compared. */
type Rule = (own: string, other: string) => string;

/** Crawls leave behind what nothing refers to any more. */
const inUse =
  (key: string): Rule =>
  (own, other) =>
    own.startsWith("_found") ? `FROM ${own} SEMI JOIN ${other} USING (${key})` : `FROM ${own}`;

/** What tells a crawl where to look again. More of it only costs time. */
const atLeast: Rule = (own, other) =>
  own.startsWith("_found") ? `FROM ${own} INTERSECT FROM ${other}` : `SELECT DISTINCT * FROM ${own}`;

const RULES: Readonly<Record<string, Rule>> = {
  templates: inUse("template_id"),
  mappings: inUse("mapping_id"),
  schema_blocks: inUse("schema_id"),
  block_columns: inUse("block_id"),
  lookups: atLeast,
  statement_keys: atLeast,
  stream_sources: atLeast,
  // A status that is left open is worked out by the question that needs it.
  links: (own, other) => `
    SELECT l.* REPLACE (CASE WHEN o.target_table_id IS NULL THEN l.status END AS status) FROM ${own} l
    LEFT JOIN (FROM ${other} WHERE status IS NULL) o ON o.target_table_id = l.target_table_id
      AND o.source_table_id IS NOT DISTINCT FROM l.source_table_id AND o.source_name IS NOT DISTINCT FROM l.source_name`,
};

const RELATIONS = `
  SELECT table_name AS name, list(column_name) AS columns FROM duckdb_columns()
  SEMI JOIN duckdb_tables() USING (database_name, schema_name, table_name)
  WHERE database_name = current_database() AND schema_name = '_derived' GROUP BY 1 ORDER BY 1`;

// The crawl that held these back may have had less memory, or this rebuild may.
const HELD = `
  (SELECT table_id, stage FROM _found._derived.backlog EXCEPT SELECT table_id, stage FROM _derived.backlog)
  UNION ALL SELECT table_id, stage FROM _derived.backlog WHERE contains(fix, '${MEMORY_VARIABLE}')`;

const MOST_ROWS = 50_000;
const LONGEST_VALUE = 80;

interface Relation {
  readonly name: string;
  readonly columns: readonly string[];
}

interface OddRow {
  readonly table_id: number | null;
  readonly version: number | null;
  readonly is_found: boolean;
  readonly row: JsonObject;
}

/** `database` has been rebuilt, and `found` is a copy of the file as it was. */
export async function checkDerived(database: Database, found: string, report: Report): Promise<void> {
  const relations = await database.rows<Relation>(RELATIONS);
  await database.run(`ATTACH ${sqlText(found)} AS _found (READ_ONLY)`);
  try {
    if ((await database.rows(HELD)).length > 0) {
      const fix = `Run \`delta-lineage rebuild\`, with a larger ${MEMORY_VARIABLE} if \`problems\` says so.`;
      report.add("derived", "failed", `Some rows could not be derived, so none were compared. ${fix}`);
      return;
    }
    for (const relation of relations) {
      const odd = await oddRows(database, relation);
      for (const rows of groupBy(odd, ({ table_id, version }) => `${table_id}/${version}`).values())
        report.add("derived", "differs", `In _derived.${relation.name}, ${describe(rows)}.`, rows[0]);
    }
    report.pass("derived", "The derived rows are the same as a rebuild would give.");
  } finally {
    await database.run("DETACH _found");
  }
}

async function oddRows(database: Database, { name, columns }: Relation): Promise<OddRow[]> {
  const [held, rebuilt] = [`_found._derived.${name}`, `_derived.${name}`];
  const rule = RULES[name] ?? ((own) => `FROM ${own}`);
  const [found, given] = [`(${rule(held, rebuilt)})`, `(${rule(rebuilt, held)})`];
  const sumOf = (rows: string): string => `(SELECT sum(hash(hash(r))) FROM ${rows} r)`;
  if ((await database.rows(`SELECT 1 WHERE ${sumOf(found)} IS DISTINCT FROM ${sumOf(given)}`)).length === 0) return [];
  const column = (...names: string[]): string => names.find((each) => columns.includes(each)) ?? "NULL::BIGINT";
  const only = (own: string, other: string): string => `
    SELECT ${column("table_id", "target_table_id")} AS table_id, ${column("version", "target_version", "from_version")} AS version,
      ${own === found} AS is_found, r AS row
    FROM (FROM ${own} EXCEPT ALL FROM ${other}) r`;
  return database.all<OddRow>(`
    FROM (${only(found, given)} UNION ALL ${only(given, found)})
    QUALIFY dense_rank() OVER (PARTITION BY table_id ORDER BY version) <= ${MOST_DIFFERENCES} LIMIT ${MOST_ROWS}`);
}

function describe(rows: readonly OddRow[]): string {
  const [found, given] = [rows.filter((row) => row.is_found), rows.filter((row) => !row.is_found)];
  const [a, b] = [found[0]?.row, given[0]?.row];
  if (!b) return `a rebuild does not give ${counted(found.length, "row")}`;
  if (!a) return `${counted(given.length, "row")} that a rebuild gives ${given.length > 1 ? "are" : "is"} missing`;
  if (rows.length > 2) return `a rebuild gives ${counted(given.length, "other row")} in place of ${found.length}`;
  const shown = (row: JsonObject, key: string): string => {
    const text = row[key] === null ? "NULL" : valueText(row[key] ?? null);
    return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE).toWellFormed()}…` : text;
  };
  return Object.keys(a)
    .filter((key) => JSON.stringify(a[key]) !== JSON.stringify(b[key]))
    .map((key) => `${key} is ${shown(a, key)} where a rebuild gives ${shown(b, key)}`)
    .join(", and ");
}
