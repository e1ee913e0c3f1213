import type { TableVersion } from "../../core/answers.js";
import { compareText, getOrAdd } from "../../core/collections.js";
import { bareName, OBJECT_TYPES } from "../../core/object-types.js";
import { counted } from "../../core/words.js";
import { describeGaps, gapsOf, unknownReaders } from "../../graph/blind-spots.js";
import { LineageGraph } from "../../graph/graph.js";
import { Pace } from "../../graph/pace.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { type OwnerOf, ownersOf } from "../labels/lookup.js";
import { unreadCaveats } from "../newer-versions.js";
import { prunedTaintCaveats } from "../retention.js";
import { endingCaveats } from "./endings.js";
import { findIncident } from "./incident.js";
import { certaintyAt } from "./levels.js";
import type { ObjectTaint } from "./objects.js";
import { inDependencyOrder } from "./repair/order.js";
import { repairPlan } from "./repair/plan.js";
import { warnOfUnread } from "./repair/unread.js";
import { type Incident, sourcesOf, spreadTaint } from "./spread.js";
import { type TaintTimeline, timelinesOf } from "./timeline.js";
import type { Taint, TaintOptions, TaintOrigin, TaintReach, TaintRow } from "./types.js";

export interface TracedTaint {
  readonly taint: Taint;
  readonly timelines: readonly TaintTimeline[];
}

/** Which versions of which tables hold a bad write's data, and how to be rid of it. */
export async function taint(reader: Reader, origin: TaintOrigin, options: TaintOptions): Promise<Taint> {
  return (await traceTaint(reader, origin, options)).taint;
}

export async function traceTaint(reader: Reader, origin: TaintOrigin, options: TaintOptions): Promise<TracedTaint> {
  return taintIn(await LineageGraph.open(reader, undefined, { withExpressions: false }), origin, options);
}

export async function taintIn(graph: LineageGraph, origin: TaintOrigin, options: TaintOptions): Promise<TracedTaint> {
  const { reader } = graph;
  const found = await findIncident(graph, origin, options);
  const recorded = await recordedRepairs(reader, found.bad);
  const incident: Incident = {
    bad: byTable(found.bad),
    fixed: byTable([...found.fixed, ...recorded]),
    column: found.column,
  };
  const { tables, objects, files } = await spreadTaint(graph, incident);
  const tainted = await inDependencyOrder(tables, new Pace(reader), ({ id }) => {
    const sources = sourcesOf(graph, objects, id);
    return objects ? objects.tablesBehind(sources) : sources.filter((node) => typeof node === "number");
  });
  await graph.loadSummaries([...tables.keys()]);
  const ownerOf = await ownersOf(reader);

  const plan = await repairPlan(graph, tainted, { files, bad: incident.bad }, ownerOf);
  await warnOfUnread(reader, plan);
  const steps = new Map(plan.map((step) => [step.table_id, step]));
  const undoneBy = (id: number, from: number): TaintRow["undoes"] => {
    const step = steps.get(id);
    return step && from > (step.last_clean_version ?? -1) ? step.undoes : [];
  };
  const rows = tainted.flatMap(({ table, runs }) =>
    runs.map(
      (run): TaintRow => ({
        table_id: table.id,
        table_name: table.name,
        from_version: run.from,
        to_version: run.to === table.latest ? null : run.to,
        certainty: certaintyAt(run.level),
        reason: run.reason,
        owner: ownerOf(table.id),
        undoes: undoneBy(table.id, run.from),
      }),
    ),
  );
  const reached = objects ? reachedBy(graph, objects, ownerOf) : [];
  const firstBad = new Map(tainted.map(({ table, runs }) => [table.id, runs[0]?.from ?? 0]));
  const caveats = [
    ...found.caveats,
    ...(await unreadCaveats(reader, [...firstBad.keys()])),
    ...(recorded.length > 0 ? [`${counted(recorded.length, "recorded repair")} taken into account.`] : []),
    ...tainted.flatMap((each) => endingCaveats(each, incident)),
    ...describeGaps(
      tainted.map(({ table }) => ({
        ...gapsOf(
          table,
          ({ version }) => version >= (firstBad.get(table.id) ?? 0) && !incident.bad.get(table.id)?.has(version),
        ),
        ...(table.start > 0 && { has_unseen: graph.summary(table.id).has_unseen }),
      })),
    ),
    ...(reached.some(({ type }) => type === "view")
      ? ["Views are followed as they are defined today, which may not be how they were when they were read."]
      : []),
    ...graph.ambiguous.caveats(objects?.objects.keys() ?? []),
    ...(await prunedTaintCaveats(reader, firstBad)),
    ...(await unknownReaders(reader)),
  ];
  return { taint: { rows, reached, plan, caveats }, timelines: await timelinesOf(tainted, incident, new Pace(reader)) };
}

function reachedBy(graph: LineageGraph, taint: ObjectTaint, ownerOf: OwnerOf): TaintReach[] {
  const all = [
    // A name that something affected writes to stays listed, since the write went to one of its tables.
    ...[...taint.objects.values()]
      .filter(({ name, keptSince }) => !graph.ambiguous.isOnlyName(name) || Number.isFinite(keptSince))
      .map((object) => ({ ...object, table_id: null })),
    ...[...taint.beyondCrawl()].map(
      ([{ id, name }, taintedRead]) => ({ type: "table", name, table_id: id, taintedRead }) as const,
    ),
  ];
  return all
    .map(
      ({ type, name, table_id, taintedRead: { level, reason } }): TaintReach => ({
        type,
        name: bareName(name, type),
        table_id,
        certainty: certaintyAt(level),
        reason,
        owner: ownerOf(table_id ?? name),
      }),
    )
    .sort((a, b) => OBJECT_TYPES.indexOf(a.type) - OBJECT_TYPES.indexOf(b.type) || compareText(a.name, b.name));
}

/** A repair of one bad write says nothing about another, so it counts only where it was recorded for all of them. */
function recordedRepairs(reader: Reader, bad: readonly TableVersion[]): Promise<TableVersion[]> {
  return reader.rows<TableVersion>(
    `SELECT table_id, version FROM (SELECT DISTINCT * FROM _decisions.repairs)
     SEMI JOIN (SELECT unnest($ids::JSON::BIGINT[]) AS bad_table_id, unnest($versions::JSON::BIGINT[]) AS bad_version) USING (bad_table_id, bad_version)
     GROUP BY ALL HAVING count(*) = $count`,
    { ids: bad.map((entry) => entry.table_id), versions: bad.map((entry) => entry.version), count: bad.length },
  );
}

function byTable(entries: readonly TableVersion[]): Map<number, Set<number>> {
  const versions = new Map<number, Set<number>>();
  for (const { table_id, version } of entries) getOrAdd(versions, table_id, () => new Set()).add(version);
  return versions;
}
