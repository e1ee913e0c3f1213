/** What answers say about redaction and pruning. */
import { counted } from "../core/words.js";
import type { Reader } from "../registry/snapshots/read.js";

export async function redactionCaveats(reader: Reader): Promise<string[]> {
  const [redacted] = await reader.rows("FROM _raw.redaction");
  return redacted ? ["This registry is redacted: redacted_… and 0x… are hashes that stand for data values."] : [];
}

export function prunedBefore(tableName: string, horizon: number): string {
  return `The files of ${tableName} before v${horizon} were pruned from the registry.`;
}

/** `firstBad` is the first affected version of each table. */
export async function prunedTaintCaveats(reader: Reader, firstBad: ReadonlyMap<number, number>): Promise<string[]> {
  const horizons = await reader.all<{ table_id: number; horizon: number }>(
    "SELECT table_id, max(horizon) AS horizon FROM _raw.prunings GROUP BY table_id",
  );
  const { length } = horizons.filter(({ table_id, horizon }) => (firstBad.get(table_id) ?? horizon + 1) <= horizon);
  return length > 0
    ? [
        `File actions of affected versions were pruned in ${counted(length, "table")}, so less is certain and more is possible.`,
      ]
    : [];
}
