/** A user's condition on rows. DuckDB's own parser reads it, so what is checked here is what will run. */
import { DeltaLineageError, messageOf } from "../core/errors.js";
import { asObject, asText, isObject, type Json, type JsonObject } from "../core/json.js";
import { oneOf } from "../core/words.js";
import { sqlName } from "../duckdb/quote.js";
import { sameName, sqlType } from "./fields.js";
import type { DataSession } from "./session.js";
import type { Shape } from "./shape.js";

/** A part of the syntax tree, with its JSON path. */
export interface Node {
  readonly json: JsonObject;
  readonly path: string;
}

export interface Condition {
  readonly sql: string;
  readonly root: Node;
  /** The SQL of some of its parts, by their paths. */
  textsOf(nodes: readonly Node[]): Promise<Map<string, string>>;
}

const EXAMPLE = `Give one condition in DuckDB's SQL, such as "order_id = 7". Put text in single quotes, and odd names in double quotes.`;
/** A subquery is the only expression that can reach a table or a file. The others would see our own columns. */
const REFUSED = new Set(["SUBQUERY", "STAR", "POSITIONAL_REFERENCE", "PARAMETER"]);
const ROOT = "$.statements[0].node.select_list[0]";
const AROUND = JSON.stringify({
  error: false,
  statements: [
    {
      node: {
        type: "SELECT_NODE",
        select_list: ["?"],
        from_table: { type: "EMPTY" },
        cte_map: { map: [] },
        aggregate_handling: "STANDARD_HANDLING",
      },
    },
  ],
}).split('"?"');

export async function parseCondition(session: DataSession, text: string, shape: Shape): Promise<Condition> {
  const serialize = "SELECT json_serialize_sql($sql::VARCHAR)::VARCHAR AS tree";
  const tree = (await session.rows<{ tree: string }>(serialize, { sql: `SELECT ${text}` }))[0]?.tree ?? "";
  const { error_message, position, statements } = asObject(tree);
  if (typeof error_message === "string") {
    // DuckDB quotes the text at which it stopped, which may be a value.
    const place = Number(position) - "SELECT".length;
    const cause = error_message.replace(/ at or near .*/s, place > 0 ? ` at character ${place}` : "");
    throw refusal(`The condition cannot be read: ${cause}.`);
  }
  const root = { json: onlyExpression(statements), path: ROOT };
  if (partsOf(root.json).some((part) => REFUSED.has(asText(part["class"]) ?? "")))
    throw refusal("The condition may use only the table's own columns, by name, and no subquery.");

  // The parts are cut out in DuckDB, because JavaScript would round their numbers.
  const textsOf: Condition["textsOf"] = async (nodes) => {
    const rows = await session.rows<{ path: string; sql: string }>(
      `SELECT path, json_deserialize_sql(($before || part || $after)::JSON)[8:] AS sql
       FROM (SELECT unnest($paths::JSON::VARCHAR[]) AS path, unnest(json_extract($tree::JSON, $paths::JSON::VARCHAR[])) AS part)`,
      { tree, paths: nodes.map(({ path }) => path), before: AROUND[0] ?? "", after: AROUND[1] ?? "" },
    );
    return new Map(rows.map(({ path, sql }) => [path, `(${sql})`]));
  };
  const sql = (await textsOf([root])).get(ROOT) ?? "";
  await requireFit(session, sql, shape, text);
  return { sql, root, textsOf };
}

function onlyExpression(statements: Json | undefined): JsonObject {
  const [statement, ...others] = [statements ?? []].flat();
  const { select_list, from_table, cte_map, modifiers, group_sets, ...clauses } = asObject(asObject(statement)["node"]);
  const [expression, ...rest] = [select_list ?? []].flat();
  const { where_clause, having, qualify, sample } = clauses;
  const extras = [others, rest, modifiers, group_sets, asObject(cte_map)["map"], where_clause, having, qualify, sample];
  const isAlone = asObject(from_table)["type"] === "EMPTY" && extras.flat().every((extra) => !extra);
  if (isObject(expression) && isAlone && !expression["alias"]) return expression;
  throw refusal("That is more than a single condition.");
}

/** An expression and all that is inside it. */
export function partsOf(json: Json): JsonObject[] {
  if (typeof json !== "object" || json === null) return [];
  return [...(isObject(json) && "class" in json ? [json] : []), ...Object.values(json).flatMap(partsOf)];
}

/** It errs towards yes. DuckDB reads `email.lower()` as a function in a schema of that name. */
export function mayUse({ root }: Condition, column: string): boolean {
  return partsOf(root.json)
    .flatMap((part) => [part["column_names"], part["schema"], part["catalog"]].flat())
    .some((name) => typeof name === "string" && sameName(name, column));
}

async function requireFit(session: DataSession, sql: string, shape: Shape, text: string): Promise<void> {
  const columns = shape.map(({ name, type }) => `NULL::${sqlType(type)} AS ${sqlName(name)}`).join(", ");
  const query = `SELECT typeof(${sql}) AS type, (SELECT 1 FROM (SELECT ${columns}) WHERE ${sql} AND false) FROM (SELECT ${columns})`;
  const [row] = await session.rows<{ type: string }>(query).catch((error: unknown) => {
    const missing = /Referenced column "(.*?)" (?:was )?not found/.exec(messageOf(error))?.[1];
    if (missing === undefined) throw conditionFailure(error);
    const names = shape.map(({ name }) => name);
    const fix = `Its columns are ${oneOf(names, 20, "and")}. Put text in single quotes.`;
    // Text in double quotes is often a value.
    const name = text.includes(sqlName(missing)) ? "of the name in double quotes" : `"${missing}"`;
    throw new DeltaLineageError("unknown-column", `The table has no column ${name}.`, fix);
  });
  if (row?.type !== "BOOLEAN") throw refusal(`The condition gives ${row?.type}, and not true or false.`);
}

/** DuckDB's message may quote the value that it failed on, so only a complaint about types is passed on. */
export function conditionFailure(error: unknown): unknown {
  const [, kind, detail] =
    /^(Binder|Catalog|Conversion|Invalid Input|Out of Range) Error: (.*)/.exec(messageOf(error)) ?? [];
  if (kind === undefined) return error;
  if (kind === "Binder" || kind === "Catalog")
    return refusal(`The condition does not fit the table: ${detail?.replace(/[.!]$/, "")}.`);
  return new DeltaLineageError(
    "usage",
    `The condition failed on a value (${kind} Error).`,
    "Compare a column with a value of its own type, such as code = '7' for text, or use TRY_CAST.",
  );
}

function refusal(cause: string): DeltaLineageError {
  return new DeltaLineageError("usage", cause, EXAMPLE);
}
