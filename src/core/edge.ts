import type { Certainty } from "./claim.js";
import type { ObjectType } from "./object-types.js";

/** What a stored edge says of its source, and how that is known. */
export interface EdgeSource {
  readonly source_table: string;
  readonly source_type: ObjectType;
  readonly source_version: number | null;
  readonly earliest_possible_version: number | null;
  readonly changes_from_version: number | null;
  readonly evidence: string;
  readonly certainty: Certainty;
  readonly within_table: boolean;
  readonly mapping_id: number | null;
  readonly expression_texts: readonly string[] | null;
}
