import { inRanges, type Range } from "../core/ranges.js";

/** A metaData or protocol action. Lists of them are sorted by version, with a commit's before a checkpoint's. */
export interface StateAction {
  readonly version: number;
  readonly from_checkpoint: boolean;
  readonly kind: string;
  readonly body: string;
}

/** Versions in which the same two actions are in force. */
export interface StateStep {
  readonly from: number;
  readonly to: number;
  readonly metaData: string;
  readonly protocol: string | null;
}

/** Replays metadata and protocol, without looking inside the actions. Nothing is carried across a missing commit. */
export function replayActions(
  commits: readonly Range[],
  checkpoints: readonly number[],
  actions: readonly StateAction[],
): StateStep[] {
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

function replayRun(from: number, to: number, actions: readonly StateAction[]): StateStep[] {
  // Where no commit before a checkpoint changed something, the checkpoint shows it for the whole run so far.
  const atStart = (kind: string): string | null => {
    const first = actions.find((action) => action.kind === kind);
    return first?.from_checkpoint ? first.body : null;
  };
  let current = { metaData: atStart("metaData"), protocol: atStart("protocol") };
  const changes = new Map([[from, current]]);
  for (const { version, kind, body } of actions.filter((action) => !action.from_checkpoint)) {
    if (body === (kind === "metaData" ? current.metaData : current.protocol)) continue;
    current = { ...current, [kind]: body };
    changes.set(version, current);
  }
  const starts = [...changes.keys()];
  return [...changes].flatMap(([version, { metaData, protocol }], at) =>
    metaData === null ? [] : { from: version, to: (starts[at + 1] ?? to + 1) - 1, metaData, protocol },
  );
}
