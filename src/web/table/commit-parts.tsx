/** What every list of commits shows of one. */
import { Columns3 } from "lucide-react";
import type { ReactNode } from "react";
import { visible } from "../../core/visible.js";
import { describeSchemaChange, grouped } from "../../core/words.js";
import type { Suspect } from "../../questions/blame/types.js";
import type { CommitLine, NoticedChange } from "../../questions/overview/types.js";
import { addressOf } from "../address.js";
import { Link } from "../parts/link.js";
import { Sentence } from "../parts/states.js";
import { Badge, Unknown } from "../parts/values.js";
import "./commits.css";

const CHANGES_SHOWN = 3;

export function Writer({ kind, name }: { kind: "user" | "job"; name: string }): ReactNode {
  return (
    <Link className="quiet clipped" href={addressOf("activity", { [kind]: name })} title={name}>
      {visible(name)}
    </Link>
  );
}

export function User({ user_name, user_source }: Pick<CommitLine, "user_name" | "user_source">): ReactNode {
  if (user_name === null) return <Unknown>unknown user</Unknown>;
  return (
    <>
      {user_source === "file-tag" && <Unknown>perhaps </Unknown>}
      <Writer kind="user" name={user_name} />
    </>
  );
}

/** The user, or else the job. */
export function Author(commit: Pick<CommitLine, "user_name" | "user_source" | "job_id">): ReactNode {
  return commit.user_name === null && commit.job_id !== null ? (
    <Writer kind="job" name={commit.job_id} />
  ) : (
    <User {...commit} />
  );
}

export function MarkAsBad({
  table_name,
  table_id,
  version,
}: Pick<CommitLine, "table_name" | "table_id" | "version">): ReactNode {
  return (
    <Link
      className="button small"
      aria-label={`Mark as bad: ${table_name} v${version}`}
      href={addressOf("taint", { table: table_name, id: table_id, version })}
    >
      Mark as bad
    </Link>
  );
}

export function Finding({ finding, detail, echo_of }: Suspect): ReactNode {
  return (
    <>
      <Badge tone={echo_of === null && finding === "values" ? "danger" : "plain"}>{finding}</Badge>{" "}
      <Sentence text={detail} />
      {echo_of !== null && <span className="muted"> (probably an echo of {visible(echo_of)})</span>}
    </>
  );
}

export function Operation({ operation }: Pick<CommitLine, "operation">): ReactNode {
  return operation === null ? <Unknown>unknown operation</Unknown> : <span className="operation">{operation}</span>;
}

export function RowCounts({ rows_added, rows_updated, rows_deleted, effect }: CommitLine): ReactNode {
  const counts = [
    [rows_added, "+", "added"],
    [rows_updated, "~", "updated"],
    [rows_deleted, "−", "deleted"],
  ] as const;
  if (effect === "none") return <span className="muted small">no data changed</span>;
  if (counts.every(([count]) => count === 0)) return <span className="muted small">0 rows</span>;
  if (counts.every(([count]) => !count)) return <Unknown>rows unknown</Unknown>;
  return (
    <span className="row-counts number">
      {counts.map(
        ([count, sign, verb]) =>
          count !== 0 && (
            <span
              key={verb}
              className={verb}
              title={`${count === null ? "An unknown number of rows" : "Rows"} ${verb}`}
            >
              <span aria-hidden>
                {sign}
                {count === null ? "?" : grouped(count)}
              </span>
              <span className="unseen">
                {count ?? "an unknown number of"} rows {verb}{" "}
              </span>
            </span>
          ),
      )}
      <span className="muted small" aria-hidden>
        {counts.reduce((sum, [count]) => sum + Number(count ?? 2), 0) === 1 ? "row" : "rows"}
      </span>
    </span>
  );
}

export function SchemaChanges({ changes }: { changes: readonly NoticedChange[] }): ReactNode {
  const [first] = changes;
  if (!first) return null;
  const more = changes.length - CHANGES_SHOWN;
  return (
    <p className="schema-changes small">
      <Badge tone="warning">
        <Columns3 aria-hidden /> schema
      </Badge>{" "}
      {changes.slice(0, CHANGES_SHOWN).map(describeSchemaChange).join("; ")}
      {more > 0 && `; and ${grouped(more)} more`}
      {first.earliest_possible_version !== null && (
        <Unknown> (in any commit from v{first.earliest_possible_version} on)</Unknown>
      )}
    </p>
  );
}
