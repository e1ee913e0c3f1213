/** The graph of tables as it stood at one time. Neighbours come from the summaries, so only what is drawn costs a history. */
import { compareText, getOrAdd, unique } from "../../core/collections.js";
import { kindsWhere } from "../../core/evidence-kinds.js";
import type { LineageGraph } from "../../graph/graph.js";
import { type GraphEdge, type LinkSummary, type NodeId, sourceOf, targetOf } from "../../graph/model.js";
import { WANTED } from "../../registry/wanted.js";
import { type GraphNode, type GraphSource, ofAllWrites, type SummedLink } from "./graph-source.js";
import { lineCertainty } from "./line-certainty.js";
import type { SceneEdge, Side } from "./types.js";

const NEWEST_THEN = `
  SELECT table_id AS id, max(version) AS version FROM _derived.commits
  WHERE table_id ${WANTED} AND epoch_ms(committed_at) <= $at GROUP BY 1`;

// A table reads itself when it goes back to an older version, or is rebuilt from its own rows.
const SELF_READS = `
  SELECT e.* EXCLUDE (expression_texts, expression_template, expression_values), t.table_name AS source_table, count(DISTINCT target_version) OVER (PARTITION BY target_table_id) AS commits
  FROM (FROM _derived.edges WHERE target_table_id ${WANTED} AND source_table_id = target_table_id) e
  JOIN (FROM _derived.commits WHERE table_id ${WANTED} AND epoch_ms(committed_at) <= $at) c
    ON c.table_id = e.target_table_id AND c.version = e.target_version
  JOIN _derived.tables t ON t.table_id = e.target_table_id
  WHERE NOT within_table OR (effect = 'overwrite' AND evidence NOT IN ${kindsWhere((kind) => kind.columnsOnly)})
  QUALIFY row_number() OVER (PARTITION BY target_table_id ORDER BY target_version DESC, source_version DESC) = 1`;

const ENDS = ["source", "target"] as const;

export class TableGraph implements GraphSource {
  /** Each table's version at the graph's time, which is -1 before its first commit. */
  private readonly versions = new Map<number, number>();
  private readonly found = { upstream: new Map<NodeId, GraphNode[]>(), downstream: new Map<NodeId, GraphNode[]>() };

  constructor(private readonly graph: LineageGraph) {}

  async load(nodes: readonly NodeId[]): Promise<void> {
    const { graph, versions } = this;
    for (const end of ENDS)
      await Promise.all([graph.loadLinks(nodes, end), graph.loadObjectEdges(nodes, end, "summed")]);
    if (graph.isToday) return;
    const links = ENDS.flatMap((end) => nodes.flatMap((node) => graph.linksAt(node, end)));
    const ids = unique(links.map((link) => link.target_table_id)).filter((id) => !versions.has(id));
    if (ids.length === 0) return;
    const rows = await graph.reader.all<{ id: number; version: number }>(NEWEST_THEN, { ids, at: graph.at });
    for (const id of ids) versions.set(id, -1);
    for (const { id, version } of rows) versions.set(id, version);
  }

  neighbours(node: NodeId, side: Side): readonly GraphNode[] {
    return getOrAdd(this.found[side], node, () => {
      const end = side === "upstream" ? "target" : "source";
      const edges = [
        ...this.graph.linksAt(node, end).filter((link) => this.hasBegun(link)),
        ...this.graph.objectEdgesAt(node, end, "summed"),
      ];
      const graphNodes = edges.map((edge): GraphNode & { hasStopped: boolean } => ({
        hasStopped: this.graph.isToday && edge.status === "stopped",
        ...(side === "upstream"
          ? { node: sourceOf(edge), name: edge.source_table, type: edge.source_type }
          : "target_type" in edge
            ? { node: targetOf(edge), name: edge.target_table, type: edge.target_type }
            : { node: edge.target_table_id, name: edge.target_table, type: "table" }),
      }));
      graphNodes.sort((a, b) => Number(a.hasStopped) - Number(b.hasStopped) || compareText(a.name, b.name));
      return [...new Map(graphNodes.map((graphNode) => [graphNode.node, graphNode])).values()].filter(
        (graphNode) => graphNode.node !== node,
      );
    });
  }

  async edgesAmong(nodes: ReadonlySet<NodeId>): Promise<SceneEdge[]> {
    const finder = this.graph.linkFinder("target");
    const points = [...nodes].map((node) => ({ node, column: null }));
    const [certainty] = await Promise.all([lineCertainty(this.graph, [...nodes]), finder.load(points)]);
    const links = points.flatMap((point) => finder.linksAt(point)).filter((link) => nodes.has(sourceOf(link.newest)));
    return [...links, ...(await this.selfReads([...nodes]))].map((link) => ofAllWrites(link, certainty));
  }

  private hasBegun({ target_table_id, first_version }: LinkSummary): boolean {
    return this.graph.isToday || first_version <= (this.versions.get(target_table_id) ?? -1);
  }

  /** A walk by table passes over these, since they lead nowhere new. */
  private async selfReads(nodes: readonly NodeId[]): Promise<SummedLink[]> {
    const { graph } = this;
    const ids = nodes.filter((node) => graph.linksAt(node, "target").some((link) => link.source_table_id === node));
    const rows =
      ids.length === 0
        ? []
        : await graph.reader.all<GraphEdge & { commits: number }>(SELF_READS, { ids, at: graph.at });
    return rows.map((newest) => {
      const table = { id: newest.target_table_id, name: newest.source_table, type: "table" } as const;
      return { table, newest, commits: newest.commits, status: "unknown" };
    });
  }
}
