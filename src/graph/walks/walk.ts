/** The breadth-first walk. It takes each point once, so that cycles and diamonds cost no more than their size. */
import { addIfNew, getOrAdd } from "../../core/collections.js";
import { describeGaps, unknownOrigins, unknownReaders } from "../blind-spots.js";
import { candidateLinks } from "../candidates.js";
import type { LineageGraph } from "../graph.js";
import type { Subject } from "../lookup/subject.js";
import { flowKey, isVague, type Link, type NodeId, pointKey, sourceOf, type Step } from "../model.js";
import { Pace } from "../pace.js";
import { LinkFinder, type LinkOptions } from "./link-finder.js";
import { ObjectWalk } from "./object-walk.js";
import { nodesWithin } from "./read-ahead.js";
import { pointRead, pointWritten, type VersionPoint, VersionWalk } from "./version-walk.js";

export interface WalkOptions extends LinkOptions {
  readonly direction: "upstream" | "downstream";
  readonly depth?: number;
  readonly directOnly?: boolean;
  /** In a walk by version, one step may stand for a run of commits. */
  readonly inRanges?: boolean;
  /** Once this is true the walk ends, and gives null. */
  readonly hasEnough?: () => boolean;
}

/** What a finished walk could not tell. */
export interface WalkEnd {
  readonly blindSpots: readonly string[];
  /** The steps that may or may not carry the column. */
  readonly vagueSteps: number;
  /** Whether the depth cut it short. */
  readonly hasMore: boolean;
}

export async function walk(
  graph: LineageGraph,
  { node, column, version, writtenAt }: Subject,
  {
    direction,
    depth = Number.POSITIVE_INFINITY,
    directOnly,
    withJobs,
    withCandidates,
    among,
    inRanges = false,
    hasEnough,
  }: WalkOptions,
  visit: (step: Step) => void,
): Promise<WalkEnd | null> {
  const up = direction === "upstream";
  const end = up ? "target" : "source";
  const versions = version === null ? null : new VersionWalk(graph, end, column !== null, inRanges);
  const finder = versions ?? new LinkFinder(graph, end, { withJobs, withCandidates, among });
  const { ambiguous } = graph;
  const followsNames = Boolean(withCandidates) && !ambiguous.isEmpty;
  const objects =
    versions && (graph.hasImports || followsNames) ? new ObjectWalk(graph, end, versions, followsNames) : null;
  const linksAt = (point: VersionPoint): Link[] =>
    versions && up && followsNames
      ? versions.linksAt(point).flatMap((link) => candidateLinks(ambiguous, link, "source"))
      : finder.linksAt(point);
  const names = new Set<NodeId>();
  const take = (step: Step): void => {
    visit(step);
    if (isVague(step.link, step.from.column)) vagueSteps++;
    if (!ambiguous.isEmpty) for (const name of step.link.newest.ambiguous_names ?? [step.to.node]) names.add(name);
  };

  const period = up ? { until: writtenAt } : { since: writtenAt };
  const start: VersionPoint = { node, column, first: version ?? 0, last: version ?? 0, holding: true, ...period };
  const visited = new Set([pointKey(start)]);
  const reached = new Set<NodeId>();
  // A walk by version takes each edge of a whole table once, by itself.
  const isNew = versions && column === null ? () => true : newLinkTest(versions !== null);
  const pace = new Pace(graph.reader);
  let vagueSteps = 0;
  let hasMore = false;
  let frontier = [start];
  // A walk `among` some tables ends soon, and a server's may with its first page.
  if (depth > 1 && !among) {
    if (versions) await versions.readAhead(start, depth);
    else if (!graph.isToday && column === null && !graph.reader.isRemote)
      await finder.load((await nodesWithin(graph, node, end, depth)).map((each) => ({ ...start, node: each })));
  }
  for (let distance = 1; frontier.length > 0; distance++) {
    await finder.load(frontier);
    await objects?.load(frontier);
    if (up) for (const point of frontier) reached.add(point.node);
    const next: VersionPoint[] = [];
    const isNewObjectLink = newLinkTest(true);
    for (const from of frontier) {
      if (pace.isDue()) await pace.pause();
      if (!withCandidates && !up) for (const name of ambiguous.namesOf(from.node)) names.add(name);
      // Upstream, the blind spots need every point to have been crossed.
      if (hasMore && !(versions && up)) break;
      for (const link of linksAt(from)) {
        if ((directOnly && link.flow?.kind === "indirect") || !isNew(link)) continue;
        hasMore = distance > depth;
        if (hasMore) break;
        const to = up ? pointRead(link) : pointWritten(link);
        take({ link, distance, from, to });
        // A walk by version takes each edge once, so a point that it meets again leads nowhere.
        if (versions || addIfNew(visited, pointKey(to))) next.push(to);
      }
      for (const { link, to } of objects?.stepsAt(from) ?? []) {
        if (directOnly && link.flow?.kind === "indirect") continue;
        hasMore = distance > depth;
        if (hasMore) break;
        // A view that was read at several times is followed for each, and shown once.
        next.push(to);
        if (isNewObjectLink(link)) take({ link, distance, from, to });
      }
      if (hasEnough?.()) return null;
    }
    frontier = among ? next.filter(({ node }) => among.has(node)) : next;
  }
  const blindSpots = up ? await unknownUpstream(graph, reached, versions) : await unknownReaders(graph.reader);
  return { blindSpots: [...ambiguous.caveats(names), ...blindSpots], vagueSteps, hasMore };
}

/** Tells whether a link is met for the first time. */
function newLinkTest(byVersion: boolean): (link: Link) => boolean {
  const seen = new Map<NodeId, Map<NodeId, Set<string>>>();
  const newMap = () => new Map<NodeId, Set<string>>();
  const newSet = () => new Set<string>();
  return ({ table, newest, flow }) => {
    const keys = getOrAdd(getOrAdd(seen, table.id, newMap), sourceOf(newest), newSet);
    const versions = byVersion ? `${newest.target_version}/${newest.source_version}` : "";
    return addIfNew(keys, versions + flowKey(flow));
  };
}

const SOURCED = `
  SELECT DISTINCT target_name AS name FROM _derived.object_edges
  WHERE target_name IN (SELECT unnest($names::JSON::VARCHAR[])) AND coalesce(epoch_ms(seen_at) <= $at, true)`;

async function unknownUpstream(
  graph: LineageGraph,
  reached: ReadonlySet<NodeId>,
  versions: VersionWalk | null,
): Promise<string[]> {
  const ids = [...reached].filter((node) => typeof node === "number");
  await (graph.isToday ? graph.loadSummaries(ids) : graph.loadTablesThen(ids));
  const names = [...reached]
    .filter((node) => typeof node === "string")
    .filter((name) => !graph.ambiguous.isOnlyName(name));
  const sourced =
    !graph.hasImports || names.length === 0
      ? []
      : await graph.reader.all<{ name: string }>(SOURCED, { names, at: graph.at });
  const known = new Set(sourced.map(({ name }) => name));
  const gapsFound = describeGaps(
    ids.map((id) => {
      const gaps = graph.isToday ? graph.summary(id) : graph.tableThen(id);
      return versions && gaps.has_unsourced ? { ...gaps, has_unsourced: versions.hasCrossedUnsourced(id) } : gaps;
    }),
  );
  return [...gapsFound, ...unknownOrigins(names.filter((name) => !known.has(name)))];
}
