import type { Answer } from "../../core/answers.js";
import { groupBy, unique } from "../../core/collections.js";
import { LineageGraph } from "../../graph/graph.js";
import { timeArgument } from "../../graph/lookup/arguments.js";
import { findSubject, type Subject } from "../../graph/lookup/subject.js";
import { type GraphEdge, pointKey, sameColumn, shownColumn, sourceOf, type Step } from "../../graph/model.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { hopOf, walk } from "./query.js";
import type { Hop, PathOptions } from "./types.js";

/** Every step on any way from one table, column or version to the other. */
export async function path(
  reader: Reader,
  fromText: string,
  toText: string,
  options: PathOptions,
): Promise<Answer<Hop>> {
  const at = options.at === undefined ? undefined : timeArgument(options.at);
  const graph = await LineageGraph.open(reader, at);
  const a = await findSubject(graph, fromText, undefined, at);
  const b = await findSubject(graph, toText, undefined, at);
  const forward = await between(graph, a, b, options);
  const backward = forward.rows.length > 0 ? null : await between(graph, b, a, options);
  const caveats = [...a.caveats, ...b.caveats];
  if (backward?.rows.length)
    return {
      rows: backward.rows,
      caveats: [`The data flows the other way, from ${toText} to ${fromText}.`, ...caveats],
    };
  return { rows: forward.rows, caveats: forward.rows.length > 0 ? caveats : [...caveats, ...forward.caveats] };
}

async function between(
  graph: LineageGraph,
  source: Subject,
  target: Subject,
  options: PathOptions,
): Promise<Answer<Hop>> {
  // The walk starts at the end that says more.
  const fromTarget =
    source.column === null && source.version === null && (target.column !== null || target.version !== null);
  const [start, goal] = fromTarget ? [target, source] : [source, target];
  const { steps, caveats } = await walk(graph, start, fromTarget ? "upstream" : "downstream", {
    ...options,
    depth: "all",
    withCandidates: true,
  });
  const arrives = ({ to, link }: Step): boolean =>
    to.node === goal.node &&
    (goal.column === null || to.column === null || sameColumn(to.column, goal.column)) &&
    (goal.version === null || fromTarget || (link.newest.target_version ?? 0) <= goal.version);

  const leadingTo = groupBy(steps, (step) => pointKey(step.to));
  const kept = new Set(steps.filter(arrives));
  for (const step of kept) {
    const key = pointKey(step.from);
    if (key !== pointKey(start)) for (const earlier of leadingTo.get(key) ?? []) kept.add(earlier);
    leadingTo.delete(key);
  }
  const farthest = [...kept].reduce((most, step) => Math.max(most, step.distance), 0);
  const way = steps
    .filter((step) => kept.has(step))
    .map((step) => ({ ...step, distance: fromTarget ? farthest + 1 - step.distance : step.distance }));
  const links = way.map(({ link }) => link);
  // The edges of a walk by version come without their columns.
  await graph.loadMappings(links.map(({ newest }) => newest));
  const starts = new Map<number, number>();
  for (const { target_table_id: id, target_version: version } of start.version === null
    ? []
    : links.map(({ newest }) => newest))
    if (id !== null) starts.set(id, Math.min(starts.get(id) ?? Infinity, version ?? 0));
  await graph.loadHistoriesFrom(starts);
  const rows = way.map((step) => {
    const hop = hopOf(graph, step, "downstream");
    return step.link.flow ? hop : { ...hop, expression: computedColumns(graph, step, start.version !== null) };
  });
  return { rows: rows.sort((x, y) => x.distance - y.distance), caveats: [...caveats] };
}

function computedColumns(graph: LineageGraph, { link: { newest } }: Step, byVersion: boolean): string | null {
  const isSame = (edge: GraphEdge): boolean =>
    sourceOf(edge) === sourceOf(newest) &&
    edge.source_version === newest.source_version &&
    edge.changes_from_version === newest.changes_from_version &&
    edge.certainty === newest.certainty;
  const { target_table_id: id, target_version: version } = newest;
  const edge =
    byVersion && id !== null
      ? graph
          .history(id)
          .edgesAt.get(version ?? -1)
          ?.find(isSame)
      : newest;
  const items = graph.flows(edge ?? newest)?.flatMap(({ target, expression }) => {
    const name = target && shownColumn(target);
    return name === null ? [] : [expression === name || expression === "" ? name : `${expression} AS ${name}`];
  });
  return items?.length ? unique(items).join(", ") : null;
}
