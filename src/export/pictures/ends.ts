import type { ObjectType } from "../../core/object-types.js";
import type { Hop } from "../../questions/trace/types.js";

/** One end of a hop. */
export interface End {
  readonly id: number | null;
  readonly name: string;
  readonly type: ObjectType;
  readonly column: string | null;
  readonly version: number | null;
  readonly fromVersion?: number | null;
}

export function sourceEnd(hop: Hop): End {
  const { source_table_id: id, source_table: name, source_type: type, source_column: column } = hop;
  return { id, name, type, column, version: hop.source_version, fromVersion: hop.changes_from_version };
}

export function targetEnd(hop: Hop): End {
  const { target_table_id: id, target_table: name, target_type: type, target_column: column } = hop;
  return { id, name, type, column, version: hop.target_version };
}

export const nodeOf = ({ id, name }: End): number | string => id ?? name;

export const nearAndFar = (hop: Hop): [End, End] =>
  hop.direction === "upstream" ? [targetEnd(hop), sourceEnd(hop)] : [sourceEnd(hop), targetEnd(hop)];
