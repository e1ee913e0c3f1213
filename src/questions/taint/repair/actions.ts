/** The actions of one table's repair, in an order that loses no later change and brings no deleted row back. */
import { describeRanges, type Range } from "../../../core/ranges.js";
import { describeSchemaChange, oneOf } from "../../../core/words.js";
import type { GraphCommit } from "../../../graph/model.js";
import type { RepairAction, RepairStep } from "../types.js";
import { describeUndone } from "../words.js";
import { constraintName, describeProperty, type MetadataChange, type PropertyChange, undoneCommit } from "./commits.js";
import { action, rerunActions, streamActions, type Writers } from "./reruns.js";
import {
  type Affected,
  isConversion,
  isLoad,
  isStreamed,
  restoredBy,
  type Scope,
  unrepeatable,
  withoutRolledBack,
} from "./scope.js";
import { conditionSql, type NamedPartitions, propertySql, schemaSql, statement, type Target } from "./statements.js";

export interface Repair extends Affected, Writers {
  readonly scope: Scope;
  readonly target: Target;
  readonly named: NamedPartitions;
  /** The changes of metadata since the last clean version that no rerun makes again. */
  readonly metadata: readonly MetadataChange[];
}

export function actionsOf(repair: Repair): Pick<RepairStep, "actions" | "warnings"> {
  const { scope, target } = repair;
  const { before, after } = streamActions(repair, scope.loads);
  const metadata = scope.method === "restore" ? repair.metadata : [];
  const property = (version: number, change: PropertyChange): RepairAction =>
    redo(version, describeProperty(change), propertySql(target, change));
  // These keep their order, since a column can be dropped only after its constraint, and retyped only after a setting.
  const early = metadata.flatMap(({ version, schema, properties }) => [
    ...properties.filter((change) => !isRule(change)).map((change) => property(version, change)),
    ...schema.map((change) => redo(version, describeSchemaChange(change), schemaSql(target, change))),
  ]);
  const last = new Map(
    metadata.flatMap(({ version, properties }) =>
      properties.map((change) => [change.key, { version, change }] as const),
    ),
  );
  // Rules that still stand go last, since the rows may meet them only once everything is done again.
  const rules = [...last.values()].flatMap(({ version, change }) => (isRule(change) ? property(version, change) : []));
  const writes = writeActions(repair);
  return {
    actions: [...before, ...removal(repair), ...early, ...after, ...writes, ...rules],
    warnings: warningsOf(repair, writes),
  };
}

function isRule(change: PropertyChange): boolean {
  const { key, value } = change;
  return key === "delta.appendOnly"
    ? value?.toLowerCase() === "true"
    : constraintName(change) !== null && value !== null;
}

function listed(versions: readonly number[]): string {
  return oneOf(
    versions.map((version) => `v${version}`),
    10,
    "and",
  );
}

/** What a person has to settle before any statement is run. */
function warningsOf(repair: Repair, writes: readonly RepairAction[]): string[] {
  const { table, scope, bad } = repair;
  const about = (versions: readonly number[], text: (list: string) => string): string[] =>
    versions.length > 0 ? [text(listed(versions))] : [];
  const redos = writes.filter(({ kind }) => kind === "redo");
  const redone = redos.flatMap(({ versions }) => versions);
  const standing = withoutRolledBack(table, scope.from);
  const stands = new Set(standing.map(({ version }) => version));
  const reachesBack = (commit: GraphCommit): boolean =>
    commit.effect === "restore" && !bad.has(commit.version) && (restoredBy(table, commit) ?? -1) < scope.from;
  const choice = "If it was a mistake, do not repeat it. If it erased someone's data, do.";
  const unseen = unseenRanges(repair);
  return [
    ...about(
      redos.flatMap(({ sql, versions }) => (sql === null ? versions : [])),
      (list) =>
        `No statement can be written from the log for ${list}. Write one yourself before you begin. Otherwise that change is lost, and any rows that it deleted come back.`,
    ),
    ...about(
      redone.filter((version) => bad.has(version)),
      (list) => `The bad versions include ${list}, which loaded no rows. ${choice}`,
    ),
    ...about(
      redone.filter((version) => !stands.has(version)),
      (list) => `A later RESTORE took back ${list}. ${choice}`,
    ),
    ...about(
      scope.method === "partitions" ? [] : standing.filter(reachesBack).map(({ version }) => version),
      (list) =>
        `The RESTORE in ${list} may have brought back good rows with the bad, and no action below writes those again.`,
    ),
    ...(unseen.length > 0
      ? [`No crawl saw ${describeRanges(unseen)}, so what this repair would undo there is unknown.`]
      : []),
  ];
}

