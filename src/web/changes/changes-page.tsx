import type { ReactNode } from "react";
import { CHANGE_STATES, type ChangeRequestRow, describeChange, type UnapprovedChange } from "../../changes/types.js";
import type { Page } from "../../core/paging.js";
import { userText } from "../../questions/audit/words.js";
import { addressOf, useParameters } from "../address.js";
import { ChoiceFilter } from "../home/filters.js";
import { Card, PageFrame } from "../parts/frame.js";
import { Link, TableLink, VersionLink } from "../parts/link.js";
import { List, Pager, useOffset } from "../parts/list.js";
import { Answered, Caveats, Empty } from "../parts/states.js";
import { Time, Unknown } from "../parts/values.js";
import { useAnswer } from "../requests.js";
import "./changes.css";
import { RequestView } from "./request-view.js";
import { Level, StateBadge } from "./state-badge.js";

const SIZE = 20;

export function ChangesPage(): ReactNode {
  const id = useParameters().get("request");
  if (id) return <RequestView key={id} id={id} />;
  return (
    <PageFrame title="Changes" lead="Requests to change a table, and what the logs show was changed without one.">
      <Requests />
      <UnapprovedChanges />
    </PageFrame>
  );
}

function Requests(): ReactNode {
  const state = useParameters().get("state");
  const asked = useAnswer<Page<ChangeRequestRow>>(
    "api/v1/changes",
    { state, limit: SIZE, offset: useOffset() },
    { keep: true },
  );
  const choices = [["", "All"] as const, ...CHANGE_STATES.map((each) => [each, each.replace("-", " ")] as const)];
  return (
    <Card title="Requests" aside={<ChoiceFilter label="State" parameter="state" choices={choices} />}>
      <Answered asked={asked} what="the requests">
        {({ rows, total }) =>
          total === 0 ? (
            <Empty title={state ? "No request is in that state." : "No change has been requested."}>
              To ask for one, open a table, and choose the change on its Impact tab.
            </Empty>
          ) : (
            <>
              <List
                label="Requests"
                rows={rows}
                columns={[
                  {
                    title: "Request",
                    cell: ({ id }) => (
                      <Link className="name request-id" href={addressOf("changes", { request: id })}>
                        {id}
                      </Link>
                    ),
                  },
                  { title: "State", cell: (row) => <StateBadge state={row.state} /> },
                  { title: "Change", cell: describeChange },
                  { title: "Impact", cell: (row) => <Level {...row} /> },
                  { title: "Asked by", cell: (row) => <bdi>{row.requested_by}</bdi> },
                  { title: "Updated", cell: (row) => <Time at={row.updated_at} /> },
                ]}
              />
              <Pager total={total} size={SIZE} />
            </>
          )
        }
      </Answered>
    </Card>
  );
}

function UnapprovedChanges(): ReactNode {
  const since = useParameters().get("since");
  const asked = useAnswer<Page<UnapprovedChange>>("api/v1/changes/unapproved", {
    since,
    limit: SIZE,
    offset: useOffset("unapproved"),
  });
  const periods = [
    ["", "All time"],
    ["1d", "The last day"],
    ["7d", "The last week"],
    ["30d", "The last 30 days"],
  ] as const;
  return (
    <Card
      title="Breaking changes that nobody approved"
      aside={<ChoiceFilter label="Period" parameter="since" choices={periods} />}
    >
      <Answered asked={asked} what="the logs' changes">
        {({ rows, total, caveats }) => (
          <>
            {total === 0 ? (
              <Empty title="The logs show none.">
                A dropped, renamed or retyped column, or a dropped or emptied table, would be listed here.
              </Empty>
            ) : (
              <List
                label="Unapproved changes"
                rows={rows}
                columns={[
                  { title: "When", cell: (row) => <Time at={row.committed_at} /> },
                  {
                    title: "Table",
                    cell: ({ table_name: name, table_id: id, version }) => (
                      <>
                        <TableLink name={name} id={id} />{" "}
                        {version !== null && <VersionLink name={name} id={id} version={version} />}
                      </>
                    ),
                  },
                  { title: "Change", cell: (row) => row.detail },
                  { title: "Who", cell: (row) => (row.user_name === null ? <Unknown /> : <bdi>{userText(row)}</bdi>) },
                  { title: "Impact then", cell: (row) => <Level {...row} /> },
                  { title: "Owners hit", cell: (row) => row.owners.join(", ") || (row.affected > 0 && <Unknown />) },
                ]}
              />
            )}
            <Pager total={total} size={SIZE} parameter="unapproved" />
            <Caveats caveats={caveats} />
          </>
        )}
      </Answered>
    </Card>
  );
}
