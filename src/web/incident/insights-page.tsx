import type { ReactNode } from "react";
import type { Page, PlacedPage } from "../../core/paging.js";
import { counted } from "../../core/words.js";
import { type Insight, INSIGHT_KINDS } from "../../questions/insights/types.js";
import { INSIGHT_HEADINGS } from "../../questions/insights/words.js";
import type { PageName } from "../../server/types.js";
import { Card, PageFrame } from "../parts/frame.js";
import { TableLink } from "../parts/link.js";
import { List } from "../parts/list.js";
import { LostPlace, Pager, useTurning } from "../parts/pager.js";
import { Answered, Caveats, Sentence } from "../parts/states.js";
import { Badge } from "../parts/values.js";
import { useAnswer } from "../requests.js";
import "./incident.css";

const SIZE = 10;

const KINDS: Readonly<Record<Insight["insight"], readonly [meaning: string, page: PageName]>> = {
  "most-depended-on": ["A bad load or a schema change in these goes furthest.", "graph"],
  "no-known-reader": ["No table, view or report on record reads these. Someone may still query them.", "graph"],
  "duplicate-pipeline": ["Their newest writes have the same sources and expressions, so one may do for all.", "graph"],
  stale: ["A source has changed since these last read it. The longest behind come first.", "versions"],
  trend: ["Rows and run time over each table's last 20 loads. The largest changes come first.", "versions"],
};

export function InsightsPage(): ReactNode {
  const asked = useAnswer<Page<Insight>>("api/v1/insights", { limit: 1 });
  return (
    <PageFrame title="Insights" lead="What the lineage and the logs say about the lake as a whole.">
      <Answered asked={asked} what="the insights">
        {({ caveats }) => (
          <>
            <Caveats caveats={caveats} />
            <div className="insights">
              {INSIGHT_KINDS.map((kind) => (
                <Group key={kind} kind={kind} />
              ))}
            </div>
          </>
        )}
      </Answered>
    </PageFrame>
  );
}

function Group({ kind }: { kind: Insight["insight"] }): ReactNode {
  const question = { insight: kind, ...useTurning(SIZE, kind) };
  const asked = useAnswer<PlacedPage<Insight>>("page/insights", question, { keep: true });
  const [meaning, page] = KINDS[kind];
  const total = asked.data?.total ?? 0;
  return (
    <Card title={INSIGHT_HEADINGS[kind]} aside={total > 0 && <Badge>{counted(total, "finding")}</Badge>}>
      <p className="muted">{meaning}</p>
      <Answered asked={asked} what="the tables">
        {({ rows, place }) =>
          total === 0 ? (
            <p>None is known.</p>
          ) : (
            <>
              <LostPlace place={place} />
              <List
                label={INSIGHT_HEADINGS[kind]}
                rows={rows}
                columns={[
                  { title: "Table", cell: (row) => <TableLink name={row.table_name} id={row.table_id} page={page} /> },
                  { title: "Finding", cell: (row) => <Sentence text={row.detail} /> },
                ]}
              />
              <Pager total={total} size={SIZE} parameter={kind} place={place} />
            </>
          )
        }
      </Answered>
    </Card>
  );
}
