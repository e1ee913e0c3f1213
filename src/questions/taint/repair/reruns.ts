/** Says which runs of which job to make again, and what a stream needs. */
import { groupBy, unique } from "../../../core/collections.js";
import { traitsOf } from "../../../core/evidence-kinds.js";
import { isoTime } from "../../../core/time.js";
import { counted, oneOf } from "../../../core/words.js";
import type { GraphCommit, GraphTable } from "../../../graph/model.js";
import type { RepairAction } from "../types.js";
import { UNNAMED_WRITES } from "../words.js";
import type { CommitDetails, ImportedWriter, RunAppend } from "./commits.js";
import { isStreamed } from "./scope.js";

export interface Writers {
  readonly table: GraphTable;
  /** Only the first load of each job is sure to have them. */
  details(version: number): CommitDetails | undefined;
  imported(version: number): ImportedWriter | undefined;
  /** What the commit's run appended that this table's repair leaves in place. */
  appendsElsewhere(version: number): readonly RunAppend[];
}

const RUNS_SHOWN = 10;

export function action(kind: RepairAction["kind"], text: string, more: Partial<RepairAction> = {}): RepairAction {
  return { kind, text, sql: null, versions: [], job_id: null, run_ids: [], ...more };
}

/** `only` limits the rerun to some partitions. */
export function rerunActions(writers: Writers, commits: readonly GraphCommit[], only: string): RepairAction[] {
  const { table } = writers;
  const writerOf = ({ job_id, version }: GraphCommit): string => {
    const scripts = writers.imported(version)?.scripts;
    return job_id ?? (scripts?.length ? oneOf(scripts.toSorted(), 3) : UNNAMED_WRITES);
  };
  const groups = groupBy(commits, writerOf);
  return [...groups].flatMap(([writer, own]) => {
    const [first] = own;
    if (!first) return [];
    const hasRunIds = own.some(({ run_id }) => run_id !== null);
    const runs = [...groupBy(own, ({ run_id, version }) => run_id ?? version).values()].flatMap((run) => {
      const [commit] = run;
      if (!commit) return [];
      // One Spark application may make many loads, and each is to be made again.
      const versions =
        run.length > RUNS_SHOWN
          ? `${run.length} writes from v${commit.version} to v${run.at(-1)?.version}`
          : run.map(({ version }) => `v${version}`).join(", ");
      const when = `${versions}, ${isoTime(commit.time).slice(0, 10)}`;
      return commit.run_id === null
        ? hasRunIds
          ? `(${when})`
          : when.replace(", ", " of ")
        : `${commit.run_id} (${when})`;
    });
    const listed =
      runs.length > RUNS_SHOWN ? `${counted(runs.length, "run")}, from ${runs[0]} to ${runs.at(-1)}` : runs.join(", ");
    const increments = (table.edgesAt.get(first.version) ?? []).filter((edge) => edge.changes_from_version !== null);
    const elsewhere = unique(
      own
        .flatMap(({ version }) => writers.appendsElsewhere(version))
        .map((each) => `${each.other_name} v${each.other_version}`),
    );
    const snapshots = unique(
      own
        .flatMap(({ version, effect }) => (effect === "append" ? (table.edgesAt.get(version) ?? []) : []))
        .filter((edge) => edge.source_table_id !== null && edge.source_table_id !== table.id)
        .filter((edge) => edge.changes_from_version === null && !edge.partition_filter)
        .map((edge) => edge.source_table),
    );
    const notes = [
      ...(only !== "" && own.some(({ effect }) => effect.endsWith("overwrite"))
        ? ["It must replace no other partition."]
        : []),
      ...(elsewhere.length > 0
        ? [`It also appended ${oneOf(elsewhere, 3, "and")}: skip that part, or those rows are doubled.`]
        : []),
      ...(snapshots.length > 0
        ? [
            `Each run must take from ${oneOf(snapshots, 3, "and")} only the rows that it took then, or rows are doubled.`,
          ]
        : []),
      ...(groups.size > 1 ? ["Keep the order of the versions across jobs."] : []),
      ...increments.map(
        (edge) =>
          `It reads only the changes of ${edge.source_table}, and had begun here with v${edge.changes_from_version}.`,
      ),
      ...(writers.details(first.version)?.txn_app_id
        ? ["Give it a new txnAppId, or Delta will skip these writes as done already."]
        : []),
    ];
    return action("rerun", [`Rerun ${writer}${only}: ${listed}.`, ...notes].join(" "), {
      versions: own.map(({ version }) => version),
      job_id: first.job_id,
      run_ids: unique(own.flatMap(({ run_id }) => run_id ?? [])),
    });
  });
}

