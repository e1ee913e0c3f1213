/** A column's range and nulls by version, with the findings of `blame` in its table. */
import { X } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { isoTime } from "../../core/time.js";
import { counted, grouped } from "../../core/words.js";
import type { Suspect } from "../../questions/blame/types.js";
import type { ColumnSeries, SeriesPoint } from "../../questions/column-series/types.js";
import type { Description } from "../../questions/describe/types.js";
import type { SuspectPage } from "../../questions/overview/types.js";
import { addressWith, go, useParameters, versionNumber } from "../address.js";
import { Card } from "../parts/frame.js";
import { Link } from "../parts/link.js";
import { List } from "../parts/list.js";
import { Answered, Caveats, Empty } from "../parts/states.js";
import { useAnswer } from "../requests.js";
import { ChosenBar, said } from "./chosen-bar.js";
import { ChartLegend, ColumnChart } from "./column-chart.js";
import { RowCommands } from "../parts/command.js";
import { columnOffers } from "../parts/commands.js";
import { nullsText, rangeText, sinceText, versionsText } from "./series.js";

const MOST_FINDINGS = 500;
const REST_MS = 250;

export const NO_COLUMN = { column: null, first: null, last: null, point: null } as const;

interface ColumnCardProps {
  readonly table: Description;
  readonly column: string;
  /** The version at which the column has that name. The chart points at it, where the address names no other. */
  readonly version: number | null;
}

export function ColumnCard({ table, column, version }: ColumnCardProps): ReactNode {
  const search = useParameters();
  const [first, last, point = null] = ["first", "last", "point"].map((name) => versionNumber(search.get(name)));
  const asked = useAnswer<ColumnSeries>(
    "page/column",
    { table: table.table_id, column, version, first, last },
    { keep: true },
  );
  return (
    <Card
      title={
        <>
          <span className="name">{column}</span>
          {asked.data && sinceText(asked.data, column)} by version
        </>
      }
      aside={
        <div className="row">
          <ChartLegend />
          <Link className="button quiet" href={addressWith(NO_COLUMN)} aria-label="Close the chart">
            <X aria-hidden />
          </Link>
        </div>
      }
    >
      <Answered asked={asked} what="the column's statistics">
        {(series) => <Figures table={table} series={series} version={point ?? version} />}
      </Answered>
    </Card>
  );
}

function Figures({
  table,
  series,
  version,
}: {
  table: Description;
  series: ColumnSeries;
  version: number | null;
}): ReactNode {
  const { column, kind, points, names } = series;
  const dated = points.filter((point) => point.from_time !== null);
  const since = dated.length > 0 ? isoTime(Math.min(...dated.map((point) => point.from_time ?? 0))) : null;
  // A dropped column's name may be another's by now.
  const until = series.is_dropped ? names.at(-1)?.to : undefined;
  const subject = until === undefined ? table.table_id : `${table.table_id}@v${until}`;
  const question = { subject, column, since, own_up_to: points.at(-1)?.to, limit: MOST_FINDINGS };
  const blame = useAnswer<SuspectPage>("page/suspects", since === null ? null : question);
  // The arrow keys repeat faster than a browser lets an address change.
  const [pointed, setPointed] = useState<number | null>(null);
  useEffect(() => {
    if (pointed === null) return undefined;
    const timer = setTimeout(() => {
      go(addressWith({ point: pointed }), { replace: true });
      setPointed(null);
    }, REST_MS);
    return () => clearTimeout(timer);
  }, [pointed]);

  const findings = blame.data?.rows ?? [];
  const findingsAt = ({ from, to }: SeriesPoint): Suspect[] =>
    findings.filter((row) => from <= row.version && row.version <= to);
  const pointAt = (wanted: number | null | undefined): SeriesPoint | undefined =>
    points.find(({ from, to }) => typeof wanted === "number" && from <= wanted && wanted <= to);
  const chosen = pointAt(pointed ?? version) ?? pointAt(findings[0]?.version) ?? points.at(-1);
  if (!chosen) return <Empty title="No version of this table has been read.">So nothing is known of its values.</Empty>;
  const size = (points[0]?.to ?? 0) - (points[0]?.from ?? 0) + 1;
  const marks = points.filter((point) => findingsAt(point).length > 0);
  // On a phone, a bar is too narrow for a finger.
  const next = marks.find(({ from }) => from > chosen.from) ?? marks[0];
  return (
    <>
      <p className="muted small">
        Each bar describes the files that {size === 1 ? "one commit" : `${grouped(size)} commits in a row`} added, and
        not the whole table. Those include rows that an update, merge or delete only copied.{" "}
        <span role="status">
          {blame.isLoading && "Looking for findings…"}
          {blame.data &&
            `${marks.length === 0 ? "No bar is" : counted(marks.length, "bar is", "bars are")} marked with a finding.`}
        </span>
      </p>
      <ColumnChart series={series} findingsAt={findingsAt} chosen={chosen} onChoose={({ from }) => setPointed(from)} />
      <ChosenBar table={table} series={series} chosen={chosen} findings={findingsAt(chosen)}>
        {next && next !== chosen && (
          <button type="button" className="button small" onClick={() => setPointed(next.from)}>
            Next finding
          </button>
        )}
      </ChosenBar>
      <details>
        <summary>The chart as a table</summary>
        <List
          label={`Figures of ${column}`}
          rows={points.toReversed()}
          columns={[
            { title: "Versions", cell: versionsText },
            ...(kind === "other"
              ? []
              : [{ title: "Range", cell: (point: SeriesPoint) => said(rangeText(point, kind)) }]),
            { title: "Nulls", cell: (point) => said(nullsText(point)) },
            {
              title: "Findings",
              cell: (point) =>
                findingsAt(point)
                  .map(({ detail }) => detail)
                  .join("; "),
            },
          ]}
        />
      </details>
      <RowCommands
        offers={columnOffers(
          table,
          column,
          series.is_dropped ? null : [chosen.from, chosen.to],
          (chosen.nulls ?? 0) > 0 && kind === "other",
        )}
      />
      <Caveats
        caveats={[
          ...series.caveats,
          ...(blame.error
            ? [`Findings are unknown, so none is marked. ${blame.error.message} ${blame.error.hint}`]
            : []),
          ...((blame.data?.total ?? 0) > findings.length
            ? [
                `Only the first ${MOST_FINDINGS} of ${counted(blame.data?.total ?? 0, "finding")} are marked. Zoom in for the rest.`,
              ]
            : []),
        ]}
      />
      {blame.data && blame.data.caveats.length > 0 && (
        <details>
          <summary>
            {blame.data.unchecked.includes(table.table_name)
              ? "Some values were not checked, so a bar with no mark may still be wrong"
              : "What the search for findings could not see"}
          </summary>
          <Caveats caveats={blame.data.caveats} />
        </details>
      )}
    </>
  );
}
