import type { ReactNode } from "react";
import type { Activity, CommitLine } from "../../questions/overview/types.js";
import { addressOf, useParameters } from "../address.js";
import { PageFrame } from "../parts/frame.js";
import { Link, TableLink, VersionLink } from "../parts/link.js";
import { List, type ListColumn } from "../parts/list.js";
import { LostPlace, Pager, useTurning } from "../parts/pager.js";
import { Answered, Caveats, Empty } from "../parts/states.js";
import { Time, Unknown } from "../parts/values.js";
import { useAnswer } from "../requests.js";
import { Operation, RowCounts, SchemaChanges, User, Writer } from "../table/commit-parts.js";
import { ChoiceFilter, Found, SinceFilter, TextFilter } from "./filters.js";
import { CrawlFirst } from "./getting-started.js";

const PAGE_SIZE = 50;
const FILTERS = ["user", "job", "operation", "since", "schema"];

const CHANGES = [
  ["", "All commits"],
  ["true", "Schema changes"],
] as const;

const COLUMNS: readonly ListColumn<CommitLine>[] = [
  { title: "When", cell: (commit) => <Time at={commit.committed_at} /> },
  { title: "Table", cell: (commit) => <TableLink name={commit.table_name} id={commit.table_id} /> },
  {
    title: "Version",
    cell: (commit) => <VersionLink name={commit.table_name} id={commit.table_id} version={commit.version} />,
  },
  {
    title: "Operation",
    cell: (commit) => (
      <>
        <Operation {...commit} />
        <SchemaChanges changes={commit.schema_changes} />
      </>
    ),
  },
  { title: "Rows", cell: (commit) => <RowCounts {...commit} /> },
  { title: "User", cell: (commit) => <User {...commit} /> },
  { title: "Job", cell: ({ job_id }) => (job_id === null ? <Unknown /> : <Writer kind="job" name={job_id} />) },
];

export function ActivityPage(): ReactNode {
  const parameters = useParameters();
  const filters = Object.fromEntries(FILTERS.map((name) => [name, parameters.get(name)]));
  const asked = useAnswer<Activity>("page/activity", { ...filters, ...useTurning(PAGE_SIZE) }, { keep: true });
  const operations = (asked.data?.operations ?? []).map((operation) => [operation, operation] as const);
  return (
    <PageFrame title="Activity" lead="The commits of the whole lake, newest first.">
      <div className="card">
        <div className="fields filters">
          <TextFilter label="User" parameter="user" placeholder="Whole name" />
          <TextFilter label="Job" parameter="job" placeholder="Whole name or id" />
          <ChoiceFilter label="Operation" parameter="operation" choices={[["", "Any"], ...operations]} />
          <SinceFilter label="Since" parameter="since" />
          <ChoiceFilter label="Show" parameter="schema" choices={CHANGES} />
          <Found asked={asked} />
        </div>
        <Answered asked={asked} what="the commits">
          {({ rows, total, place, caveats }) => (
            <>
              <LostPlace place={place} />
              <Caveats caveats={caveats} />
              {total > 0 ? (
                <div className="activity">
                  <List label="Commits" rows={rows} columns={COLUMNS} />
                </div>
              ) : Object.values(filters).some(Boolean) ? (
                <Empty title="No commit on record matches.">
                  <Link href={addressOf("activity")}>Clear the filters</Link>, or press / to find a user or job by part
                  of its name.
                </Empty>
              ) : (
                <CrawlFirst />
              )}
              <Pager total={total} size={PAGE_SIZE} place={place} />
            </>
          )}
        </Answered>
      </div>
    </PageFrame>
  );
}