export interface StreamActions {
  readonly before: RepairAction[];
  readonly after: RepairAction[];
}

/** For each stream among `loads`, what to do before the bad data is removed, and after. */
export function streamActions(writers: Writers, loads: readonly GraphCommit[]): StreamActions {
  const batches = loads.filter((commit) => isStreamed(writers.table, commit));
  const each = [...groupBy(batches, ({ job_id }) => job_id).values()].flatMap(([first]) =>
    first ? [{ job_id: first.job_id, texts: streamTexts(writers, first) }] : [],
  );
  return {
    before: each.map(({ job_id, texts: [text] }) => action("stream", text, { job_id })),
    after: each.flatMap(({ job_id, texts: [, ...rest] }) => rest.map((text) => action("stream", text, { job_id }))),
  };
}

/** A checkpoint cannot be wound back: a RESTORE leaves the sink's record of batch ids, so Delta would skip them. */
function streamTexts({ table, ...writers }: Writers, first: GraphCommit): [stop: string, ...after: string[]] {
  const { txn_app_id: id = null, txn_version: batch = null, checkpoint = null } = writers.details(first.version) ?? {};
  const name = writers.imported(first.version)?.stream_name ?? id ?? first.job_id ?? "with no id";
  const facts = [
    ...(id !== null && id !== name ? [`id ${id}`] : []),
    ...(first.job_id !== null && first.job_id !== id && first.job_id !== name ? [`job ${first.job_id}`] : []),
    ...(checkpoint === null ? [] : [`checkpoint ${checkpoint}`]),
  ];
  const stream = `the stream ${name}${facts.length > 0 ? ` (${facts.join(", ")})` : ""}`;
  if (first.effect === "overwrite" || Number(batch ?? -1) === 0) {
    const fresh =
      "Start it with a new checkpoint folder and no startingVersion, so that it reads its sources as they are now.";
    return [`Stop ${stream}.`, `${fresh} The sources must still hold all the data that it has read.`];
  }
  const edges = (table.edgesAt.get(first.version) ?? []).filter(
    (edge) => !edge.within_table && !traitsOf(edge.evidence).columnsOnly,
  );
  const followed = edges.filter((edge) => edge.source_table_id !== null && (edge.changes_from_version ?? 0) > 0);
  if (followed.length === 0 || edges.some((edge) => edge.source_table_id === null)) {
    const offsets = batch === null ? "its last clean batch" : `batch ${Number(batch) - 1}`;
    return [
      `Stop ${stream}.`,
      `Start it with a new checkpoint folder, from where ${offsets} ended, which the old one has under offsets/. Do not wind the old one back: Delta skips the batch ids that it has seen. From a Delta source that was repaired, it would read the bad commits again, so load those rows as a batch.`,
    ];
  }
  const gains = followed.map(
    ({ source_table, changes_from_version }) =>
      `${source_table} as it is now, EXCEPT ALL ${source_table} VERSION AS OF ${(changes_from_version ?? 0) - 1}`,
  );
  return [
    `Let ${stream} run until it has caught up with its repaired sources, with skipChangeCommits if it refuses their commits. Then stop it, and their writers.`,
    `Write the rows that it had taken since, as one batch through its own logic: ${gains.join("; ")}.`,
    "Start it again with the same checkpoint. If it aggregates or drops duplicates, its state holds the bad data: then empty the table, and use a new checkpoint folder.",
  ];
}
