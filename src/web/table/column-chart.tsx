import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { counted } from "../../core/words.js";
import type { Suspect } from "../../questions/blame/types.js";
import type { ColumnSeries, SeriesPoint } from "../../questions/column-series/types.js";
import "./column-chart.css";
import { moveAlong } from "./move-along.js";
import { axisTexts, nullShare, pointText, scaleOf, shareText, valueText } from "./series.js";

interface ColumnChartProps {
  readonly series: ColumnSeries;
  readonly findingsAt: (point: SeriesPoint) => readonly Suspect[];
  readonly chosen: SeriesPoint;
  readonly onChoose: (point: SeriesPoint) => void;
}

const percent = (share: number): string => `${share * 100}%`;

/** A bar for each point's range, and one for its share of nulls. The chart is one stop for Tab, and the arrows move along it. */
export function ColumnChart({ series, findingsAt, chosen, onChoose }: ColumnChartProps): ReactNode {
  const { points, kind, column } = series;
  const scale = scaleOf(points, kind);
  const hasRange = kind !== "other";
  const shares = points.flatMap((point) => nullShare(point) ?? []);
  // A few nulls must not look like many.
  const fullShare = Math.max(0.1, ...shares);
  const end = (point: SeriesPoint | undefined, edge: "from" | "to"): string => {
    const time = point?.[`${edge}_time`] ?? null;
    return `v${point?.[edge]}${time === null ? "" : ` · ${valueText(time, "date")}`}`;
  };
  const [bottom, top] = scale ? axisTexts(scale, kind) : [];
  return (
    <div className="column-chart">
      <div className="chart-axis" aria-hidden>
        {hasRange && (
          <div className="range-row">
            <span>{top}</span>
            <span>
              <b>Range</b>
              {scale?.isLogarithmic && (
                <>
                  <br />
                  log scale
                </>
              )}
            </span>
            <span>{bottom}</span>
          </div>
        )}
        <div className="null-row">
          <span>{shares.length > 0 && shareText(fullShare)}</span>
          <b>Nulls</b>
          <span>{shares.length > 0 && "0%"}</span>
        </div>
      </div>
      <div className="chart-points" role="toolbar" aria-label={`${column} by version`} onKeyDown={moveAlong}>
        {points.map((point) => {
          const { min, max, unseen } = point;
          const share = nullShare(point);
          const findings = findingsAt(point);
          const text = pointText(point, kind) + (findings.length > 0 ? `, ${counted(findings.length, "finding")}` : "");
          const tone =
            findings.length === 0 ? "" : findings.some(({ finding }) => finding === "values") ? "odd" : "noted";
          return (
            <button
              key={point.from}
              type="button"
              className={`point ${tone}`}
              aria-label={text}
              title={text}
              aria-pressed={point === chosen}
              tabIndex={point === chosen ? 0 : -1}
              onFocus={() => onChoose(point)}
              onClick={() => onChoose(point)}
            >
              {tone === "odd" && <TriangleAlert aria-hidden />}
              {hasRange && (
                <span className={`range-row ${point.without_range + unseen > 0 ? "unknown-figures" : ""}`}>
                  {scale && min !== null && max !== null && (
                    <i
                      style={{
                        bottom: percent(scale.place(min)),
                        height: percent(scale.place(max) - scale.place(min)),
                      }}
                    />
                  )}
                </span>
              )}
              <span className={`null-row ${point.without_nulls + unseen > 0 ? "unknown-figures" : ""}`}>
                {share !== null && (
                  <i className={share === 0 ? "zero" : undefined} style={{ height: percent(share / fullShare) }} />
                )}
              </span>
            </button>
          );
        })}
      </div>
      <div className="chart-ends" aria-hidden>
        <span>{end(points[0], "from")}</span>
        <span>{points.length > 1 && end(points.at(-1), "to")}</span>
      </div>
    </div>
  );
}

export function ChartLegend(): ReactNode {
  return (
    <div className="chart-legend">
      <span className="odd">
        <TriangleAlert aria-hidden /> odd values
      </span>
      <span className="noted">other finding</span>
      <span>
        <i className="unknown-figures" /> unknown
      </span>
    </div>
  );
}
