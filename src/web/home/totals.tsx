import { type ReactNode, useEffect, useState } from "react";
import { counted, grouped } from "../../core/words.js";
import type { RunRow, Status } from "../../questions/status/types.js";
import { addressOf } from "../address.js";
import { Link } from "../parts/link.js";
import { Caveats } from "../parts/states.js";
import { Badge, Time, type Tone } from "../parts/values.js";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

const ENDINGS: Record<RunRow["status"], readonly [Tone, string]> = {
  completed: ["good", "completed"],
  partial: ["warning", "ended with errors"],
  running: ["accent", "running"],
  interrupted: ["warning", "interrupted"],
  died: ["danger", "died"],
};

export function Totals({ status }: { status: Status }): ReactNode {
  const { last_run: run, errors, warnings, acknowledged } = status;
  return (
    <>
      <div className="totals">
        <LastCrawl status={status} />
        <Total title="Tables" value={status.tables} href={addressOf("tables")}>
          {run && `${grouped(run.new_tables)} new in the last crawl`}
        </Total>
        <Total title="Commits" value={status.commits} href={addressOf("activity")}>
          {run && `${grouped(run.new_commits)} new in the last crawl`}
        </Total>
        <Total title="Lineage edges" value={status.edges} href={addressOf("insights")}>
          from version to version
        </Total>
        <Total title="Open problems" value={errors + warnings} href={addressOf("problems")}>
          {errors > 0 ? <Badge tone="danger">{counted(errors, "error")}</Badge> : "0 errors,"}{" "}
          {counted(warnings, "warning")}
          {acknowledged > 0 && `; ${grouped(acknowledged)} acknowledged`}
        </Total>
      </div>
      <Caveats caveats={status.caveats} />
    </>
  );
}

function Total({
  title,
  value,
  href,
  children,
}: {
  title: string;
  value: number;
  href: string;
  children: ReactNode;
}): ReactNode {
  return (
    <Link className="card total" href={href}>
      <span className="total-title">{title}</span> <span className="total-value number">{grouped(value)}</span>{" "}
      <span className="muted small">{children}</span>
    </Link>
  );
}

function LastCrawl({ status: { last_run: run, checked_at, roots } }: { status: Status }): ReactNode {
  const now = useNow();
  const [tone, ending] = run ? ENDINGS[run.status] : [];
  const isOld = checked_at !== null && now - Date.parse(checked_at) > DAY;
  return (
    <section className="card total" title={roots.map(({ root }) => root).join("\n")}>
      <h2 className="total-title">Last crawl</h2>
      <span className="row">
        <span className="total-value">{run ? ago(now - Date.parse(run.published_at)) : "none yet"}</span>
        {run && <Badge tone={tone}>{ending}</Badge>}
      </span>
      <span className="muted small">
        {checked_at === null ? (
          "No crawl has looked at every table."
        ) : (
          <>
            Every table checked since <Time at={checked_at} />
          </>
        )}
      </span>
      {isOld && (
        <span className="small">
          <Badge tone="warning">over a day old</Badge> Run <code>delta-lineage crawl</code> again.
        </span>
      )}
    </section>
  );
}

function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), MINUTE / 2);
    return () => clearInterval(timer);
  }, []);
  return now;
}

function ago(age: number): string {
  if (age < MINUTE) return "just now";
  const [unit, noun] = age < HOUR ? [MINUTE, "minute"] : age < 2 * DAY ? [HOUR, "hour"] : [DAY, "day"];
  return `${counted(Math.floor(age / unit), noun)} ago`;
}
