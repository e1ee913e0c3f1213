import { inRanges, type Range } from "../model/ranges.js";
import { type Column, creationOf, diffSchemas, followColumns, type SchemaChange } from "../model/schema.js";
import { type Metadata, type Protocol, parseMetadata, parseProtocol } from "./metadata.js";

/** A metaData or protocol action. Lists of them are sorted by version, with a commit's before a checkpoint's. */
export interface StateAction {
  readonly version: number;
  readonly from_checkpoint: boolean;
  readonly kind: string;
  readonly body: string;
}

export interface TableState {
  readonly from: number;
  readonly to: number;
  readonly metadata: Metadata;
  readonly protocol: Protocol | null;
}

export interface DatedChange extends SchemaChange {
  readonly version: number;
  readonly earliest_possible_version: number | null;
}

/** Replays metadata and protocol. Nothing is carried across a missing commit. */
export function replayStates(
  commits: readonly Range[],
  checkpoints: readonly number[],
  actions: readonly StateAction[],
): TableState[] {
  const runs = commits.map(([from, to]): Range => [checkpoints.includes(from - 1) ? from - 1 : from, to]);
  const alone = checkpoints.filter((version) => !inRanges(runs, version)).map((version): Range => [version, version]);
  return [...runs, ...alone]
    .sort((a, b) => a[0] - b[0])
    .flatMap(([from, to]) =>
      replayRun(
        from,
        to,
        actions.filter(({ version }) => from <= version && version <= to),
      ),
    );
}

function replayRun(from: number, to: number, actions: readonly StateAction[]): TableState[] {
  // Where no commit before a checkpoint changed something, the checkpoint shows it for the whole run so far.
  const atStart = (kind: string): string | undefined => {
    const first = actions.find((action) => action.kind === kind);
    return first?.from_checkpoint ? first.body : undefined;
  };
  let current = { metaData: atStart("metaData"), protocol: atStart("protocol") };
  const steps = new Map([[from, current]]);
  for (const { version, kind, body } of actions.filter((action) => !action.from_checkpoint)) {
    current = { ...current, [kind]: body };
    steps.set(version, current);
  }

  const states: TableState[] = [];
  let previous = "";
  for (const [version, step] of steps) {
    if (step.metaData === undefined) continue;
    const protocol = step.protocol === undefined ? null : parseProtocol(step.protocol);
    const metadata = parseMetadata(step.metaData, protocol);
    const content = JSON.stringify([metadata, protocol]);
    if (content === previous) continue;
    previous = content;
    const last = states.pop();
    if (last) states.push({ ...last, to: version - 1 });
    states.push({ from: version, to, metadata, protocol });
  }
  return states;
}

export function schemaChangesOf(states: readonly TableState[], commits: readonly Range[]): DatedChange[] {
  const changes: DatedChange[] = [];
  let before: TableState | undefined;
  for (const state of states) {
    const { columns, hasBadSchema } = state.metadata;
    const version = state.from;
    if (version === 0) changes.push({ ...creationOf(columns), version, earliest_possible_version: null });
    if (hasBadSchema) continue;
    if (before && columns) {
      const exact = before.to === version - 1 && inRanges(commits, version);
      const earliest_possible_version = exact ? null : before.to + 1;
      for (const change of diffSchemas(before.metadata.columns ?? [], columns)) {
        changes.push({ ...change, version, earliest_possible_version });
      }
    }
    // Some pipelines create a table before it has a schema.
    if (columns || !before?.metadata.columns) before = state;
  }
  return changes;
}

export interface Rename {
  readonly from_version: number;
  readonly to_version: number;
  readonly column_name: string;
  /** Null for a column that has since been dropped. */
  readonly current_name: string | null;
}

/** The columns of past versions that the newest schema has under another name, or not at all. */
export function renamesOf(states: readonly TableState[]): Rename[] {
  const renames: Rename[] = [];
  let later: { columns: readonly Column[]; current: Map<string, string | null> } | undefined;
  for (const { from, to, metadata } of states.toReversed()) {
    const { columns } = metadata;
    if (!columns) continue;
    const next = later && followColumns(columns, later.columns);
    const current = new Map<string, string | null>();
    for (const { column_name } of columns) {
      const current_name = next ? (later?.current.get(next.get(column_name) ?? "") ?? null) : column_name;
      current.set(column_name, current_name);
      if (current_name !== column_name) renames.push({ from_version: from, to_version: to, column_name, current_name });
    }
    later = { columns, current };
  }
  return renames;
}
