/** Confines a failure to the subquery or select item that holds it, so that the rest keeps its lineage. */
import { type Finding, GiveUp } from "../problems.js";
import type { Query, Readable } from "./ast.js";
import type { Cursor } from "./cursor.js";

export interface Unreadable {
  readonly kind: "unreadable";
  readonly finding: Finding;
  readonly reads: readonly Readable[];
}

/** Runs `read`. If that fails and `resume` can find where to carry on, the failure becomes a node of the tree. */
export function recovering<Result>(cursor: Cursor, read: () => Result, resume: () => boolean): Result | Unreadable {
  const { used, ctes, findings } = cursor.bindings;
  const usedBefore = used.length;
  const ctesBefore = ctes.length;
  try {
    return read();
  } catch (error) {
    if (!(error instanceof GiveUp) || error.finding.code === "sql-too-large" || !resume()) throw error;
    ctes.length = ctesBefore;
    findings.push(error.finding);
    return { kind: "unreadable", finding: error.finding, reads: used.slice(usedBefore) };
  }
}

export function readQueryInBrackets(cursor: Cursor): Query {
  const { close } = cursor.peek();
  const read = () => {
    cursor.expect("(");
    const query = cursor.query();
    cursor.expect(")");
    return query;
  };
  return recovering(cursor, read, () => {
    if (close >= 0) cursor.at = close + 1;
    return close >= 0;
  });
}
