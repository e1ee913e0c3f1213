/** The ways of one version's data, summed up as runs of versions between tables. */
import { certaintyOf, leastSure } from "../../core/certainty.js";
import type { Certainty } from "../../core/claim.js";
import { compareText, getOrAdd } from "../../core/collections.js";
import type { Range } from "../../core/ranges.js";
import type { LineageGraph } from "../../graph/graph.js";
import type { Subject } from "../../graph/lookup/subject.js";
import { type Link, type NodeId, readRange, sourceOf } from "../../graph/model.js";
import { visitSteps } from "../trace/query.js";
import { edgeOf, type GraphNode, type GraphSource, only, runsOf } from "./graph-source.js";
import { type Runs, type SceneEdge, type Side, SIDES } from "./types.js";

interface Bundle {
  readonly source: GraphNode;
  readonly target: GraphNode;
  readonly link: Link;
  readonly sides: Set<Side>;
  readonly read: (Range | null)[];
  readonly written: Set<number | null>;
  readonly certainties: Set<Certainty>;
}

/** The writes between two nodes that a walk went through. */
export interface Way {
  /** By `wayKey`. */
  readonly writes: string[];
  /** The walk sums up the runs that name no version, and only those in this time can be on the way. */
  readonly since: number | null;
  readonly until: number | null;
}

function wayKey({ statementId, commits, newest }: Link): string {
  const kind = statementId === undefined ? "commit" : commits > 0 ? "run" : "definition";
  return [kind, newest.target_version, newest.source_version].join("/");
}

export class VersionGraph implements GraphSource {
  private readonly among = new Set<NodeId>();
  private bundles: Bundle[] = [];
  caveats: string[] = [];

  constructor(
    private readonly graph: LineageGraph,
    private readonly subject: Subject,
  ) {}

  /** Walks anew, since a new table may bring more versions to the old ones. */
  async load(nodes: readonly NodeId[]): Promise<void> {
    const { among } = this;
    if (nodes.every((node) => among.has(node))) return;
    for (const node of nodes) among.add(node);
    const byTarget = new Map<NodeId, Map<NodeId, Bundle>>();
    const add = (link: Link, side: Side): void => {
      const { newest, table } = link;
      const bundle = getOrAdd(
        getOrAdd(byTarget, table.id, () => new Map()),
        sourceOf(newest),
        () => emptyBundle(link),
      );
      bundle.sides.add(side);
      bundle.read.push(readRange(newest));
      bundle.written.add(newest.target_version);
      bundle.certainties.add(certaintyOf(newest));
    };
    this.caveats = [];
    for (const side of SIDES)
      this.caveats.push(
        ...(await visitSteps(this.graph, this.subject, side, { depth: "all", among }, ({ link }) => add(link, side))),
      );
    this.bundles = [...byTarget.values()].flatMap((bundles) => [...bundles.values()]);
  }

  neighbours(node: NodeId, side: Side): readonly GraphNode[] {
    const [near, far] = side === "upstream" ? (["target", "source"] as const) : (["source", "target"] as const);
    return this.bundles
      .filter((bundle) => bundle[near].node === node && bundle[far].node !== node && bundle.sides.has(side))
      .map((bundle) => bundle[far])
      .sort((a, b) => compareText(a.name, b.name));
  }

  async edgesAmong(nodes: ReadonlySet<NodeId>): Promise<SceneEdge[]> {
    return this.bundles
      .filter(({ source, target }) => nodes.has(source.node) && nodes.has(target.node))
      .map(({ link, read, written, certainties }) => ({
        ...edgeOf(link),
        // These writes took place, whatever has become of the job since.
        status: "unknown",
        certainty: leastSure([...certainties]),
        commits: [...written].filter((version) => version !== null).length,
        read: runsOf(read),
        written: runsOf([...written].map(only)),
      }));
  }

  /** `time` is when the version was written, and `start` may narrow the walk to a column. */
  async way(source: NodeId, target: NodeId, time: number | null, start = this.subject): Promise<Way> {
    const writes = new Set<string>();
    const sides = new Set<Side>();
    let isView = false;
    for (const side of SIDES) {
      await visitSteps(this.graph, start, side, { depth: "all", among: this.among }, ({ link }) => {
        if (sourceOf(link.newest) !== source || link.table.id !== target) return;
        writes.add(wayKey(link));
        sides.add(side);
        isView = link.table.type === "view";
      });
    }
    // A view holds whatever its sources do, whenever a run told of it.
    const bound = (side: Side): number | null => (isView || sides.has(side) ? null : time);
    return { writes: [...writes], since: bound("upstream"), until: bound("downstream") };
  }

  /** Upstream, the versions that were read, and downstream, those that were written. */
  runsAt(node: NodeId): Runs | null {
    if (node === this.subject.node) return runsOf([only(this.subject.version)]);
    return runsOf(
      this.bundles.flatMap(({ source, target, sides, read, written }) => [
        ...(source.node === node && sides.has("upstream") ? read : []),
        ...(target.node === node && sides.has("downstream") ? [...written].map(only) : []),
      ]),
    );
  }
}

function emptyBundle(link: Link): Bundle {
  const { newest, table } = link;
  return {
    source: { node: sourceOf(newest), name: newest.source_table, type: newest.source_type },
    target: { node: table.id, name: table.name, type: table.type },
    link,
    sides: new Set(),
    read: [],
    written: new Set(),
    certainties: new Set(),
  };
}
