import type { ReactNode } from "react";
import { CHANGE_STATES, type ChangeRequestRow, describeChange, type UnapprovedChange } from "../../changes/types.js";
import type { PlacedPage } from "../../core/paging.js";
import { userText } from "../../questions/audit/words.js";
import { addressOf, useParameters } from "../address.js";
import { ChoiceFilter, Found, SinceFilter } from "../home/filters.js";
import { Card, PageFrame } from "../parts/frame.js";
import { Link, TableLink, VersionLink } from "../parts/link.js";
import { List } from "../parts/list.js";
import { LostPlace, Pager, useTurning } from "../parts/pager.js";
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
  const asked = useAnswer<PlacedPage<ChangeRequestRow>>(
    "page/requests",
    { state, ...useTurning(SIZE) },
    { keep: true },
  );
  const choices = [["", "All"] as const, ...CHANGE_STATES.map((each) => [each, each.replace("-", " ")] as const)];
  return (
    <Card
      title="Requests"
      aside={
        <div className="fields">
          <Found asked={asked} />
          <ChoiceFilter label="State" parameter="state" choices={choices} />
        </div>
      }
    >
      <Answered asked={asked} what="the requests">
        {({ rows, total, place }) =>
          total === 0 ? (
            <Empty title={state ? "No request is in that state." : "No change has been requested."}>
              To ask for one, open a table, and choose the change on its Impact tab.
            </Empty>
          ) : (
            <>
              <LostPlace place={place} />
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
              <Pager total={total} size={SIZE} place={place} />
            </>
          )
        }
      </Answered>
    </Card>
  );
}

function UnapprovedChanges(): ReactNode {
  const since = useParameters().get("since");
  const asked = useAnswer<PlacedPage<UnapprovedChange>>("page/unapproved", {
    since,
    ...useTurning(SIZE, "unapproved"),
  });
  return (
    <Card
      title="Breaking changes that nobody approved"
      aside={<SinceFilter label="Period" parameter="since" offset="unapproved" />}
    >
      <Answered asked={asked} what="the logs' changes">
        {({ rows, total, place, caveats }) => (
          <>
            <LostPlace place={place} />
            {total === 0 ? (
              <Empty title={since ? "The logs show none since then." : "The logs show none."}>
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
            <Pager total={total} size={SIZE} parameter="unapproved" place={place} />
            <Caveats caveats={caveats} />
          </>
        )}
      </Answered>
    </Card>
  );
}
