import type { ReactNode } from "react";
import { counted } from "../../core/words.js";
import type { Description } from "../../questions/describe/types.js";
import type { KnownVersions, VersionTimeline } from "../../questions/overview/types.js";
import { addressWith, go, type Subject, useParameters, versionNumber } from "../address.js";
import { Card } from "../parts/frame.js";
import { firstPage, Pager, useOffset } from "../parts/pager.js";
import { Answered, Caveats } from "../parts/states.js";
import { VersionField } from "../parts/version-field.js";
import { useAnswer } from "../requests.js";
import { AuditCard } from "./audit-card.js";
import { DiffCard } from "./diff-card.js";
import { versionFault } from "./known-versions.js";
import { TableFrame } from "./table-frame.js";
import { Timeline, useStart } from "./timeline.js";
import "./versions.css";

const PAGE_SIZE = 50;

export function VersionsPage(): ReactNode {
  return (
    <TableFrame fill>
      {(subject, table, known) => <Versions key={subject.reference} subject={subject} table={table} known={known} />}
    </TableFrame>
  );
}

function Versions({
  subject,
  table,
  known,
}: {
  subject: Subject;
  table: Description;
  known: KnownVersions;
}): ReactNode {
  const [parameters, offset] = [useParameters(), useOffset()];
  const start = useStart();
  const from = parameters.get("from");
  const version = subject.version ?? String(table.latest_version ?? "latest");
  const chosen = version === "latest" ? table.latest_version : versionNumber(version);
  // Links of release 0.1 hold an offset.
  const place = start !== null ? { start } : parameters.has("offset") ? { offset } : { version: chosen };
  const asked = useAnswer<VersionTimeline>(
    "page/timeline",
    { table: subject.reference, limit: PAGE_SIZE, ...place },
    { keep: true },
  );
  return (
    <div className="versions">
      <Card
        title={asked.data ? counted(asked.data.total, "version") : "Versions"}
        aside={
          <VersionField
            label="Go to version"
            value={null}
            check={(to) => versionFault(known, to)}
            onChoose={(to) => go(addressWith({ version: to, ...firstPage() }))}
          />
        }
      >
        <Answered asked={asked} what="the versions">
          {(timeline) => (
            <>
              <Timeline key={timeline.offset} timeline={timeline} chosen={chosen} from={versionNumber(from)} />
              <Pager total={timeline.total} size={PAGE_SIZE} place={timeline.place} />
              <Caveats caveats={timeline.caveats.filter((caveat) => !known.caveats.includes(caveat))} />
            </>
          )}
        </Answered>
      </Card>
      <div className="stack version-details">
        {from && <DiffCard table={table} known={known} from={from} to={String(chosen ?? version)} />}
        <AuditCard subject={subject} table={table} known={known} version={version} canCompare={!from} />
      </div>
    </div>
  );
}
