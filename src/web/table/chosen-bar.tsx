/** The figures and findings of one bar of a column's chart, and where to go from it. */
import { ZoomIn, ZoomOut } from "lucide-react";
import type { ReactNode } from "react";
import { isoTime } from "../../core/time.js";
import { grouped } from "../../core/words.js";
import type { Suspect } from "../../questions/blame/types.js";
import type { ColumnSeries, SeriesPoint } from "../../questions/column-series/types.js";
import type { Description } from "../../questions/describe/types.js";
import { addressOf, addressWith } from "../address.js";
import { Link, VersionLink } from "../parts/link.js";
import { Facts, Time, Unknown } from "../parts/values.js";
import { Author, Finding, MarkAsBad } from "./commit-parts.js";
import { nullsText, rangeText, versionsText } from "./series.js";

const FINDINGS_SHOWN = 5;

interface ChosenBarProps {
  readonly table: Description;
  readonly series: ColumnSeries;
  readonly chosen: SeriesPoint;
  readonly findings: readonly Suspect[];
  /** More buttons. */
  readonly children: ReactNode;
}

export function ChosenBar({ table, series, chosen, findings, children }: ChosenBarProps): ReactNode {
  const { column, kind, points, whole, names } = series;
  const isZoomed = points[0]?.from !== whole?.[0] || points.at(-1)?.to !== whole?.[1];
  const here = { table: table.table_name, id: table.table_id };
  const nameThen = names.find(({ from, to }) => from <= chosen.from && chosen.from <= to)?.name ?? column;
  return (
    <div className="chart-point" role="group" aria-label="The chosen bar">
      <div className="row">
        <h3>{versionsText(chosen)}</h3>
        {chosen.from_time !== null && (
          <span className="muted small">
            {chosen.from < chosen.to && "from "}
            <Time at={isoTime(chosen.from_time)} />
          </span>
        )}
        {chosen.from < chosen.to ? (
          <Link className="button small" href={addressWith({ first: chosen.from, last: chosen.to, point: null })}>
            <ZoomIn aria-hidden /> Zoom in
          </Link>
        ) : (
          chosen.unseen === 0 && (
            <>
              <Link className="button small" href={addressOf("versions", { ...here, version: chosen.from })}>
                Who wrote it
              </Link>
              <Link
                className="button small"
                href={addressOf("taint", { ...here, seen: chosen.from, column: nameThen })}
              >
                Find the cause
              </Link>
            </>
          )
        )}
        {children}
        {isZoomed && (
          <Link className="button small" href={addressWith({ first: null, last: null, point: chosen.from })}>
            <ZoomOut aria-hidden /> All versions
          </Link>
        )}
      </div>
      <Facts
        facts={[
          ["Range", kind === "other" ? undefined : said(rangeText(chosen, kind))],
          ["Nulls", said(nullsText(chosen))],
        ]}
      />
      <Findings rows={findings} />
    </div>
  );
}

export function said(text: string): ReactNode {
  return text.startsWith("unknown") ? <Unknown>{text}</Unknown> : text;
}

function Findings({ rows }: { rows: readonly Suspect[] }): ReactNode {
  return (
    rows.length > 0 && (
      <ul className="lines findings" aria-label="Findings">
        {rows.slice(0, FINDINGS_SHOWN).map((row, at) => (
          <li key={at}>
            <span>
              <VersionLink name={row.table_name} id={row.table_id} version={row.version} /> <Finding {...row} />{" "}
              <span className="muted small">
                by <Author {...row} />
              </span>
            </span>
            {row.finding !== "missing" && <MarkAsBad {...row} />}
          </li>
        ))}
        {rows.length > FINDINGS_SHOWN && (
          <li className="muted">and {grouped(rows.length - FINDINGS_SHOWN)} more, which the table below lists</li>
        )}
      </ul>
    )
  );
}
