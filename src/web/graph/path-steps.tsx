import type { ReactNode } from "react";
import type { Scene, SceneFlow } from "../../questions/scene/types.js";
import { nameText } from "../../questions/scene/words.js";
import { CertaintyBadge } from "../parts/values.js";
import type { Layout } from "./layout.js";
import { change, NO_PANEL } from "./view.js";

export const FLOW_TEXT: Readonly<Record<SceneFlow["kind"], string>> = {
  direct: "value flows",
  indirect: "filters, joins or picks",
  unknown: "may carry it",
  whole: "may carry it",
};

/** A column's path as a list, upstream first, for a window that is too narrow to draw it at a readable size. */
export function PathSteps({ scene, layout }: { scene: Scene; layout: Layout }): ReactNode {
  const names = new Map(scene.nodes.map((node) => [node.key, nameText(node)]));
  const left = (key: string): number => layout.frames.get(key)?.x ?? 0;
  const steps = layout.routes
    .toSorted((a, b) => left(a.source) - left(b.source) || a.label.y - b.label.y)
    .flatMap((route) => route.edge?.flows.map((flow) => ({ route, flow })) ?? []);
  if (steps.length === 0) return null;
  const end = (key: string, column: string | null): ReactNode => (
    <span className="name">
      <bdi>{names.get(key)}</bdi>
      {column !== null && <strong>.{column}</strong>}
    </span>
  );
  return (
    <ol className="path-steps" aria-label="Steps of the path">
      {steps.map(({ route, flow }, at) => (
        <li key={at}>
          <button type="button" onClick={() => change({ ...NO_PANEL, edge: route.id })}>
            <span>
              {end(route.source, flow.source)} <span className="step-to">→&nbsp;{end(route.target, flow.target)}</span>
            </span>
            <small className="muted">
              {FLOW_TEXT[flow.kind]}
              {flow.is_stopped && ", stopped"} <CertaintyBadge certainty={flow.certainty} />
            </small>
          </button>
        </li>
      ))}
    </ol>
  );
}
