import type { ReactNode } from "react";
import { describeRanges } from "../../core/ranges.js";
import type { Description } from "../../questions/describe/types.js";
import type { VersionTimeline } from "../../questions/overview/types.js";
import { useParameters, versionNumber } from "../address.js";
import { VersionLink } from "../parts/link.js";
import { List } from "../parts/list.js";
import { Pager } from "../parts/pager.js";
import { Answered, Caveats } from "../parts/states.js";
import { Time } from "../parts/values.js";
import { useAnswer } from "../requests.js";
import { Author, MarkAsBad, Operation, RowCounts } from "../table/commit-parts.js";
import { useStart } from "../table/timeline.js";

const SIZE = 8;

export function RecentVersions({ table }: { table: Description }): ReactNode {
  const seen = versionNumber(useParameters().get("seen"));
  const start = useStart() ?? seen;
  const asked = useAnswer<VersionTimeline>("page/timeline", { table: table.table_id, limit: SIZE, start });
  return (
    <Answered asked={asked} what="the versions">
      {(timeline) => (
        <>
          {timeline.total === 0 ? (
            <p>No crawl has seen a commit of this table. Give a version's number above.</p>
          ) : (
            <List
              label="Recent versions"
              rows={timeline.rows}
              isCurrent={(row) => row.version === seen}
              columns={[
                {
                  title: "Version",
                  cell: (row) => (
                    <>
                      <VersionLink name={row.table_name} id={row.table_id} version={row.version} />{" "}
                      <Operation {...row} />
                    </>
                  ),
                },
                { title: "Rows", cell: (row) => <RowCounts {...row} /> },
                { title: "When", cell: (row) => <Time at={row.committed_at} /> },
                { title: "By", cell: (row) => <Author {...row} /> },
                { title: "Action", cell: (row) => <MarkAsBad {...row} /> },
              ]}
            />
          )}
          <Pager total={timeline.total} size={SIZE} place={timeline.place} />
          <Caveats
            caveats={[
              ...(timeline.gaps.length > 0 ? [`The registry has no commit for ${describeRanges(timeline.gaps)}.`] : []),
              ...timeline.caveats,
            ]}
          />
        </>
      )}
    </Answered>
  );
}
