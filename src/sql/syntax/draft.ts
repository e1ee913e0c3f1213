import type { SqlDataset, StatementKind } from "../../model/sql-lineage.js";
import type { Load, Query, Statement, Target } from "./ast.js";
import type { Cursor } from "./cursor.js";

/** What is known of the statement in hand, kept apart so that it survives if the rest cannot be read. */
export interface Draft {
  /** What the statement gives once it is read to its end. */
  readonly statements: Statement[];
  /** The latest target, and the kind of statement that writes it. */
  writing: { readonly statement: StatementKind; readonly target: Target } | null;
}

export function aim(
  cursor: Cursor,
  draft: Draft,
  statement: StatementKind,
  dataset: SqlDataset | null,
  at: number,
  location: string | null = null,
): { statement: StatementKind; target: Target } {
  if (dataset?.kind === "name" && cursor.bindings.temporaryView(dataset.parts) && !statement.startsWith("create")) {
    cursor.refuse("Changing a temporary view or table in this way", at);
  }
  draft.writing = { statement, target: cursor.bindings.target(dataset, at, location) };
  return draft.writing;
}

export function load(
  writing: { statement: StatementKind; target: Target },
  query: Query,
  match: Load["match"],
  columns: readonly string[] = [],
): Load {
  return { kind: "load", ...writing, query, match, columns, partitions: [], existing: null };
}

export function touch(
  target: Target,
  schema: "keeps" | "defines" | "suggests" | "alters",
  columns: string[] | null = null,
): Statement & { kind: "touch" } {
  return { kind: "touch", statement: "other", target, columns, schema, reads: [] };
}
