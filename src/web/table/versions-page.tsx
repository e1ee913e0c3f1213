import type { ReactNode } from "react";
import { counted } from "../../core/words.js";
import type { Description } from "../../questions/describe/types.js";
import type { VersionTimeline } from "../../questions/overview/types.js";
import { addressWith, go, type Subject, useParameters, versionNumber } from "../address.js";
import { Card } from "../parts/frame.js";
import { Pager, useOffset } from "../parts/list.js";
import { Answered, Caveats } from "../parts/states.js";
import { VersionField } from "../parts/version-field.js";
import { useAnswer } from "../requests.js";
import { AuditCard } from "./audit-card.js";
import { DiffCard } from "./diff-card.js";
import { TableFrame } from "./table-frame.js";
import { Timeline } from "./timeline.js";
import "./versions.css";

const PAGE_SIZE = 50;

export function VersionsPage(): ReactNode {
  return (
    <TableFrame fill>
      {(subject, table) => <Versions key={subject.reference} subject={subject} table={table} />}
    </TableFrame>
  );
}

function Versions({ subject, table }: { subject: Subject; table: Description }): ReactNode {
  const [parameters, offset] = [useParameters(), useOffset()];
  const from = parameters.get("from");
  const version = subject.version ?? String(table.latest_version ?? "latest");
  const chosen = version === "latest" ? table.latest_version : versionNumber(version);
  const asked = useAnswer<VersionTimeline>(
    "page/timeline",
    { table: subject.reference, limit: PAGE_SIZE, ...(parameters.has("offset") ? { offset } : { version: chosen }) },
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
            onChoose={(to) => go(addressWith({ version: to, offset: null }))}
          />
        }
      >
        <Answered asked={asked} what="the versions">
          {(timeline) => (
            <>
              <Timeline key={timeline.offset} timeline={timeline} chosen={chosen} from={versionNumber(from)} />
              <Pager total={timeline.total} size={PAGE_SIZE} shown={timeline.offset} />
              <Caveats caveats={timeline.caveats} />
            </>
          )}
        </Answered>
      </Card>
      <div className="stack version-details">
        {from && <DiffCard subject={subject} from={from} to={String(chosen ?? version)} />}
        <AuditCard subject={subject} version={version} canCompare={!from} />
      </div>
    </div>
  );
}
