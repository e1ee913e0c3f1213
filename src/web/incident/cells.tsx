/** Values that several of the incident views show. */
import type { ReactNode } from "react";
import type { Certainty } from "../../core/claim.js";
import { isDataset, type ObjectType } from "../../core/object-types.js";
import { shortened, visible } from "../../core/visible.js";
import type { TaintCertainty } from "../../questions/taint/types.js";
import { addressOf } from "../address.js";
import { Link, TableLink } from "../parts/link.js";
import { CertaintyBadge, Unknown } from "../parts/values.js";

export function Owner({ owner }: { owner: string | null }): ReactNode {
  return owner === null ? (
    <Unknown />
  ) : (
    <span className="clipped" title={owner}>
      {visible(owner)}
    </span>
  );
}

export function JobLink({ job }: { job: string }): ReactNode {
  return (
    <Link className="name" href={addressOf("activity", { job })}>
      {visible(job)}
    </Link>
  );
}

/** `name` has no type in front. */
export function ObjectLink({
  type,
  name,
  table_id,
}: {
  type: ObjectType;
  name: string;
  table_id: number | null;
}): ReactNode {
  if (type === "job") return <JobLink job={name} />;
  return (
    <TableLink name={isDataset(type) ? name : `${type}:${name}`} id={table_id}>
      {name}
    </TableLink>
  );
}

export function Path({ path }: { path: readonly string[] }): ReactNode {
  if (path.length === 0) return null;
  return (
    <span className="steps">
      {path.map((step, at) => (
        <span key={at}>
          {at > 0 && " → "}
          <span className="name" title={step}>
            {visible(shortened(step))}
          </span>
        </span>
      ))}
    </span>
  );
}

export function Evidence({ evidence, certainty }: { evidence: string | null; certainty: Certainty | null }): ReactNode {
  return (
    certainty && (
      <span>
        <CertaintyBadge certainty={certainty} /> <span className="muted">{evidence}</span>
      </span>
    )
  );
}

/** With the pattern that its bands have. */
export function Sureness({ certainty, children }: { certainty: TaintCertainty; children?: ReactNode }): ReactNode {
  return (
    <span className="sureness">
      <span className={`swatch ${certainty}`} />
      <span>
        {children} {certainty}
      </span>
    </span>
  );
}

/** A list's last column, where any of its rows has a reason. */
export function reasonColumn<Row extends { reason?: string | null }>(
  rows: readonly Row[],
): { title: string; cell: (row: Row) => ReactNode }[] {
  return rows.some((row) => row.reason) ? [{ title: "Why", cell: (row) => visible(row.reason ?? "") }] : [];
}
