/** What is still in doubt about a table that counts as clean again. */
import { oneOf } from "../../core/words.js";
import type { GraphCommit } from "../../graph/model.js";
import type { Tainted } from "./reads.js";
import { isLoad, restoredBy, unrepeatable } from "./repair/scope.js";
import type { Incident } from "./spread.js";

export function endingCaveats({ table, runs }: Tainted, incident: Incident): string[] {
  const end = table.commitAt.get((runs.at(-1)?.to ?? table.latest) + 1);
  if (!end || incident.fixed.get(table.id)?.has(end.version)) return [];
  const isBefore = ({ version }: GraphCommit): boolean => version < end.version;
  if (end.effect === "overwrite" && !end.has_source) {
    // Reading a table, changing it and writing it back looks just like this.
    return table.commits.findLast((commit) => isBefore(commit) && isLoad(commit))?.effect === "overwrite"
      ? []
      : [
          `${table.name} counts as clean from v${end.version}, an overwrite with no recorded source. If that wrote the table's own rows back, the bad data is still there: ask about v${end.version}.`,
        ];
  }
  const restored = restoredBy(table, end);
  if (restored === null) return [];
  const changes = unrepeatable({ table, bad: incident.bad.get(table.id) ?? new Set() }, restored + 1).filter(
    ({ effect }) => effect !== "append" && effect !== "restore",
  );
  const undone = changes
    .filter(isBefore)
    .map(({ operation, version }) => `the ${operation ?? "change"} in v${version}`);
  return undone.length > changes.length - undone.length
    ? [
        `The RESTORE in ${table.name} v${end.version} undid ${oneOf(undone, 10, "and")}, and the later commits do not repeat all of that. Erased rows may be back.`,
      ]
    : [];
}
