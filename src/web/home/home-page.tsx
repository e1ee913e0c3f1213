import type { ReactNode } from "react";
import type { ProblemRow } from "../../core/answers.js";
import type { Part } from "../../core/paging.js";
import { counted, grouped } from "../../core/words.js";
import type { Activity, DirectoryRow } from "../../questions/overview/types.js";
import type { Status } from "../../questions/status/types.js";
import { addressOf } from "../address.js";
import { Card, useTitle } from "../parts/frame.js";
import { Link, TableLink, VersionLink } from "../parts/link.js";
import { Answered, Caveats } from "../parts/states.js";
import { Time } from "../parts/values.js";
import { useAnswer } from "../requests.js";
import { Operation, RowCounts, SchemaChanges, User } from "../table/commit-parts.js";
import { CoverageCard } from "./coverage-card.js";
import { CrawlFirst, FirstStep } from "./getting-started.js";
import "./home.css";
import { LossesCard, PastRewrites } from "./losses-card.js";
import { Problems } from "./problems-page.js";
import { Totals } from "./totals.js";

export function HomePage(): ReactNode {
  useTitle("Overview");
  const status = useAnswer<Status>("api/v1/status");
  return (
    <div className="page">
      <h1 className="unseen">Overview</h1>
      {status.error?.code === "no-registry" ? (
        <CrawlFirst title="There is no registry yet." />
      ) : (
        <Answered asked={status} what="the overview">
          {(data) => (
            <>
              {data.losses > 0 && <LossesCard status={data} />}
              <Totals status={data} />
              {data.commits + data.tables + data.errors === 0 ? (
                <CrawlFirst />
              ) : (
                <>
                  <FirstStep roots={data.roots} />
                  <Cards status={data} />
                </>
              )}
            </>
          )}
        </Answered>
      )}
    </div>
  );
}

function Cards({ status }: { status: Status }): ReactNode {
  return (
    <div className="side-by-side">
      <div className="stack">
        <Changes title="Recent changes" limit={6} />
        <Changes title="Recent schema changes" limit={4} schema />
      </div>
      <div className="stack">
        {status.errors > 0 && <ProblemsCard status={status} />}
        {/* With no lineage yet, the first thing to learn is how to get some. */}
        {status.edges === 0 && <CoverageCard />}
        <StartCard />
        {status.edges > 0 && <CoverageCard />}
        {status.errors === 0 && <ProblemsCard status={status} />}
      </div>
    </div>
  );
}

function Changes({ title, limit, schema = false }: { title: string; limit: number; schema?: boolean }): ReactNode {
  const asked = useAnswer<Activity>("page/activity", { limit, schema, per_table: !schema });
  return (
    <Card
      title={title}
      aside={<Link href={addressOf("activity", { schema })}>{schema ? "All schema changes" : "All activity"}</Link>}
    >
      <Answered asked={asked} what="the changes">
        {({ rows, caveats }) => (
          <>
            {rows.length === 0 && <p className="muted">None is on record.</p>}
            <ol className="commits">
              {rows.map((commit) => (
                <li key={`${commit.table_id}/${commit.version}`} className="commit">
                  <span>
                    <TableLink name={commit.table_name} id={commit.table_id} />{" "}
                    <VersionLink name={commit.table_name} id={commit.table_id} version={commit.version} />
                  </span>
                  <span>
                    <RowCounts {...commit} />
                  </span>
                  <span className="muted small">
                    <Operation {...commit} /> by <User {...commit} />
                  </span>
                  <span className="muted small">
                    <Time at={commit.committed_at} />
                  </span>
                  <SchemaChanges changes={commit.schema_changes} />
                </li>
              ))}
            </ol>
            <Caveats caveats={caveats} />
          </>
        )}
      </Answered>
    </Card>
  );
}

function StartCard(): ReactNode {
  const asked = useAnswer<Part<DirectoryRow>>("page/tables", { show: "tables", sort: "readers", limit: 5 });
  return (
    <Card title="Tables to start from" aside={<Link href={addressOf("tables")}>All tables</Link>}>
      <Answered asked={asked} what="the tables">
        {({ rows, caveats }) => (
          <>
            {rows.length === 0 && <p className="muted">The last crawl found no table.</p>}
            <ul className="commits">
              {rows.map(({ table_id, table_name, readers }) => (
                <li key={table_id} className="commit">
                  <span>
                    <TableLink name={table_name} id={table_id} />
                  </span>
                  <span className="muted small">
                    {readers === 0 ? "no known reader" : counted(readers, "known reader")}
                  </span>
                </li>
              ))}
            </ul>
            <Caveats caveats={caveats} />
          </>
        )}
      </Answered>
    </Card>
  );
}

function ProblemsCard({ status: { acknowledged, loss_codes } }: { status: Status }): ReactNode {
  const asked = useAnswer<Part<ProblemRow>>("api/v1/problems", { limit: 2 });
  const total = asked.data?.total ?? 0;
  return (
    <Card
      title="Problems"
      aside={total > 0 && <Link href={addressOf("problems")}>All problems ({grouped(total)})</Link>}
    >
      <Answered asked={asked} what="the problems">
        {({ rows }) => (total === 0 ? <p className="muted">No problem is on record.</p> : <Problems problems={rows} />)}
      </Answered>
      {acknowledged > 0 && !loss_codes.some(({ code }) => code === "log-rewritten") && <PastRewrites />}
    </Card>
  );
}
