/** The package's own types import each other with no extension, which Node's resolution cannot follow. */
import * as dagre from "@dagrejs/dagre";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

interface DagreGraph {
  setGraph(options: { rankdir: "LR"; nodesep: number; edgesep: number; ranksep: number }): void;
  setNode(id: string, size: Size): void;
  setEdge(from: string, to: string, label: object, name: string): void;
  /** After `layout`, its centre. */
  node(id: string): Size & Point;
  edge(from: string, to: string, name: string): { points: Point[] };
}

export const { Graph, layout } = dagre as {
  Graph: new (options: { multigraph: boolean }) => DagreGraph;
  layout: (graph: DagreGraph) => void;
};
