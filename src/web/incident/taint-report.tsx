import { Info, TriangleAlert, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { typeText } from "../../core/object-types.js";
import type { PlacedPage } from "../../core/paging.js";
import { describeRanges } from "../../core/ranges.js";
import { visible } from "../../core/visible.js";
import { counted, grouped } from "../../core/words.js";
import type { CheckedIncident, IncidentFields, PlanPage } from "../../questions/overview/types.js";
import type { Lanes, TaintReach, TaintRow } from "../../questions/taint/types.js";
import { NO_DATA_CHANGED, NONE_STILL_AFFECTED } from "../../questions/taint/words.js";
import { addressWith, useParameters } from "../address.js";
import { TextFilter } from "../home/filters.js";
import { Card } from "../parts/frame.js";
import { Link, TableLink } from "../parts/link.js";
import { List } from "../parts/list.js";
import { LostPlace, Pager, useTurning } from "../parts/pager.js";
import { Answered, Caveats, Empty } from "../parts/states.js";
import { FieldFault } from "../parts/version-field.js";
import { type Asked, useAnswer } from "../requests.js";
import { Command, Offers } from "../parts/command.js";
import { ObjectLink, Owner, Sureness } from "./cells.js";
import { FIRST_PAGES, type Incident } from "./incident.js";
import { LaneChart, LaneLegend } from "./lane-chart.js";
import { PlanCosts, RepairPlan } from "./repair-plan.js";

const LANES = 15;
const ROWS = 20;

interface ReportProps {
  readonly incident: Incident;
  /** As the address has them, bad values too. */
  readonly fields: IncidentFields;
}

export function TaintReport({ checked, ...report }: ReportProps & { checked: CheckedIncident }): ReactNode {
  return (
    <>
      <Assumptions fixedIn={report.fields.fixed_in} checked={checked} />
      {/* An answer may stay while its next page loads, and never while another incident's does. */}
      <Findings key={report.incident.command} {...report} />
    </>
  );
}

function Findings({ incident, fields }: ReportProps): ReactNode {
  const find = useParameters().get("find")?.trim() ?? "";
  const page = { ...incident.question, find, ...useTurning(LANES, "lanes") };
  const lanes = useAnswer<Lanes>("page/lanes", page, { keep: true });
  const loaded = lanes.data ? incident : null;
  const reached = usePart<PlacedPage<TaintReach>>(loaded, "reached");
  const runs = usePart<PlacedPage<TaintRow>>(loaded, "runs");
  const plan = usePart<PlanPage>(loaded, "plan");
  return (
    <Answered asked={lanes} what="where the bad data went">
      {(answer) => {
        const tables = answer.tables.certain + answer.tables.likely + answer.tables.possible;
        if (tables === 0)
          return (
            <>
              <Empty title={NO_DATA_CHANGED}>Mark a version that wrote or deleted rows.</Empty>
              <Caveats caveats={answer.caveats} />
            </>
          );
        return (
          <>
            <Verdict title={incident.title} tables={tables} lanes={answer} />
            {plan.data && <PlanCosts plan={plan.data} />}
            <Caveats caveats={answer.caveats} />
            <Card title="How it spread" aside={<LaneLegend />}>
              {(tables > LANES || find !== "") && (
                <div className="lane-tools">
                  <TextFilter label="Find an affected table" parameter="find" offset="lanes" isBare />
                  <Pager total={answer.total} size={LANES} parameter="lanes" place={answer.place} />
                </div>
              )}
              <LostPlace place={answer.place} />
              {answer.rows.length > 0 ? (
                <LaneChart lanes={answer.rows} stops={answer.stops} />
              ) : (
                <Empty title="No affected table matches.">Try another part of its name.</Empty>
              )}
              <Runs asked={runs} />
            </Card>
            <Card
              title="Repair plan"
              aside={answer.still_affected > 0 && <span className="muted">Repair the tables in this order</span>}
            >
              <Answered asked={plan} what="the plan">
                {(steps) =>
                  steps.total === 0 ? (
                    <p>{NONE_STILL_AFFECTED}</p>
                  ) : (
                    <>
                      <LostPlace place={steps.place} />
                      <RepairPlan plan={steps} fields={fields} />
                      <Pager total={steps.total} size={ROWS} parameter="plan" place={steps.place} />
                    </>
                  )
                }
              </Answered>
            </Card>
            {answer.reached > 0 && <Reached asked={reached} />}
            <Card title="The same in a terminal">
              <Command text={incident.command} />
              {incident.question.fixed_in.length > 0 && (
                <p className="muted">
                  Add <code>--record</code> to keep these repairs for everyone.
                </p>
              )}
              {answer.still_affected > 0 && (
                <Offers
                  offers={[
                    [
                      "The plan as a Spark SQL script. A step with a warning is commented out.",
                      `${incident.command} --format sql`,
                    ],
                  ]}
                />
              )}
            </Card>
          </>
        );
      }}
    </Answered>
  );
}

function usePart<Part>(incident: Incident | null, list: "runs" | "reached" | "plan"): Asked<Part> {
  const turning = useTurning(ROWS, list);
  return useAnswer(`page/${list}`, incident && { ...incident.question, ...turning }, { keep: true });
}

function Verdict({ title, tables, lanes }: { title: string; tables: number; lanes: Lanes }): ReactNode {
  const { still_affected: still, reached } = lanes;
  const others = reached > 0 ? ` and ${counted(reached, "other object")}` : "";
  const verb = lanes.still_certain < still ? "may still hold" : still === 1 ? "still holds" : "still hold";
  const now = still === 0 ? "no table is known to hold it still" : `${counted(still, "table")} ${verb} it`;
  return (
    <div className={`verdict ${still > 0 ? "danger" : reached > 0 ? "warning" : "plain"}`}>
      {still + reached > 0 ? <TriangleAlert aria-hidden /> : <Info aria-hidden />}
      <p role="status" aria-label="Verdict">
        Bad data from <span className="name">{visible(title)}</span> is traced to {counted(tables, "table")}
        {others}, and <strong>{now}</strong>.
      </p>
      <div className="row">
        {(["certain", "likely", "possible"] as const).map(
          (certainty) =>
            lanes.tables[certainty] > 0 && (
              <Sureness key={certainty} certainty={certainty}>
                <strong>{grouped(lanes.tables[certainty])}</strong>
              </Sureness>
            ),
        )}
      </div>
    </div>
  );
}

function Assumptions({ fixedIn, checked }: { fixedIn: readonly string[]; checked: CheckedIncident }): ReactNode {
  const faults = checked.faults.filter(({ field }) => field === "fixed_in");
  const chip = (value: string, name: string): ReactNode => (
    <Link
      key={value}
      className="button small assumption"
      aria-label={`Stop assuming ${name}`}
      href={addressWith({ fixed_in: fixedIn.filter((other) => other !== value), ...FIRST_PAGES })}
    >
      <span className="name">{name}</span> <X aria-hidden />
    </Link>
  );
  return (
    fixedIn.length > 0 && (
      <div className="stack assumptions" role="group" aria-label="Assumed repairs">
        {checked.repairs.length > 0 && (
          <div className="row">
            <span className="muted">Assuming, in this link only, that it is fixed in</span>
            {checked.repairs.map(({ value, table_name, version }) => chip(value, `${table_name}@v${version}`))}
          </div>
        )}
        {faults.map(({ value, text }) => (
          <div key={value} className="row">
            {chip(value, value)}
            <FieldFault text={`Fixed in: ${text} The report below goes without it.`} />
          </div>
        ))}
      </div>
    )
  );
}

/** The lanes have room for only the first reason of each table. */
function Runs({ asked }: { asked: Asked<PlacedPage<TaintRow>> }): ReactNode {
  const [isOpen] = useState(useParameters().has("runs_start"));
  return (
    <details open={isOpen}>
      <summary>The lanes as a table, with every reason</summary>
      <Answered asked={asked} what="the affected versions">
        {({ rows, total, place }) => (
          <>
            <LostPlace place={place} />
            <List
              label="Affected versions"
              rows={rows}
              columns={[
                { title: "Table", cell: (row) => <TableLink name={row.table_name} id={row.table_id} /> },
                {
                  title: "Versions",
                  cell: ({ from_version: from, to_version: to }) =>
                    to === null ? `v${from} to now` : describeRanges([[from, to]]),
                },
                { title: "Certainty", cell: (row) => <Sureness certainty={row.certainty} /> },
                { title: "Why", cell: (row) => visible(row.reason) },
                { title: "Owner", cell: (row) => <Owner owner={row.owner} /> },
              ]}
            />
            <Pager total={total} size={ROWS} parameter="runs" place={place} />
          </>
        )}
      </Answered>
    </details>
  );
}

function Reached({ asked }: { asked: Asked<PlacedPage<TaintReach>> }): ReactNode {
  return (
    <Card
      title="Reports, views and others reached"
      aside={<span className="muted">These have no versions, so they may or may not show it still</span>}
    >
      <Answered asked={asked} what="what else it reached">
        {({ rows, total, place }) => (
          <>
            <LostPlace place={place} />
            <List
              label="Also reached"
              rows={rows}
              columns={[
                { title: "Name", cell: (row) => <ObjectLink {...row} /> },
                { title: "Type", cell: (row) => typeText(row.type, row.table_id) },
                { title: "Certainty", cell: (row) => <Sureness certainty={row.certainty} /> },
                { title: "Why", cell: (row) => visible(row.reason) },
                { title: "Owner", cell: (row) => <Owner owner={row.owner} /> },
              ]}
            />
            <Pager total={total} size={ROWS} parameter="reached" place={place} />
          </>
        )}
      </Answered>
    </Card>
  );
}
