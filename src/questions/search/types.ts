/** What `describe` and `search` take and return. Null always means unknown, or that the field does not apply. */
import type { Answer, TableRow } from "../../core/answers.js";
import type { ObjectType } from "../../core/object-types.js";

export interface DescribedColumn {
  /** The whole path: `shipping.city`. */
  column_name: string;
  /** The struct that it is a field of. */
  parent_column: string | null;
  /** Its name in the newest version, which lineage and labels go by. Null where it has since been dropped. */
  current_name: string | null;
  data_type: string | null;
  nullable: boolean | null;
  is_partition: boolean | null;
  description: string | null;
  default_value: string | null;
  generated_from: string | null;
  /** Its own, and not its table's. */
  owner: string | null;
  tags: string[];
}

/** A table or any other object. Its description, owner and tags are today's, whatever the version. */
export interface Description {
  /** Null for what is no crawled table, which has no status and no versions either. */
  table_id: number | null;
  /** A report and its like have their type in front: `report:Sales`. */
  table_name: string;
  type: ObjectType;
  location: string | null;
  delta_id: string | null;
  status: TableRow["status"] | null;
  first_version: number | null;
  latest_version: number | null;
  last_commit_at: string | null;
  description: string | null;
  owner: string | null;
  tags: string[];
  /** The version that `columns` are of. */
  version: number | null;
  /** Depth first, so a struct comes before its fields. Null where the schema is unknown. */
  columns: DescribedColumn[] | null;
  caveats: string[];
}

export const SEARCH_KINDS = ["table", "object", "column", "job", "user"] as const;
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
  /** Of the table, object or column, a job's id, or a user's name. */
  name: string;
  /** These three are of the table or object, or of the one that has the column. */
  table_id: number | null;
  table_name: string | null;
  type: ObjectType | null;
  /** `near` is a likely misspelling, and is given only where nothing matches. */
  match: "exact" | "prefix" | "word" | "substring" | "near";
  /** The location, alias or job name that matched, where `name` did not. */
  matched: string | null;
  /** For people: a table's location, a column's type, a job's or user's commits. */
  detail: string | null;
}

export interface Matches extends Answer<SearchRow> {
  /** How many match, of which `rows` are the best. */
  total: number;
}
