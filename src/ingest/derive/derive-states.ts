import { labelsOf } from "../../delta/labels.js";
import { protocolWarnings } from "../../delta/protocol-warnings.js";
import {
  renamesOf,
  replayStates,
  type StateAction,
  schemaChangesOf,
  type TableState,
} from "../../delta/table-states.js";
import type { Database } from "../../duckdb/database.js";
import { contentId } from "../../model/content-id.js";
import { type Problem, warning } from "../../model/problem.js";
import {
  describeRanges,
  gapsBetween,
  inRanges,
  mergeRanges,
  type Range,
  rangesOf,
  replayableRanges,
} from "../../model/ranges.js";

interface RawTable {
  readonly table_id: number;
  readonly commits: Range[];
  readonly checkpoints: number[];
  readonly saved: number[] | null;
  readonly actions: StateAction[] | null;
}

const CHANGED_TABLES = `
  SELECT c.table_id, k.commits::JSON AS commits, k.checkpoints::JSON AS checkpoints, a.actions, s.saved
  FROM _scratch.changes c
  JOIN _raw.cursors k USING (table_id)
  LEFT JOIN (SELECT table_id, list(version) AS saved FROM _raw.saved_commits GROUP BY table_id) s USING (table_id)
  LEFT JOIN (
    SELECT table_id,
      list({version: version, from_checkpoint: from_checkpoint, kind: kind, body: body}
        ORDER BY version, from_checkpoint, position) AS actions
    FROM _raw.log_actions SEMI JOIN _scratch.changes USING (table_id)
    WHERE kind IN ('metaData', 'protocol')
    GROUP BY table_id) a USING (table_id)`;

/** Recomputes the changed tables' metadata, schemas and schema changes, from their first known version on. */
export async function deriveStates(database: Database): Promise<void> {
  const changed = "table_id IN (SELECT table_id FROM _scratch.changes)";
  await database.run(`DELETE FROM _derived.states WHERE ${changed};
    DELETE FROM _derived.schema_changes WHERE ${changed};
    DELETE FROM _derived.renames WHERE ${changed};
    DELETE FROM _derived.labels WHERE ${changed};
    DELETE FROM _derived.problems WHERE stage = 'state' AND ${changed}`);
  const stored = await database.all<{ schema_id: number }>("SELECT DISTINCT schema_id FROM _derived.schema_columns");
  const schemaIds = new Set(stored.map((row) => row.schema_id));
  const out = {
    states: await database.writer("_derived", "states"),
    columns: await database.writer("_derived", "schema_columns"),
    changes: await database.writer("_derived", "schema_changes"),
    renames: await database.writer("_derived", "renames"),
    labels: await database.writer("_derived", "labels"),
    problems: await database.writer("_derived", "problems"),
  };

  for await (const batch of database.batches<RawTable>(CHANGED_TABLES)) {
    for (const table of batch) {
      const { table_id, commits } = table;
      const states = replayStates(commits, table.checkpoints, table.actions ?? []);
      for (const state of states) {
        const { columns } = state.metadata;
        const schema_id = columns && contentId(columns);
        if (columns && schema_id !== null && !schemaIds.has(schema_id)) {
          schemaIds.add(schema_id);
          for (const column of columns) out.columns.add({ ...column, schema_id });
        }
        out.states.add({ ...stateRow(state), table_id, schema_id });
      }
      for (const [position, change] of schemaChangesOf(states, commits).entries()) {
        out.changes.add({ ...change, table_id, position });
      }
      for (const rename of renamesOf(states)) out.renames.add({ ...rename, table_id });
      for (const label of states.slice(-1).flatMap(({ metadata }) => labelsOf(metadata)))
        out.labels.add({ ...label, table_id });
      for (const problem of problemsOf(table, states)) out.problems.add({ ...problem, table_id, stage: "state" });
    }
  }
  for (const writer of Object.values(out)) writer.close();
}

function stateRow({ from, to, metadata, protocol }: TableState): object {
  return {
    from_version: from,
    to_version: to,
    delta_id: metadata.id,
    declared_name: metadata.name,
    description: metadata.description,
    created_time: metadata.createdTime,
    has_generated: metadata.columns?.some((column) => column.generated_from !== null) ?? false,
    partition_columns: JSON.stringify(metadata.partitionColumns),
    properties: JSON.stringify(metadata.properties),
    protocol: protocol && JSON.stringify(protocol),
  };
}

function problemsOf({ commits, checkpoints, saved }: RawTable, states: readonly TableState[]): Problem[] {
  const newest = mergeRanges([...commits, ...rangesOf(checkpoints)]).at(-1)?.[1];
  if (newest === undefined) return [];
  // A checkpoint gives a version's state, but not who made it: only the one that a history starts from is no gap.
  const start = Math.min(commits[0]?.[0] ?? newest, checkpoints[0] ?? newest);
  const gaps = gapsBetween(
    mergeRanges([[start, start], ...commits, ...rangesOf(saved ?? []), [newest + 1, newest + 1]]),
  );
  const problems = gaps.map((gap) =>
    warning(
      "history-gap",
      gap[0],
      `No crawl read ${describeRanges([gap])}, so who made ${gap[0] === gap[1] ? "it" : "them"} is unknown.`,
      "Crawl more often than the log is cleaned up (delta.logRetentionDuration, 30 days by default).",
    ),
  );

  const last = states.at(-1);
  if (!inRanges(replayableRanges(commits, checkpoints), newest)) {
    const cause =
      "The table's files are unknown: its log has neither every commit from v0 nor a checkpoint to start from.";
    problems.push(warning("unknown-state", null, cause, "The table's next checkpoint mends this."));
  } else if (last?.to !== newest) {
    problems.push(
      warning("no-metadata", null, "The log holds no metaData action, so the schema is unknown.", "Check its writer."),
    );
  }
  for (const { from } of states.filter((state) => state.metadata.hasBadSchema)) {
    problems.push(
      warning("bad-schema", from, `The schema of v${from} is malformed, or nests too deeply.`, "Check its writer."),
    );
  }
  const since = states.find((state) => JSON.stringify(state.protocol) === JSON.stringify(last?.protocol));
  return since?.protocol ? [...problems, ...protocolWarnings(since.protocol, since.from)] : problems;
}