function redo(version: number, what: string, sql: string | null): RepairAction {
  return action("redo", `Redo v${version}${sql === null ? " by hand" : ""}: ${what}.`, { sql, versions: [version] });
}

function removal({ table, scope, target, since, named }: Repair): RepairAction[] {
  const caution = "First make sure that every load below can be made again.";
  const remove = (text: string, sql: string): RepairAction[] => [action("remove", text, { sql: statement(sql) })];
  switch (scope.method) {
    case "overwrite":
      return [];
    case "restore":
      return remove(`Restore v${since - 1}.`, `RESTORE TABLE ${target.name} TO VERSION AS OF ${since - 1}`);
    case "partitions":
      return scope.loads.every(({ effect }) => effect.endsWith("overwrite"))
        ? []
        : remove(`Empty those partitions. ${caution}`, `DELETE FROM ${target.name} WHERE ${named.condition}`);
    case "rebuild":
      return table.commitAt.has(0) &&
        table.commits.every((commit) => !isLoad(commit) || (commit.version >= since && !isConversion(commit)))
        ? remove(`Empty the table. ${caution}`, `DELETE FROM ${target.name}`)
        : [
            action(
              "remove",
              "Remove by hand the rows that the writes below added, or rebuild the table from its sources.",
            ),
          ];
  }
}

/** Reruns and deletes keep their order, since a rerun writes again the rows that a later delete took. */
function writeActions(repair: Repair): RepairAction[] {
  const { table, scope, named, bad } = repair;
  const loads = new Set(scope.loads);
  const isPartial = scope.method === "partitions";
  const touched = new Set(repair.partitions?.versions);
  const own = new Set(unrepeatable(repair, scope.from));
  const only = isPartial ? ` for ${oneOf(named.labels, 10, "and")} only` : "";
  const actions: RepairAction[] = [];
  let waiting: GraphCommit[] = [];
  const flush = (): void => {
    for (const each of rerunActions(repair, waiting, only)) actions.push(each);
    waiting = [];
  };
  for (const commit of table.commits) {
    const { version, effect } = commit;
    if (version < scope.from || effect === "none" || effect === "restore" || isStreamed(table, commit)) continue;
    if (isLoad(commit) && !loads.has(commit)) continue;
    // A delete that met none of these partitions' files may still meet their new rows.
    if (isPartial && !touched.has(version) && !(own.has(commit) && effect === "delete")) continue;
    if (own.has(commit)) {
      flush();
      actions.push(redoWrite(repair, commit));
    } else if (isLoad(commit) || commit.job_id !== null || !bad.has(version)) waiting.push(commit);
  }
  flush();
  return actions;
}

function redoWrite(repair: Repair, { version, effect }: GraphCommit): RepairAction {
  const { target, scope, named } = repair;
  const details = repair.details(version);
  // A name that a column has taken since meant another column then.
  const taken = repair.metadata
    .flatMap((change) => (change.version > version ? change.schema : []))
    .flatMap(({ change, column_name }) => (change === "add" || change === "rename" ? [column_name] : []));
  const columns = target.columns.filter(({ column_name }) => !taken.includes(column_name));
  const condition =
    effect === "delete" && details?.condition ? conditionSql({ ...target, columns }, details.condition) : null;
  const within = scope.method === "partitions" ? ` AND ${named.condition}` : "";
  const sql = condition && statement(`DELETE FROM ${target.name} WHERE ${condition}${within}`);
  return redo(version, details ? describeUndone(undoneCommit(details)) : effect, sql);
}

function unseenRanges({ table, scope }: Repair): Range[] {
  const known = table.commits.flatMap(({ version }) => (version >= scope.from ? version : []));
  return [...known, table.latest + 1].flatMap((version, at): Range[] => {
    const from = (known[at - 1] ?? scope.from - 1) + 1;
    return from < version ? [[from, version - 1]] : [];
  });
}
