import type { ReactNode } from "react";
import {
  actorText,
  type ChangeRequest,
  describeChange,
  obstacleText,
  REFERS_WORDS,
  type RemainingReader,
} from "../../changes/types.js";
import { typeText } from "../../core/object-types.js";
import { Evidence, JobLink, ObjectLink, Owner } from "../incident/cells.js";
import { ImpactReport } from "../incident/impact-report.js";
import { Card, PageFrame } from "../parts/frame.js";
import { TableLink, VersionLink } from "../parts/link.js";
import { List } from "../parts/list.js";
import { Answered, Caveats } from "../parts/states.js";
import { Badge, Facts, Sql, Time, Unknown } from "../parts/values.js";
import { useAnswer } from "../requests.js";
import { Decision } from "./decision.js";
import { StateBadge } from "./state-badge.js";

export function RequestView({ id }: { id: string }): ReactNode {
  const asked = useAnswer<ChangeRequest>("api/v1/change", { id });
  return (
    <Answered asked={asked} what="the request">
      {(request) => {
        const { report, remaining_readers: readers, events } = request;
        const analyzed = events.findLast(({ event }) => event === "analyzed");
        return (
          <PageFrame title={`${request.id}: ${describeChange(request)}`}>
            <div className="columns">
              <Summary request={request} />
              <div className="stack">
                <History request={request} />
                <Decision request={request} />
              </div>
            </div>
            {readers && <Readers readers={readers} />}
            {report && analyzed && (
              <section className="stack">
                <h2>
                  The impact, as analyzed at <Time at={analyzed.occurred_at} />
                </h2>
                <ImpactReport impact={report} />
              </section>
            )}
          </PageFrame>
        );
      }}
    </Answered>
  );
}

function Summary({ request }: { request: ChangeRequest }): ReactNode {
  const { table_name: name, table_id: id, version, approved_by, ddl, obstacle } = request;
  return (
    <Card
      title="Request"
      aside={
        <span role="status" aria-label="State">
          <StateBadge state={request.state} />
        </span>
      }
    >
      <Facts
        facts={[
          ["Table", <TableLink key="table" name={name} id={id} />],
          [
            "Why",
            <span key="why" className="prose">
              {request.description}
            </span>,
          ],
          ["Asked by", request.requested_by],
          ["Approved by", approved_by ?? undefined],
          [
            "Made in",
            version === null ? undefined : <VersionLink key="version" name={name} id={id} version={version} />,
          ],
        ]}
      />
      {ddl !== null && obstacle === null && <Sql text={ddl} />}
      <Caveats caveats={request.caveats.filter((caveat) => obstacle === null || caveat !== obstacleText(obstacle))} />
    </Card>
  );
}

function History({ request: { events, messages } }: { request: ChangeRequest }): ReactNode {
  return (
    <Card title="History">
      <ol className="change-history">
        {events.map((step, at) => (
          <li key={at}>
            <div className="row">
              <strong>{step.event}</strong>{" "}
              <span>
                by <bdi>{actorText(step)}</bdi>
              </span>
              <span className="muted when">
                <Time at={step.occurred_at} seconds />
              </span>
            </div>
            {step.reason !== null && step.event !== "created" && <p className="prose">{step.reason}</p>}
            {step.output !== null && (
              <details>
                <summary>What the executor wrote</summary>
                <Sql text={step.output} />
              </details>
            )}
            {messages
              .filter(({ event, queued_at }) => event === step.event && queued_at === step.occurred_at)
              .map(({ webhook, owners, delivered_at, error }) => (
                <p key={webhook} className="muted">
                  <Badge tone={delivered_at ? "good" : "warning"}>
                    {delivered_at ? "delivered" : "not yet delivered"}
                  </Badge>{" "}
                  to {webhook}
                  {owners.length > 0 && `, for ${owners.join(", ")}`}
                  {error !== null && `: ${error}`}
                </p>
              ))}
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Readers({ readers }: { readers: readonly RemainingReader[] }): ReactNode {
  return (
    <Card title="Readers left to mend">
      {readers.length === 0 ? (
        <p className="muted">No reader is known to refer to what was removed.</p>
      ) : (
        <List
          label="Readers left to mend"
          rows={readers}
          columns={[
            { title: "Name", cell: (row) => <ObjectLink {...row} /> },
            { title: "Type", cell: (row) => typeText(row.type, row.table_id) },
            { title: "Finding", cell: (row) => REFERS_WORDS[row.refers] },
            {
              title: "Job",
              cell: (row) => (row.job_id === null ? row.type === "table" && <Unknown /> : <JobLink job={row.job_id} />),
            },
            { title: "Owner", cell: (row) => <Owner owner={row.owner} /> },
            { title: "Evidence", cell: (row) => <Evidence {...row} /> },
          ]}
        />
      )}
    </Card>
  );
}
