import type { ReactNode } from "react";
import { groupBy } from "../../core/collections.js";
import type { PlacedPage } from "../../core/paging.js";
import { describeSchemaChange } from "../../core/words.js";
import type { SchemaHistoryRow } from "../../questions/overview/types.js";
import { addressOf, type Subject } from "../address.js";
import { Card } from "../parts/frame.js";
import { Link } from "../parts/link.js";
import { Pager, useTurning } from "../parts/pager.js";
import { Answered, Caveats } from "../parts/states.js";
import { Time, Unknown } from "../parts/values.js";
import { useAnswer } from "../requests.js";
import { User } from "./commit-parts.js";

const PAGE_SIZE = 30;

export function SchemaHistory({ subject }: { subject: Subject }): ReactNode {
  const asked = useAnswer<PlacedPage<SchemaHistoryRow>>("page/schema-history", {
    table: subject.reference,
    ...useTurning(PAGE_SIZE, "changes"),
  });
  return (
    <Card title="Schema changes">
      <Answered asked={asked} what="the changes">
        {({ rows, total, place, caveats }) => (
          <>
            {total === 0 && <p className="muted">No change is on record.</p>}
            <ol className="commits">
              {[...groupBy(rows, (row) => row.version)].map(([version, changes]) => (
                <Changes key={version} subject={subject} changes={changes} />
              ))}
            </ol>
            <Pager total={total} size={PAGE_SIZE} parameter="changes" place={place} />
            <Caveats caveats={caveats} />
          </>
        )}
      </Answered>
    </Card>
  );
}

function Changes({ subject, changes }: { subject: Subject; changes: readonly SchemaHistoryRow[] }): ReactNode {
  const [first] = changes;
  if (!first) return null;
  const { version, earliest_possible_version: earliest } = first;
  const at = (page: "schema" | "versions"): string => addressOf(page, { ...subject.parameters, version });
  return (
    <li className="commit">
      <span>
        <Link className="name" href={at("versions")}>
          v{version}
        </Link>{" "}
        <span className="muted small">
          {earliest === null ? <User {...first} /> : <Unknown>or any commit from v{earliest} on</Unknown>}
        </span>
      </span>
      <span className="muted small">{earliest === null && <Time at={first.committed_at} />}</span>
      <ul className="lines small">
        {changes.map((change, index) => (
          <li key={index}>
            {change.change === "create" ? (
              <Link href={at("schema")}>created (see its first columns)</Link>
            ) : (
              describeSchemaChange(change)
            )}
          </li>
        ))}
      </ul>
    </li>
  );
}
