import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { ProblemRow } from "../../core/answers.js";
import type { Part } from "../../core/paging.js";
import type { LOSS_CODES } from "../../core/problem.js";
import { counted, grouped } from "../../core/words.js";
import type { Status } from "../../questions/status/types.js";
import { addressOf } from "../address.js";
import { Link, TableLink } from "../parts/link.js";
import { useAnswer } from "../requests.js";

/** The gravest first. */
const KINDS: Record<(typeof LOSS_CODES)[number], readonly [one: string, many: string, meaning: string]> = {
  "log-rewritten": [
    "rewritten commit",
    "rewritten commits",
    "A log file was changed after a crawl had read it. Find out who can write to the log.",
  ],
  "log-rolled-back": ["rolled-back log", "rolled-back logs", "The newest commits were deleted from the log."],
  "table-dropped": ["dropped table", "dropped tables", "It is gone, or another table has taken its place."],
  "history-gap": ["gap in a history", "gaps in histories", "Commits expired before a crawl could read them."],
  "log-expiring": [
    "log that expires too soon",
    "logs that expire too soon",
    "Commits may expire between two crawls. Crawl more often, or keep the log for longer.",
  ],
};

const MOST_ASKED = 200;

/** The counts come with the status, so that a loss shows even while its links do not. */
export function LossesCard({ status: { losses, loss_codes } }: { status: Status }): ReactNode {
  const problems = useAnswer<Part<ProblemRow>>("page/problems", { show: "losses", limit: MOST_ASKED }).data?.rows;
  return (
    <section className="card losses">
      <header>
        <h2 className="row">
          <TriangleAlert aria-hidden /> {counted(losses, "loss", "losses")} of history
        </h2>
        <Link href={addressOf("problems", { show: "losses" })}>Details of the losses</Link>
      </header>
      <dl className="facts">
        {Object.entries(KINDS).flatMap(([code, [one, many, meaning]]) =>
          loss_codes
            .filter((kind) => kind.code === code)
            .map(({ losses: count, tables }) => (
              <div key={code}>
                <dt>{counted(count, one, many)}</dt>
                <dd>
                  {tables.map((name, at) => (
                    <span key={name}>
                      {at > 0 && ", "}
                      <Lost
                        name={name}
                        problem={problems?.find((row) => row.code === code && row.table_name === name)}
                      />
                    </span>
                  ))}
                  {count > tables.length && ` and ${grouped(count - tables.length)} more`}
                  <p className="muted small">{meaning}</p>
                </dd>
              </div>
            )),
        )}
      </dl>
      <p className="muted small">
        The registry keeps all that it had read. Once you know why each happened,{" "}
        <code>delta-lineage problems ack --losses</code> takes them off this page.
      </p>
    </section>
  );
}

function Lost({ name, problem }: { name: string; problem: ProblemRow | undefined }): ReactNode {
  if (!problem) return <span className="name">{name}</span>;
  // Only a rewritten commit is sure to be one that the registry has.
  const version = problem.code === "log-rewritten" ? problem.version : null;
  return (
    <TableLink name={name} id={problem.table_id} page="versions" parameters={{ version }}>
      {version === null ? name : `${name} v${version}`}
    </TableLink>
  );
}

/** Acknowledging ends the alarm, but an auditor must still find it. */
export function PastRewrites(): ReactNode {
  const total = useAnswer<Part<ProblemRow>>("page/problems", { show: "rewritten", limit: 1 }).data?.total ?? 0;
  return (
    total > 0 && (
      <p className="muted">
        <Link href={addressOf("problems", { show: "rewritten" })}>{counted(total, "rewritten commit")}</Link> on record,
        and acknowledged.
      </p>
    )
  );
}
