/** One lane for each affected table, on a shared time axis. */
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import type { Lane, Stop } from "../../questions/taint/types.js";
import { Sureness } from "./cells.js";
import { connectorsOf, LANE_HEIGHT, scaleOf, ticksOf } from "./lane-geometry.js";
import { LaneRow } from "./lane-row.js";
import "./lanes.css";

export function LaneChart({ lanes, stops }: { lanes: readonly Lane[]; stops: readonly Stop[] }): ReactNode {
  const axis = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(800);
  const [margin, setMargin] = useState(0);
  const [lit, setLit] = useState<number | null>(null);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (!entry?.target.parentElement) return;
      setWidth(entry.contentRect.width);
      setMargin(entry.target.parentElement.getBoundingClientRect().right - entry.target.getBoundingClientRect().right);
    });
    if (axis.current) observer.observe(axis.current);
    return () => observer.disconnect();
  }, []);
  const scale = scaleOf(width);
  const ticks = ticksOf(stops, scale, lanes[0]?.bands[0]?.from.x);
  const connectors = connectorsOf(lanes, scale);
  // The way by which it came to the lane under the pointer.
  const way = new Set([lit]);
  for (const id of way) for (const { source, target } of connectors) if (target === id) way.add(source);
  return (
    <div className="lanes">
      <div className="lane-axis">
        <p className="muted">Times are UTC. Long waits are squeezed, and the axis gives their length.</p>
        <div ref={axis} className="ticks" aria-hidden>
          {ticks.map(({ left, date, clock, wait }) => (
            <span key={left}>
              <span className="tick" style={{ left }}>
                <b>{date}</b>
                {clock}
              </span>
              {wait && (
                <span className="wait" style={{ left: wait.left }}>
                  {wait.text}
                </span>
              )}
            </span>
          ))}
        </div>
      </div>
      <div className="lane-body" onPointerLeave={() => setLit(null)}>
        <svg className="lane-lines" width={width} height={lanes.length * LANE_HEIGHT} aria-hidden>
          <marker
            id="lane-arrow"
            viewBox="0 0 8 8"
            refX="6"
            refY="4"
            markerWidth="8"
            markerHeight="8"
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0 0L8 4L0 8z" />
          </marker>
          {ticks.map(({ left }) => (
            <line key={left} x1={left} x2={left} y2="100%" />
          ))}
          {connectors.map(({ target, certainty, path }, at) => (
            <path
              key={at}
              d={path}
              className={`connector ${certainty} ${lit === null ? "" : way.has(target) ? "lit" : "dim"}`}
              markerEnd="url(#lane-arrow)"
            />
          ))}
        </svg>
        <ol aria-label="Affected tables">
          {lanes.map((lane) => (
            <LaneRow key={lane.table_id} lane={lane} width={width} margin={margin} onEnter={setLit} />
          ))}
        </ol>
      </div>
    </div>
  );
}

export function LaneLegend(): ReactNode {
  return (
    <div className="lane-legend">
      <span title="Derived from the bad version over exact reads">
        <Sureness certainty="certain" />
      </span>
      <span title="Rests on an inferred version">
        <Sureness certainty="likely" />
      </span>
      <span title="Nothing rules it out">
        <Sureness certainty="possible" />
      </span>
      <span>
        <i className="mark bad" /> bad write
      </span>
      <span>
        <i className="mark" /> commit
      </span>
      <span>
        <i className="mark several" /> several
      </span>
    </div>
  );
}
