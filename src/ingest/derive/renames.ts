import { type Column, followColumns } from "../../core/schema.js";

/** A name that a column had in these versions, and has lost. */
export interface Rename {
  readonly from_version: number;
  readonly to_version: number;
  readonly column_name: string;
  /** Null for a column that has since been dropped. */
  readonly current_name: string | null;
}

/** The columns that a change of schema renames, or (null) drops. `version` is the last that had their old names. */
export interface LostNames {
  readonly version: number;
  readonly names: ReadonlyMap<string, string | null>;
}

export function lostNames(before: readonly Column[], after: readonly Column[]): Map<string, string | null> {
  const followed = followColumns(before, after);
  const lost = before.filter(({ column_name }) => followed.get(column_name) !== column_name);
  return new Map(lost.map(({ column_name }) => [column_name, followed.get(column_name) ?? null]));
}

/** A table's renames after more changes. A name counts as its column's from when the last column to have it lost it. */
export function withLostNames(earlier: readonly Rename[], changes: readonly LostNames[]): Rename[] {
  const renames = earlier.map((rename) => ({ ...rename }));
  const freeFrom = new Map(renames.map(({ column_name, to_version }) => [column_name, to_version + 1]));
  let living = renames.filter(({ current_name }) => current_name !== null);
  for (const { version, names } of changes) {
    for (const rename of living) {
      const next = names.get(rename.current_name ?? "");
      if (next !== undefined) rename.current_name = next;
    }
    for (const [column_name, current_name] of names) {
      const rename = { from_version: freeFrom.get(column_name) ?? 0, to_version: version, column_name, current_name };
      renames.push(rename);
      living.push(rename);
      freeFrom.set(column_name, version + 1);
    }
    living = living.filter(({ current_name }) => current_name !== null);
  }
  return renames;
}
