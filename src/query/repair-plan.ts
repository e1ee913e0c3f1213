import { unique } from "../model/collections.js";
import { parseCommitInfo } from "../model/commit-info.js";
import { asInteger, asObject, asText } from "../model/json.js";
import type { RepairStep } from "../model/questions.js";
import { DAY, intervalMillis } from "../model/time.js";
import { KNOWN_FILE_ACTIONS } from "../registry/pruned.js";
import type { Reader } from "../registry/read.js";
import type { GraphTable } from "./graph/store.js";
import { stateAt } from "./states.js";
import type { Tainted } from "./taint-spread.js";

const DEFAULT_FILE_RETENTION = 7 * DAY;

/** Sources before their readers. In a cycle, the table that was reached first goes first. */
export function inDependencyOrder(tainted: ReadonlyMap<number, Tainted>): Tainted[] {
  const waiting = new Map(
    [...tainted.values()].map((entry) => {
      const sources = entry.table.edges.flatMap((edge) => edge.source_table_id ?? []);
      return [entry.table.id, new Set(sources.filter((id) => id !== entry.table.id && tainted.has(id)))];
    }),
  );
  const ordered: Tainted[] = [];
  while (waiting.size > 0) {
    const ready = [...waiting].filter(([, sources]) => ![...sources].some((id) => waiting.has(id))).map(([id]) => id);
    for (const id of ready.length > 0 ? ready : inFirstCycle(waiting)) {
      waiting.delete(id);
      ordered.push(...[tainted.get(id) ?? []].flat());
    }
  }
  return ordered;
}

/** The table with the fewest others above it lies on a cycle that waits for nothing else. */
function inFirstCycle(waiting: ReadonlyMap<number, ReadonlySet<number>>): number[] {
  const above = [...waiting.keys()].map((id) => {
    const found = new Set([id]);
    for (const next of found) for (const source of waiting.get(next) ?? []) if (waiting.has(source)) found.add(source);
    return { id, count: found.size };
  });
  return above
    .sort((a, b) => a.count - b.count)
    .slice(0, 1)
    .map(({ id }) => id);
}

export async function repairStep(reader: Reader, { table, runs }: Tainted, owner: string | null): Promise<RepairStep> {
  const since = runs.reduceRight((from, run) => (run.to === from - 1 ? run.from : from), table.latest + 1);
  const last_clean_version = table.commitAt.has(since - 1) ? since - 1 : null;
  const writes = table.commits.filter(({ version, effect }) => version >= since && effect !== "none");
  const [can_restore, restore_note] =
    last_clean_version === null
      ? (["no", "no known version is clean"] as const)
      : await restorability(reader, table, last_clean_version);
  return {
    table_id: table.id,
    table_name: table.name,
    owner,
    last_clean_version,
    can_restore,
    restore_note,
    jobs: unique(writes.flatMap((commit) => commit.job_id ?? [])),
    has_unnamed_writes: writes.some((commit) => commit.job_id === null),
  };
}

async function restorability(
  reader: Reader,
  table: GraphTable,
  version: number,
): Promise<[RepairStep["can_restore"], string]> {
  const key = { id: table.id, version };
  const [log] = await reader.rows<{ restorable_from: number | null; removed_at: number | null }>(
    `SELECT restorable_from, (
       SELECT epoch_ms(min(c.committed_at))
       FROM (
         SELECT max(version) FILTER (action = 'remove') AS version FROM ${KNOWN_FILE_ACTIONS} WHERE table_id = $id GROUP BY path
         HAVING coalesce(min(version) FILTER (action = 'add'), -1) <= $version
           AND max(version) FILTER (action = 'remove') > greatest($version, coalesce(max(version) FILTER (action = 'add'), -1))
       ) JOIN _derived.commits c USING (version) WHERE c.table_id = $id) AS removed_at
     FROM _raw.cursors WHERE table_id = $id`,
    key,
  );
  if (!log || log.restorable_from === null)
    return ["unknown", "the log has no checkpoint or first commit to start from"];
  if (log.restorable_from > version) return ["no", `log cleanup has left only v${log.restorable_from} and later`];
  const [lost] = await reader.rows(
    "SELECT 1 FROM _raw.pruned_commits WHERE table_id = $id AND version > $version AND files_removed > 0 LIMIT 1",
    key,
  );
  if (lost) return ["unknown", "its file actions were pruned, so what became of its files is not known"];
  if (log.removed_at === null) return ["yes", "its log and all its files are still in use"];

  const property = (await stateAt(reader, table.id, table.latest))?.properties.get(
    "delta.deletedFileRetentionDuration",
  );
  const retention = intervalMillis(property ?? "") ?? DEFAULT_FILE_RETENTION;
  const vacuums = await reader.rows<{ version: number; time: number; commit_info: string }>(
    `SELECT version, epoch_ms(committed_at) AS time, commit_info FROM commits
     WHERE table_id = $id AND version > $version AND operation IN ('VACUUM', 'VACUUM START') ORDER BY version`,
    key,
  );
  for (const vacuum of vacuums) {
    const parameters = asObject(parseCommitInfo(vacuum.commit_info)["operationParameters"]);
    const kept =
      asInteger(parameters["specifiedRetentionMillis"]) ?? asInteger(parameters["defaultRetentionMillis"]) ?? retention;
    if (vacuum.time - kept >= log.removed_at && asText(parameters["dryRun"]) !== "true")
      return ["no", `the VACUUM in v${vacuum.version} deleted some of its files`];
  }
  return Date.now() - log.removed_at < retention
    ? ["yes", "its removed files are still within their retention"]
    : ["unknown", "some of its files are past their retention, and not every writer logs a VACUUM"];
}
