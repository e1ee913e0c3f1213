/** What `describe` and `search` take and return. Null always means unknown, or that the field does not apply. */
import type { Answer } from "../../core/answers.js";
import type { ObjectType } from "../../core/object-types.js";

export const SEARCH_KINDS = ["table", "object", "column", "job", "user", "request"] as const;
export type SearchKind = (typeof SEARCH_KINDS)[number];

export interface SearchOptions {
  /** The default is every kind. */
  readonly kinds?: readonly SearchKind[];
  /** The default is 20. */
  readonly limit?: number;
}

export interface SearchRow {
  /** `table` is a crawled table, and `object` a view, report, external source or the like. */
  kind: SearchKind;
  /** Of the table, object or column, a job's or a change request's id, or a user's name. */
  name: string;
  /** Of the table or object, or of the one that has the column or that the request would change. */
  table_id: number | null;
  /** Of the table or object, or of the one that has the column or that the request would change. */
  table_name: string | null;
  type: ObjectType | null;
  /** `near` is a likely misspelling, and is given only where nothing matches. */
  match: "exact" | "prefix" | "word" | "substring" | "near";
  /** The location, alias or job name that matched, where `name` did not. */
  matched: string | null;
  /** For people: a table's location, a column's type, a job's or user's commits, a request's change and state. */
  detail: string | null;
}

export interface Matches extends Answer<SearchRow> {
  /** How many match, of which `rows` are the best. */
  total: number;
}

/** @internal */
export const SEARCH_LIMIT = 20;
