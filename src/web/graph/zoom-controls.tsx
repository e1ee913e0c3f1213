import { useReactFlow, useViewportStore, useViewport } from "@xyflow/react";
import { Maximize, ZoomIn, ZoomOut } from "lucide-react";
import type { ReactNode } from "react";
import type { Layout } from "./layout.js";

/** Also counts the nodes beyond the window, so that part of the graph is not taken for all of it. */
export function ZoomControls({ layout, onFit }: { layout: Layout; onFit: () => void }): ReactNode {
  const [flow, { x, y, zoom }] = [useReactFlow(), useViewport()];
  const [width, height] = [useViewportStore((state) => state.width), useViewportStore((state) => state.height)];
  const isBeyond = (at: number, room: number): boolean => room > 0 && (at < 0 || at > room);
  const beyond = [...layout.frames.values()].filter(
    (frame) =>
      isBeyond(x + (frame.x + frame.width / 2) * zoom, width) ||
      isBeyond(y + (frame.y + frame.height / 2) * zoom, height),
  ).length;
  const controls = [
    ["Zoom out", ZoomOut, () => void flow.zoomOut()],
    ["Zoom in", ZoomIn, () => void flow.zoomIn()],
    ["Fit the whole graph", Maximize, onFit],
  ] as const;
  return (
    <>
      {beyond > 0 && (
        <button type="button" className="button graph-beyond" title="Fit the whole graph" onClick={onFit}>
          {beyond} more out of sight
        </button>
      )}
      <div className="graph-zoom">
        {controls.map(([label, Icon, onClick]) => (
          <button key={label} type="button" className="button quiet" aria-label={label} title={label} onClick={onClick}>
            <Icon aria-hidden />
          </button>
        ))}
      </div>
    </>
  );
}
