import type { ReactNode } from "react";
import type { ProblemRow } from "../../core/answers.js";
import type { PlacedPage } from "../../core/paging.js";
import { addressOf, useParameters } from "../address.js";
import { PageFrame } from "../parts/frame.js";
import { Link, TableLink } from "../parts/link.js";
import { LostPlace, Pager, useTurning } from "../parts/pager.js";
import { Answered, Caveats, Empty, Sentence } from "../parts/states.js";
import { Badge, Time } from "../parts/values.js";
import { useAnswer } from "../requests.js";
import { ChoiceFilter, Found } from "./filters.js";

const PAGE_SIZE = 50;

const PARTS = [
  ["", "All problems"],
  ["losses", "Open losses"],
  ["rewritten", "Rewritten logs"],
  ["errors", "Open errors"],
  ["acknowledged", "Acknowledged"],
] as const;

export function ProblemsPage(): ReactNode {
  const show = useParameters().get("show");
  const asked = useAnswer<PlacedPage<ProblemRow>>("page/problems", { show, ...useTurning(PAGE_SIZE) }, { keep: true });
  return (
    <PageFrame
      title="Problems"
      lead="What the lake has lost, what crawls could not read, and what lineage could not work out. Errors come first."
    >
      <div className="card">
        <div className="fields filters">
          <ChoiceFilter label="Show" parameter="show" choices={PARTS} />
          <Found asked={asked} />
        </div>
        <Answered asked={asked} what="the problems">
          {({ rows, total, place, caveats }) => (
            <>
              <LostPlace place={place} />
              {total === 0 && show ? (
                <Empty title="No problem of that kind is on record.">
                  <Link href={addressOf("problems")}>Show all problems</Link>
                </Empty>
              ) : total === 0 ? (
                <Empty title="No problem is on record.">
                  What a crawl cannot read appears here. <code>delta-lineage doctor</code> says how to get more lineage.
                </Empty>
              ) : (
                <Problems problems={rows} />
              )}
              <Pager total={total} size={PAGE_SIZE} place={place} />
              <Caveats caveats={caveats} />
            </>
          )}
        </Answered>
      </div>
    </PageFrame>
  );
}

export function Problems({ problems }: { problems: readonly ProblemRow[] }): ReactNode {
  return (
    <ul className="commits problems" aria-label="Problems">
      {problems.map((problem, at) => (
        <Problem key={at} {...problem} />
      ))}
    </ul>
  );
}

function Problem({
  severity,
  table_id,
  table_name,
  location,
  version,
  code,
  message,
  ...known
}: ProblemRow): ReactNode {
  return (
    <li className="commit">
      <span>
        <Badge tone={severity === "error" ? "danger" : "warning"}>{severity}</Badge>{" "}
        {known.is_loss && (
          <>
            <Badge tone="danger">loss</Badge>{" "}
          </>
        )}
        {table_name === null ? (
          <span className="name">{location}</span>
        ) : (
          <TableLink name={table_name} id={table_id} page="versions" parameters={{ version }} />
        )}{" "}
        {version !== null && <span className="name">v{version}</span>}
      </span>
      <span className="name muted">{code}</span>
      <div className="problem-text">
        <Sentence text={message} />
        {known.acknowledged_at !== null && (
          <p className="muted small">
            <Badge>acknowledged</Badge> <bdi>{known.acknowledged_by}</bdi> <Time at={known.acknowledged_at} />{" "}
            <bdi>{known.note}</bdi>
          </p>
        )}
      </div>
    </li>
  );
}
