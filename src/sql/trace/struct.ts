/** Structs whose fields a type names: `CAST(ROW(a, b) AS ROW(x int, y int))` and `from_json(s, 'x int, y int')`. */
import { shapeOf } from "../shape.js";
import type { Expr } from "../syntax/ast.js";
import { isName, nameOf, type Token, tokenize } from "../syntax/tokens.js";
import { type Context, spend } from "./context.js";
import { computed, fieldNames, fieldOf, type Layout, type Member, through, type Value } from "./value.js";

export function structOf(members: readonly Member[]): Value {
  const values = members.map((member) => member.value);
  return { ...computed(through("transformation", values)), members };
}

/** A cast to the type at the token `typeAt`. It renames a struct's fields by position. */
export function castTo(context: Context, value: Value, typeAt: number): Value {
  const layout = layoutOfType(context, context.tokens, typeAt);
  const whole = computed(through("transformation", [value]));
  if (layout === null) return whole;
  const [own, names] = [fieldNames(value), [...layout.keys()]];
  if (own?.length !== names.length) return { ...whole, layout: () => layout };
  // DuckDB goes by name where it can.
  const byName = context.dialect.name === "duckdb" && own.some((name) => layout.has(name));
  return structOf(
    names.map((name, index) => {
      const field = fieldOf(value, byName ? name : (own[index] ?? ""));
      return { name, value: computed(through("transformation", [field])) };
    }),
  );
}

/** The fields that a schema in a string declares. It is read only on demand, as the trace then holds for that string alone. */
export function layoutOfSchema(context: Context, schema: Expr): Layout | null {
  const token = context.tokens[schema.from];
  if (token?.kind !== "string" || schema.to !== schema.from + 1) return null;
  const tokens = tokenize(shapeOf(context.literals.value(token.slot), context.dialect).key, context.dialect);
  spend(context, tokens.length);
  return tokens[1]?.key === "<" ? layoutOfType(context, tokens, 0) : layoutOfList(context, tokens, 0);
}

/** The fields of a struct, or of an array's structs. */
function layoutOfType(context: Context, tokens: readonly Token[], from: number): Layout | null {
  const opens = (at: number, ...types: string[]) =>
    types.includes(tokens[at]?.key ?? "") && ["<", "("].includes(tokens[at + 1]?.key ?? "");
  let at = from;
  while (opens(at, "ARRAY")) at += 2;
  return opens(at, "STRUCT", "ROW") ? layoutOfList(context, tokens, at + 2) : null;
}

function layoutOfList(context: Context, tokens: readonly Token[], from: number): Layout | null {
  const layout = new Map<string, () => Layout | null>();
  let at = from;
  for (let depth = 0, startsField = true; depth >= 0; at++) {
    const [token, following] = [tokens[at], tokens[at + 1]];
    if (token === undefined || following === undefined || token.key === ";") break;
    if (startsField) {
      const typeAt = at + (following.key === ":" ? 2 : 1);
      // `ROW(int, int)` names no field.
      if (!isName(token) || !(isName(following) || following.key === ":")) return null;
      layout.set(nameOf(token), () => layoutOfType(context, tokens, typeAt));
    }
    if (token.key === "<" || token.key === "(") depth++;
    else if (/^(>+|\))$/.test(token.key)) depth -= token.key.length;
    startsField = depth === 0 && token.key === ",";
  }
  spend(context, at - from);
  return layout.size > 0 ? layout : null;
}
