import type { Expr, Factor, From, Join, Pivot, Unpivot } from "./ast.js";
import { readCall } from "./call.js";
import type { Cursor } from "./cursor.js";
import { readConditions } from "./expression.js";
import { NO_ALIAS, readFactor } from "./factor.js";
import { atClause, atJoin } from "./keywords.js";
import { readAnyPivot } from "./pivot.js";
import { isName } from "./tokens.js";

export function readFrom(cursor: Cursor): From {
  return { first: readFactor(cursor), steps: readSteps(cursor) };
}

/** Joins, lateral views and pivots, each of which applies to all that comes before it. */
export function readSteps(cursor: Cursor): From["steps"] {
  const steps: (Join | Pivot | Unpivot)[] = [];
  for (;;) {
    if (cursor.take(",")) steps.push(crossJoin(readJoined(cursor)));
    else if (atJoin(cursor)) steps.push(readJoin(cursor));
    else if (cursor.take("LATERAL", "VIEW")) steps.push(crossJoin(readLateralView(cursor)));
    else if (cursor.is("MATCH_RECOGNIZE")) cursor.refuse("MATCH_RECOGNIZE");
    else {
      const pivot = readAnyPivot(cursor);
      if (pivot === null) return steps;
      steps.push(pivot);
    }
  }
}

export function crossJoin(factor: Factor): Join {
  return { kind: "join", side: "inner", factor, on: [], using: [] };
}

/** The right side of a join, with a pivot of its own if one comes before the ON. */
function readJoined(cursor: Cursor): Factor {
  const first = readFactor(cursor);
  const pivot = readAnyPivot(cursor);
  return pivot ? { kind: "nested", from: { first, steps: [pivot] }, alias: NO_ALIAS, at: first.at } : first;
}

function readJoin(cursor: Cursor): Join {
  const kinds = new Set<string>();
  while (cursor.takeOne("JOIN", "STRAIGHT_JOIN") === null && !kinds.has("APPLY")) kinds.add(cursor.next().key);
  let factor = readJoined(cursor);
  if (kinds.has("APPLY") && factor.kind === "derived") factor = { ...factor, lateral: true };
  const on: Expr[] = cursor.take("MATCH_CONDITION") ? [cursor.expression()] : [];
  let using: Join["using"] = kinds.has("NATURAL") ? "natural" : [];
  // `a JOIN b JOIN c ON … ON …`: an ON beyond the first belongs to an earlier join.
  while (cursor.is("ON") && !cursor.is("ON", "CONFLICT") && !cursor.is("ON", "DUPLICATE")) {
    if (on.length > 0 && isMergeCondition(cursor)) break;
    cursor.next();
    on.push(...readConditions(cursor));
  }
  if (cursor.is("USING", "(")) {
    cursor.next();
    using = cursor.bracketedList(() => ({ from: cursor.at, name: cursor.name(), to: cursor.at }));
  }
  if (kinds.has("RIGHT") && (kinds.has("SEMI") || kinds.has("ANTI"))) cursor.refuse("A right semi or anti join");
  const isSemi = kinds.has("SEMI") || kinds.has("ANTI");
  const side = isSemi ? "semi" : kinds.has("FULL") ? "full" : kinds.has("RIGHT") ? "right" : "inner";
  return { kind: "join", side, factor, on, using };
}

/** Only MERGE reads a FROM clause outside any query, and there the last ON is its own. */
function isMergeCondition(cursor: Cursor): boolean {
  return cursor.depth === 0;
}

function readLateralView(cursor: Cursor): Factor {
  cursor.take("OUTER");
  const at = cursor.at;
  const call = readCall(cursor, cursor.path().at(-1) ?? "", at);
  const name = isName(cursor.peek()) && !atClause(cursor) ? cursor.name() : null;
  const hasColumns = cursor.take("AS") || (isName(cursor.peek()) && !atClause(cursor));
  const columns = !hasColumns
    ? []
    : cursor.is("(")
      ? cursor.bracketedList(() => cursor.name())
      : cursor.list(() => cursor.name());
  return { kind: "generator", call, ordinality: false, alias: { name, columns }, at };
}
