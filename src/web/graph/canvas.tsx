import { Background, ReactFlow, useReactFlow } from "@xyflow/react";
import "@xyflow/react/base.css";
import { type FocusEvent, type ReactNode, type SyntheticEvent, useMemo, useState } from "react";
import type { Scene } from "../../questions/scene/types.js";
import { filterOf } from "../../questions/scene/words.js";
import { useParameters } from "../address.js";
import { EdgeLine, type RouteEdge } from "./edge-line.js";
import { boundsOf, type Frame, type Layout, layOut } from "./layout.js";
import { Legend } from "./legend.js";
import { type BoxNode, FoldBox, type FoldNode, NodeBox } from "./node-box.js";
import { PathSteps } from "./path-steps.js";
import { useWindow } from "./use-window.js";
import { LEAST_ZOOM } from "./viewport.js";
import { ZoomControls } from "./zoom-controls.js";

const NODE_TYPES = { box: NodeBox, fold: FoldBox };
const EDGE_TYPES = { route: EdgeLine };

interface Placed {
  readonly scene: Scene;
  readonly filters: string;
  readonly layout: Layout;
  /** What this layout adds to the last, and then the node that stayed in place. */
  readonly news: readonly Frame[];
}

/** Each layout is placed against the last, so that the node that was last used does not move. */
function usePlaced(scene: Scene, filters: readonly string[], used: string | null): Placed {
  const place = (last?: Layout): Placed => {
    const id = scene.nodes.find(({ key }) => key === used)?.key ?? scene.nodes[0]?.key ?? "";
    const held = last?.frames.get(id);
    const layout = layOut(scene, filters, held && { ...held, id });
    const added = [...layout.frames].flatMap(([key, frame]) => (last?.frames.has(key) === false ? frame : []));
    const anchor = layout.frames.get(id);
    const news = [added.length > 0 && boundsOf(added), (added.length > 0 || anchor?.height !== held?.height) && anchor];
    return { scene, filters: String(filters), layout, news: last ? news.flatMap((frame) => frame || []) : [] };
  };
  const [placed, setPlaced] = useState(() => place());
  if (placed.scene !== scene || placed.filters !== String(filters)) setPlaced(place(placed.layout));
  return placed;
}

export function Canvas({ scene: newest }: { scene: Scene }): ReactNode {
  const search = useParameters();
  const [filters, chosenEdge, chosenFold] = [search.getAll("find"), search.get("edge"), search.get("list")];
  const [used, setUsed] = useState<string | null>(null);
  const { scene, layout, news } = usePlaced(newest, filters, used);
  const flow = useReactFlow();
  const { ref, first, reveal, showAll, hold } = useWindow(scene, layout, news, chosenEdge ?? chosenFold);

  const nodes = useMemo(
    () =>
      layout.items.map((item): BoxNode | FoldNode => {
        const { x = 0, y = 0, width, height } = layout.frames.get(item.id) ?? {};
        const { id, node } = item;
        // With its size given as measured, React Flow keeps a changed node's edges in place of drawing them anew.
        const common = { id, position: { x, y }, width, height, measured: { width, height } };
        return "fold" in item
          ? { ...common, type: "fold", data: { node, side: item.fold, isChosen: id === chosenFold } }
          : { ...common, type: "box", data: { node, shape: item.shape, scene, filter: filterOf(filters, id) } };
      }),
    [layout, chosenFold],
  );
  const edges = useMemo(() => {
    const names = new Map(scene.nodes.map(({ key, name }) => [key, name]));
    return layout.routes.map((route): RouteEdge => {
      const { id, source, target, edge } = route;
      const name = `Edge from ${names.get(source)} to ${names.get(target)}`;
      const data = { route, name, isChosen: id === chosenEdge, isDimmed: scene.column !== null && !edge?.flows.length };
      return {
        id,
        source,
        target,
        type: "route",
        data,
        ariaRole: "presentation",
        domAttributes: { "aria-hidden": true },
      };
    });
  }, [layout, chosenEdge]);

  const noteUse = ({ target }: SyntheticEvent): void =>
    setUsed((target as Element).closest<HTMLElement>(".react-flow__node")?.dataset["id"]?.split(".")[0] ?? used);
  const follow = ({ target }: FocusEvent<HTMLElement>): void => {
    if (!target.matches(".react-flow__viewport :focus-visible")) return;
    const { left, top, right, bottom } = target.getBoundingClientRect();
    const [from, to] = [
      flow.screenToFlowPosition({ x: left, y: top }),
      flow.screenToFlowPosition({ x: right, y: bottom }),
    ];
    reveal([{ ...from, width: to.x - from.x, height: to.y - from.y }]);
  };
  return (
    <div className="canvas" onPointerDownCapture={hold} onWheelCapture={hold} onKeyDownCapture={hold}>
      <div className="canvas-window" ref={ref} onClickCapture={noteUse} onInputCapture={noteUse} onFocus={follow}>
        {first && (
          <ReactFlow
            aria-label="Lineage graph"
            nodes={nodes}
            edges={edges}
            nodeTypes={NODE_TYPES}
            edgeTypes={EDGE_TYPES}
            defaultViewport={first}
            minZoom={LEAST_ZOOM}
            maxZoom={2}
            nodesDraggable={false}
            nodesConnectable={false}
            nodesFocusable={false}
            edgesFocusable={false}
            elementsSelectable={false}
            panActivationKeyCode={null}
            deleteKeyCode={null}
            zoomOnDoubleClick={false}
            paneDragThreshold={4}
            panOnScroll
          >
            <Background gap={20} />
          </ReactFlow>
        )}
      </div>
      <div className="canvas-foot">
        <Legend scene={scene} />
        <ZoomControls layout={layout} onFit={showAll} />
      </div>
      <PathSteps scene={scene} layout={layout} />
    </div>
  );
}
