import type { ComponentProps, ReactNode } from "react";
import type { Scene } from "../../questions/scene/types.js";
import { Stroke } from "./edge-line.js";
import { FLOW_TEXT } from "./path-steps.js";

type Look = Omit<ComponentProps<typeof Stroke>, "path" | "tip">;

const CERTAINTIES: readonly [string, Look][] = [
  ["exact", { certainty: "exact" }],
  ["inferred", { certainty: "inferred" }],
  ["version unknown", { certainty: "unknown" }],
];
const FLOWS: readonly [string, Look][] = [
  [FLOW_TEXT.direct, { certainty: "exact", kind: "direct" }],
  [FLOW_TEXT.indirect, { certainty: "exact", kind: "indirect" }],
  [FLOW_TEXT.unknown, { certainty: "exact", kind: "unknown" }],
];
const STOPPED: [string, Look] = ["stopped", { certainty: "exact", isStopped: true }];

export function Legend({ scene: { column, edges, nodes } }: { scene: Scene }): ReactNode {
  const hasStopped = edges.some(({ status, flows }) => status === "stopped" || flows.some((flow) => flow.is_stopped));
  return (
    <ul className="legend" aria-label="Legend">
      {[...CERTAINTIES, ...(hasStopped ? [STOPPED] : []), ...(column ? FLOWS : [])].map(([meaning, look]) => (
        <li key={meaning}>
          <svg width={36} height={12} aria-hidden>
            <Stroke path="M0 6H27" tip={{ x: 35, y: 6, angle: 0 }} {...look} />
          </svg>
          {meaning}
        </li>
      ))}
      {nodes.some((node) => node.unknown_sources) && (
        <li>
          <span className="unknown-mark" aria-hidden>
            ?
          </span>
          unknown upstream
        </li>
      )}
    </ul>
  );
}
