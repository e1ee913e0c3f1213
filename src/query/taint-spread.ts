/** Carries bad data from table to table until nothing changes. */
import { getOrAdd } from "../model/collections.js";
import { parseCommitInfo } from "../model/commit-info.js";
import { asObject, asText } from "../model/json.js";
import type { Range } from "../model/ranges.js";
import { type FileChange, fileChanges, fullOverwrites, type PrunedCommit, prunedFiles } from "./graph/files.js";
import {
  type GraphCommit,
  type GraphEdge,
  type GraphStore,
  type GraphTable,
  narrowed,
  sameColumn,
} from "./graph/store.js";
import { readRange } from "./graph/version-walk.js";
import {
  CERTAIN,
  CLEAN,
  type Intake,
  LIKELY,
  POSSIBLE,
  type Replay,
  replayTaint,
  type VersionTaint,
  worst,
} from "./taint-replay.js";

export interface Incident {
  /** Versions by table. */
  readonly bad: ReadonlyMap<number, ReadonlySet<number>>;
  readonly fixed: ReadonlyMap<number, ReadonlySet<number>>;
  /** Only this column of the bad versions is wrong. */
  readonly column: string | null;
}

/** Versions in a row with one level. */
export interface Run extends Intake {
  readonly from: number;
  to: number;
}

export interface Tainted {
  readonly table: GraphTable;
  readonly versions: ReadonlyMap<number, VersionTaint>;
  readonly runs: readonly Run[];
}

const EVERY_COLUMN = "";

type TableFiles = Pick<Replay, "files" | "pruned" | "wholePartitions" | "fullOverwrites">;

export async function spreadTaint(store: GraphStore, incident: Incident): Promise<Map<number, Tainted>> {
  const tainted = new Map<number, Tainted>();
  const files = new Map<number, Promise<TableFiles>>();
  /** How surely each column is affected, by table. */
  const columns = new Map(
    [...incident.bad.keys()].map((id) => [id, new Map([[incident.column ?? EVERY_COLUMN, CERTAIN]])]),
  );

  /** Marks the target's columns that `edge` reaches at `level`, and gives the most that it passes on. */
  const pass = (table: GraphTable, edge: GraphEdge, level: number): number => {
    if (incident.column === null || level === CLEAN) return level;
    const sources = [...(columns.get(edge.source_table_id ?? -1) ?? [])];
    const flows = store.flows(edge);
    // What a table's own UPDATE only tested spoils no other column.
    const reached = (flows ?? [])
      .filter((flow) => !edge.within_table || flow.target !== null)
      .flatMap((flow) =>
        sources
          .filter(([name]) => name === EVERY_COLUMN || sameColumn(name, flow.source))
          .map(
            ([name, most]) => [narrowed(flow, name, "source").target ?? EVERY_COLUMN, Math.min(level, most)] as const,
          ),
      );
    const hasGaps = flows === null || table.commitAt.get(edge.target_version)?.has_gaps;
    if (hasGaps && !edge.within_table) reached.push([EVERY_COLUMN, POSSIBLE]);
    const own = getOrAdd(columns, table.id, () => new Map<string, number>());
    for (const [name, most] of reached) own.set(name, Math.max(most, own.get(name) ?? CLEAN));
    return reached.reduce((most, [, reachedAt]) => Math.max(most, reachedAt), CLEAN);
  };

  const queue = new Set(incident.bad.keys());
  for (const id of queue) {
    queue.delete(id);
    const table = await store.table(id);
    const summary = (): string =>
      JSON.stringify([
        [...(tainted.get(id)?.versions.values() ?? [])].map((v) => [v.level, v.added, v.removed]),
        [...(columns.get(id) ?? [])],
      ]);
    const before = summary();
    const sources = [
      ...new Set(
        table.edges.flatMap((edge) =>
          edge.source_table_id === id ? [] : (tainted.get(edge.source_table_id ?? -1) ?? []),
        ),
      ),
    ];
    const versions = replayTaint({
      table,
      ...(await getOrAdd(files, id, () => filesOf(store, table))),
      bad: incident.bad.get(id) ?? new Set(),
      fixed: incident.fixed.get(id) ?? new Set(),
      copiesRows: (edge) => store.flows(edge)?.some((flow) => flow.target !== null) ?? true,
      intake: (commit, period) => {
        if (commit === null || !commit.has_source) {
          const intake = unrecordedIntake(sources, commit, period);
          if (intake.level > CLEAN)
            getOrAdd(columns, id, () => new Map<string, number>()).set(
              EVERY_COLUMN,
              Math.max(POSSIBLE, columns.get(id)?.get(EVERY_COLUMN) ?? CLEAN),
            );
          return intake;
        }
        const intakes = (table.edgesAt.get(commit.version) ?? []).flatMap((edge) => {
          const source = edge.source_table_id === id ? undefined : tainted.get(edge.source_table_id ?? -1);
          const intake = source && edgeIntake(source, edge, commit);
          return intake ? [{ ...intake, level: pass(table, edge, intake.level) }] : [];
        });
        return worst(...intakes);
      },
    });
    // A generated or updated column takes what the table's other columns hold.
    for (const edge of table.edges) {
      if (edge.within_table) pass(table, edge, versions.get(edge.target_version)?.level ?? CLEAN);
    }
    const runs = runsOf(versions);
    if (runs.length > 0) tainted.set(id, { table, versions, runs });
    if (summary() !== before) for (const reader of await store.readersOf(id)) queue.add(reader.id);
  }
  return tainted;
}

