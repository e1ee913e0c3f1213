import { type Edge, EdgeLabelRenderer, type EdgeProps } from "@xyflow/react";
import type { ReactNode } from "react";
import type { Certainty } from "../../core/claim.js";
import type { SceneFlow } from "../../questions/scene/types.js";
import { edgeNotes, edgeText } from "../../questions/scene/words.js";
import { type Line, LOOP_REACH, type Point, type Route } from "./layout.js";
import { change, NO_PANEL } from "./view.js";

export type RouteEdge = Edge<{ route: Route; name: string; isChosen: boolean; isDimmed: boolean }, "route">;

const HEAD = 8;

interface StrokeProps {
  readonly path: string;
  /** Where it ends, and the angle at which it arrives. */
  readonly tip: Point & { angle: number };
  readonly certainty: Certainty | "folded";
  readonly kind?: SceneFlow["kind"];
  readonly isStopped?: boolean;
}

/** The pattern tells how sure the versions are, and the end how a column is carried. */
export function Stroke({ path, tip, certainty, kind, isStopped }: StrokeProps): ReactNode {
  return (
    <g className={["stroke", certainty, kind && `flow flow-${kind}`, isStopped && "stopped"].filter(Boolean).join(" ")}>
      <path className="stroke-line" d={path} />
      <g transform={`translate(${tip.x} ${tip.y}) rotate(${tip.angle})`}>
        {kind === "indirect" ? (
          <circle className="stroke-hollow" cx={-4.5} r={3.5} />
        ) : (
          <path
            className={kind === "unknown" || kind === "whole" ? "stroke-hollow" : "stroke-head"}
            d="M-8 -4L0 0L-8 4Z"
          />
        )}
        {isStopped && <path className="stroke-bar" d="M-13 -5V5M-17 -5V5" />}
      </g>
    </g>
  );
}

function drawn({ points }: Line, isLoop: boolean): Pick<StrokeProps, "path" | "tip"> {
  const [first = { x: 0, y: 0 }] = points;
  const [before = first, last = first] = points.slice(-2);
  const start = `M${first.x} ${first.y}`;
  if (isLoop && first.x === last.x) {
    const x = first.x + LOOP_REACH;
    return {
      path: `${start}C${x} ${first.y - 4} ${x} ${last.y} ${last.x + HEAD} ${last.y}`,
      tip: { ...last, angle: 180 },
    };
  }
  if (isLoop) return { path: `${start}v-10q0 -8 -8 -8H${last.x + 8}q-8 0 -8 8v2`, tip: { ...last, angle: 90 } };
  const way = Math.sign(last.x - before.x);
  const curves = points.slice(1).map(({ x, y }, at) => {
    const from = points[at] ?? first;
    const end = at === points.length - 2 ? x - way * HEAD : x;
    const bend = (from.x + end) / 2;
    return `C${bend} ${from.y} ${bend} ${y} ${end} ${y}`;
  });
  return { path: start + curves.join(""), tip: { ...last, angle: way < 0 ? 180 : 0 } };
}

export function EdgeLine({ data }: EdgeProps<RouteEdge>): ReactNode {
  if (!data) return null;
  const { route, name, isChosen, isDimmed } = data;
  const { edge, label } = route;
  const lines = route.lines.map((line) => ({ ...drawn(line, route.source === route.target), flow: line.flow }));
  const choose = (): void => change({ ...NO_PANEL, edge: isChosen ? null : route.id });
  const looks = `${isChosen ? " chosen" : ""}${isDimmed ? " dimmed" : ""}`;
  return (
    <g className={`route${looks}`}>
      {lines.map(({ flow, ...line }, at) => (
        <Stroke
          key={at}
          {...line}
          certainty={(flow ?? edge)?.certainty ?? "folded"}
          kind={flow?.kind}
          isStopped={flow ? flow.is_stopped : edge?.status === "stopped"}
        />
      ))}
      {edge && <path className="route-grip" d={lines.map(({ path }) => path).join("")} onClick={choose} />}
      {edge && (
        <EdgeLabelRenderer>
          <button
            type="button"
            className={`route-label nopan ${edge.certainty}${looks}`}
            style={{ transform: `translate(-50%, -50%) translate(${label.x}px, ${label.y}px)` }}
            aria-label={`${name}: ${[edgeText(edge, route.isBackward), ...edgeNotes(edge)].join(" ")}, ${edge.certainty === "unknown" ? "version unknown" : edge.certainty}`}
            aria-expanded={isChosen}
            onClick={choose}
          >
            {edgeText(edge, route.isBackward)}
            {edgeNotes(edge).map((note) => (
              <em key={note}> {note}</em>
            ))}
          </button>
        </EdgeLabelRenderer>
      )}
    </g>
  );
}
