/** What the lineage questions take and return. Columns go by their names today. */
import type { TimeName } from "../../core/answers.js";
import type { ObjectType } from "../../core/object-types.js";
import type { Range } from "../../core/ranges.js";
import type { SourceVersion } from "../audit/types.js";

export const DEFAULT_DEPTH = 5;

export interface TraceOptions {
  /** For a name that could be either a table or a column. */
  readonly column?: string;
  /** The default is 5. */
  readonly depth?: number | "all";
  /** The graph as it stood then. */
  readonly at?: TimeName;
  /** Follow a column only where its value flows, and not where it filters, joins or picks. */
  readonly directOnly?: boolean;
  readonly types?: readonly ObjectType[];
  /** For a subject with a version: one row for all the steps that differ only in their versions, with the ranges of those. */
  readonly ranges?: boolean;
}

/**
 * One step. Without a version in the question it sums up many commits or runs, and has the versions of the newest.
 * An end that is no crawled table has a null id, and a report and its like have their type in front: `report:Sales`.
 */
export interface Hop extends SourceVersion {
  direction: "upstream" | "downstream";
  distance: number;
  /** The object that this step reaches, with no type in front. */
  name: string;
  type: ObjectType;
  source_type: ObjectType;
  source_column: string | null;
  /** Null for what is no crawled table. */
  target_table_id: number | null;
  target_table: string;
  target_type: ObjectType;
  /** In a column's lineage, null where the source shapes whole rows or the columns are unknown. */
  target_column: string | null;
  target_version: number | null;
  /** In a column's lineage, null where the step's columns are unknown. */
  transformation: string | null;
  expression: string | null;
  job_id: string | null;
  /** Or imported runs, where no commit is known. A definition alone has 0, and no time. */
  commits: number;
  last_seen_at: string | null;
  /** Whether writes still make this edge. Unknown where the later ones do not record their sources. */
  status: "current" | "stopped" | "unknown";
  /** Set where the step is only possible, because the name at one end is ambiguous. */
  reason: string | null;
  /** Only with `ranges`: the versions that the row's steps read, as pairs of first and last. The other fields are of the newest step. */
  source_versions?: Range[];
  /** Only with `ranges`: the versions that they wrote. */
  target_versions?: Range[];
}

export type PathOptions = Pick<TraceOptions, "at" | "directOnly">;