function runsOf(versions: ReadonlyMap<number, VersionTaint>): Run[] {
  const runs: Run[] = [];
  for (const [version, { level, reason }] of versions) {
    const last = runs.at(-1);
    if (last?.level === level) last.to = version;
    else runs.push({ level, reason, from: version, to: version });
  }
  return runs.filter((run) => run.level > CLEAN);
}

function levelIn({ runs }: Tainted, [from, to]: Range): number {
  return runs.reduce((most, run) => (run.from <= to && run.to >= from ? Math.max(most, run.level) : most), CLEAN);
}

function edgeIntake(source: Tainted, edge: GraphEdge, commit: GraphCommit): Intake {
  const range = readRange(edge);
  const read =
    range === null
      ? "an unknown version"
      : edge.changes_from_version === null
        ? `v${range[1]}`
        : `v${range[0]} to v${range[1]}`;
  const reason = `read ${source.table.name} ${read} (${edge.evidence}, ${edge.certainty})`;
  if (range === null)
    return {
      level: Math.min(
        POSSIBLE,
        levelIn(source, [0, (source.table.timeline.lastKnownAt(commit.time) ?? source.table.latest) + 1]),
      ),
      reason,
    };
  const most = edge.certainty === "exact" ? CERTAIN : LIKELY;
  // A version newer than any crawled may still hold what the newest does.
  const unseen =
    range[1] > source.table.latest
      ? Math.min(POSSIBLE, levelIn(source, [source.table.latest, source.table.latest]))
      : CLEAN;
  if (edge.changes_from_version === null) {
    const level = Math.max(
      Math.min(most, levelIn(source, [range[1], range[1]])),
      Math.min(POSSIBLE, levelIn(source, range)),
      unseen,
    );
    return {
      level,
      reason: level === POSSIBLE && range[0] < range[1] ? `${reason}, which may be as old as v${range[0]}` : reason,
    };
  }
  let level = unseen;
  for (let version = range[0]; version <= Math.min(range[1], source.table.latest); version++) {
    const taint = source.versions.get(version) ?? {
      added: Math.min(POSSIBLE, levelIn(source, [version, version])),
      removed: CLEAN,
    };
    // A change feed also delivers the rows that a commit removed.
    level = Math.max(
      level,
      Math.min(most, taint.added),
      edge.evidence === "stream" ? CLEAN : Math.min(POSSIBLE, taint.removed),
    );
  }
  return { level, reason };
}

/** A write that does not say what it read may have read what the table's other writes do. */
function unrecordedIntake(sources: readonly Tainted[], commit: GraphCommit | null, [since, until]: Range): Intake {
  const held = (source: Tainted): boolean => {
    const newest = source.table.timeline.lastKnownAt(until);
    return newest !== null && levelIn(source, [source.table.timeline.lastKnownAt(since) ?? 0, newest]) > CLEAN;
  };
  const source = commit?.effect === "delete" ? undefined : sources.find(held);
  return source
    ? { level: POSSIBLE, reason: `a write with no recorded source, in a table that reads ${source.table.name}` }
    : worst();
}

async function filesOf({ reader }: GraphStore, table: GraphTable): Promise<TableFiles> {
  const pruned = await prunedFiles(reader, table.id);
  const files = await fileChanges(reader, table.id, pruned.horizon);
  const partials = !table.commits.some(({ effect }) => effect === "partial-overwrite")
    ? []
    : await reader.all<{ version: number; commit_info: string | null; data_columns: string[] | null }>(
        `SELECT c.version, r.commit_info, (
       SELECT list(column_name) FROM _derived.states s JOIN _derived.schema_columns USING (schema_id)
       WHERE s.table_id = $id AND c.version BETWEEN s.from_version AND s.to_version AND NOT is_partition) AS data_columns
     FROM _derived.commits c JOIN _raw.commits r USING (table_id, version) WHERE c.table_id = $id AND effect = 'partial-overwrite'`,
        { id: table.id },
      );
  const whole = partials.filter(({ version, commit_info, data_columns }) => {
    if (copiedNoRow(table.commitAt.get(version), files.get(version) ?? [], pruned.commits.get(version))) return true;
    const predicate = asText(asObject(parseCommitInfo(commit_info)["operationParameters"])["predicate"]) ?? "";
    const words = new Set(predicate.toLowerCase().split(/[^\p{L}\p{N}_]+/u));
    return (
      table.isPartitioned &&
      data_columns !== null &&
      !data_columns.some((name) =>
        name
          .toLowerCase()
          .split(/[^\p{L}\p{N}_]+/u)
          .every((word) => words.has(word)),
      )
    );
  });
  return {
    files,
    pruned,
    wholePartitions: new Set(whole.map(({ version }) => version)),
    fullOverwrites: new Set(await fullOverwrites(reader, table)),
  };
}

function copiedNoRow(commit: GraphCommit | undefined, changes: readonly FileChange[], pruned?: PrunedCommit): boolean {
  const counts = pruned
    ? [pruned.records_added]
    : changes
        .filter((change) => change.action === "add" && !change.from_checkpoint)
        .map((change) => change.num_records);
  return !counts.includes(null) && commit?.rows_added === counts.reduce((sum: number, count) => sum + Number(count), 0);
}
