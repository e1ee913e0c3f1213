/** How the terminal and the explorer both word the answers. */
import { oneOf } from "../../core/words.js";
import type { RepairStep, TaintRow, UndoneCommit } from "./types.js";

export const RESTORE_WORDS: Readonly<Record<RepairStep["can_restore"], string>> = {
  yes: "can be restored",
  no: "cannot be restored",
  unknown: "may not be restorable",
};

export const NO_DATA_CHANGED = "That commit changed no data, so no version is known to hold any of it.";
export const NONE_STILL_AFFECTED = "No table's newest version is known to hold it.";
export const NO_CLEAN_VERSION = "no known version";
export const UNNAMED_WRITES = "the writes that name no job";
export const BEFORE_REPAIRING =
  "First fix the cause and crawl again, because the plan does not cover commits made since the last crawl.";
export const AFTER_REPAIRING =
  "Then crawl, and ask again. If a repaired table still shows as affected, declare the repair with --fixed-in.";

/** `DELETE by ana on 2024-01-08, where id = 7` */
export function describeUndone(commit: UndoneCommit): string {
  const { operation, user_name, user_source, committed_at, predicate, changes } = commit;
  const user = user_name === null ? "an unknown user" : user_source === "file-tag" ? `perhaps ${user_name}` : user_name;
  const condition = predicate === null ? [] : [changes.length > 0 ? predicate : `where ${predicate}`];
  return [`${operation ?? "a change"} by ${user} on ${committed_at.slice(0, 10)}`, ...changes, ...condition].join(", ");
}

export function describeMethod({ method, partitions, last_clean_version: clean }: RepairStep): string {
  switch (method) {
    case "partitions":
      return `Write ${oneOf(partitions, 10, "and")} again. It needs no RESTORE.`;
    case "overwrite":
      return "Its job overwrites it, so it needs no RESTORE.";
    case "restore":
      return `Restore v${clean}, and repeat the writes that came after it.`;
    case "rebuild":
      return "There is no version to go back to, so rebuild it.";
  }
}

/** What a RESTORE would cost, as labelled lists. */
export function restoreCosts({ method, undoes, revives }: RepairStep): [label: string, lines: string[]][] {
  const restores = method === "restore";
  const costs: [string, string[]][] = [
    [
      restores ? "The RESTORE undoes" : "A RESTORE would undo",
      undoes.map((commit) => `v${commit.version}: ${describeUndone(commit)}`),
    ],
    [
      restores ? "It may revive rows deleted upstream" : "A RESTORE may revive rows deleted upstream",
      revives.map((commit) => `${commit.table_name} v${commit.version}: ${describeUndone(commit)}`),
    ],
  ];
  return costs.filter(([, lines]) => lines.length > 0);
}

export function describeLastClean({ last_clean_version: clean, can_restore, restore_note }: RepairStep): string {
  return clean === null ? NO_CLEAN_VERSION : `v${clean}, which ${RESTORE_WORDS[can_restore]}: ${restore_note}`;
}

/** By table, for those whose newest version is not certain to be affected. */
export function doubtsOf(rows: readonly TaintRow[]): Map<number, string> {
  return new Map(
    rows
      .filter(({ to_version, certainty }) => to_version === null && certainty !== "certain")
      .map(({ table_id, certainty, reason }) => [
        table_id,
        `It is ${certainty}, but not certain, that it still holds bad data: ${reason}. Look at its rows first.`,
      ]),
  );
}
