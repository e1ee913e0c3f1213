/**
 * The only importer of the parser. It is given one short, flat expression at a time, with `c0`, `c1`, … for the operands:
 * `CASE WHEN c0 BETWEEN c1 AND c2 THEN c3 * c4 END`. Flat input keeps it clear of its nesting limits and of the stack
 * overflows that corrupt its memory, and the same few forms recur, so it is seldom called.
 */
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import type * as Sdk from "@polyglot-sql/sdk";
import { BoundedCache } from "../bounded-cache.js";

/** Which operands, by number, decide the result and which make it up. */
interface OperandRoles {
  readonly conditions: readonly number[];
  readonly values: readonly number[];
}

/** Null if the expression is not valid, or if the parser's tree does not account for every operand. */
export type OperatorParser = (expression: string, operands: number) => OperandRoles | null;

let loading: Promise<OperatorParser> | undefined;

export function loadOperatorParser(): Promise<OperatorParser> {
  loading ??= load();
  return loading;
}

async function load(): Promise<OperatorParser> {
  // The package's main entry would replace the process's `fetch` in order to load its WASM.
  const file = createRequire(import.meta.url).resolve("@polyglot-sql/sdk/polyglot_sql.wasm");
  const [sdk, bytes] = await Promise.all([import("@polyglot-sql/sdk/manual"), readFile(file)]);
  // Typed as a URL, but handed to WebAssembly.instantiate as it is.
  await sdk.init({ wasmUrl: bytes as unknown as URL });
  // This entry exports all that the main one does, but its declarations do not resolve under NodeNext.
  const { parse, Dialect } = sdk as unknown as typeof Sdk;
  const known = new BoundedCache<OperandRoles | null>(1_000_000);
  return (expression, operands) => {
    let roles = known.get(expression);
    if (roles === undefined) {
      const result = parse(`SELECT ${expression}`, Dialect.Databricks);
      roles = result.success ? rolesIn(result.ast, operands) : null;
      known.set(expression, roles, expression.length);
    }
    return roles;
  };
}

function child(node: unknown, ...path: readonly (string | number)[]): unknown {
  let found = node;
  for (const key of path) found = typeof found === "object" && found !== null ? Reflect.get(found, key) : undefined;
  return found;
}

function operandsIn(node: unknown, found: Set<number>): Set<number> {
  if (typeof node !== "object" || node === null) return found;
  const name = child(node, "column", "name", "name");
  if (typeof name === "string") return found.add(Number(name.slice(1)));
  for (const value of Object.values(node)) operandsIn(value, found);
  return found;
}

function rolesIn(ast: unknown, operands: number): OperandRoles | null {
  const root = child(ast, 0, "select", "expressions", 0);
  const all = operandsIn(root, new Set());
  if (all.size !== operands) return null;
  const conditions = operandsIn(child(root, "case", "operand"), new Set());
  const whens = child(root, "case", "whens");
  if (Array.isArray(whens)) for (const when of whens) operandsIn(child(when, 0), conditions);
  const values = [...all].filter((operand) => !conditions.has(operand));
  return { conditions: [...conditions], values };
}
