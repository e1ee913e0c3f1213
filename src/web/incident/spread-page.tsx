import { Tag } from "lucide-react";
import type { ReactNode } from "react";
import { typeText } from "../../core/object-types.js";
import { grouped } from "../../core/words.js";
import { SPREAD_WAYS, type SpreadPage as Spread, type SpreadRow, type TagInUse } from "../../questions/labels/types.js";
import { describeWay, SPREAD_WORDS } from "../../questions/labels/words.js";
import { addressOf, go, useParameters } from "../address.js";
import { Card, PageFrame } from "../parts/frame.js";
import { TableLink } from "../parts/link.js";
import { List } from "../parts/list.js";
import { LostPlace, Pager, useTurning } from "../parts/pager.js";
import { Answered, Caveats, Empty } from "../parts/states.js";
import { Badge, type Tone } from "../parts/values.js";
import { useAnswer } from "../requests.js";
import { Evidence, Owner, Path, reasonColumn } from "./cells.js";
import { Tallies, usePinned } from "./fields.js";
import "./incident.css";

const SIZE = 50;
const TAG_BUTTONS = 12;
const TONES: Readonly<Record<SpreadRow["how"], Tone>> = {
  tagged: "accent",
  copy: "danger",
  transformed: "warning",
  retained: "warning",
  aggregated: "plain",
  unknown: "warning",
  condition: "plain",
};

export function SpreadPage(): ReactNode {
  const tags = useAnswer<TagInUse[]>("page/tags");
  const tag = useParameters().get("tag") || tags.data?.[0]?.tag;
  usePinned("tag", tag);
  return (
    <PageFrame
      title="Sensitive data"
      lead="Every column that a tagged column flows into, and how much of the value gets there."
    >
      <Answered asked={tags} what="the tags">
        {(all) =>
          tag === undefined ? (
            <Empty title="Nothing is tagged yet.">
              Tag a column with <code>delta-lineage tag TABLE.column pii</code>, or put <code>pii</code> or{" "}
              <code>tags</code> in its metadata and crawl again. This page then shows where it flows.
            </Empty>
          ) : (
            <>
              <TagChoice tags={all} chosen={tag} />
              <Flows key={tag} tag={tag} />
            </>
          )
        }
      </Answered>
    </PageFrame>
  );
}

function TagChoice({ tags, chosen }: { tags: readonly TagInUse[]; chosen: string }): ReactNode {
  const choose = (tag: string): void => go(addressOf("spread", { tag }));
  const rest = tags.slice(TAG_BUTTONS).map(({ tag }) => tag);
  return (
    <div className="row" role="group" aria-label="Tags">
      {tags.slice(0, TAG_BUTTONS).map(({ tag, uses }) => (
        <button
          key={tag}
          type="button"
          className="button tag-choice"
          aria-pressed={tag.toLowerCase() === chosen.toLowerCase()}
          onClick={() => choose(tag)}
        >
          <Tag aria-hidden /> <bdi>{tag}</bdi> <span className="muted">{grouped(uses)}</span>
        </button>
      ))}
      {rest.length > 0 && (
        <select
          aria-label="More tags"
          value={rest.includes(chosen) ? chosen : ""}
          onChange={(event) => choose(event.target.value)}
        >
          <option value="">{grouped(rest.length)} more</option>
          {rest.sort().map((tag) => (
            <option key={tag} value={tag}>
              {tag}
            </option>
          ))}
        </select>
      )}
    </div>
  );
}

function Flows({ tag }: { tag: string }): ReactNode {
  const asked = useParameters().get("how");
  const question = { tag, how: SPREAD_WAYS.find((way) => way === asked), ...useTurning(SIZE) };
  return (
    <Answered asked={useAnswer<Spread>("page/spread", question, { keep: true })} what="where it flows">
      {({ rows, total, place, ways, caveats }) => (
        <Card
          title={
            <>
              Where <bdi>{tag}</bdi> flows
            </>
          }
        >
          <Tallies
            label="Show only"
            parameter="how"
            choices={SPREAD_WAYS.map((value) => ({ value, words: SPREAD_WORDS[value], count: ways[value] ?? 0 }))}
          />
          <LostPlace place={place} />
          <List
            label="Columns reached"
            rows={rows}
            columns={[
              {
                title: "How",
                cell: (row) => (
                  <Badge tone={TONES[row.how]} title={SPREAD_WORDS[row.how]}>
                    {describeWay(row).split(":")[0]}
                  </Badge>
                ),
              },
              {
                title: "Column",
                cell: ({ table_name, table_id, column_name, path }) => (
                  <TableLink name={table_name} id={table_id} parameters={{ column: column_name }}>
                    {path.at(-1)}
                  </TableLink>
                ),
              },
              { title: "Type", cell: (row) => typeText(row.type, row.table_id) },
              { title: "Owner", cell: (row) => <Owner owner={row.owner} /> },
              { title: "Comes from", cell: (row) => <Path path={row.path.slice(0, -1)} /> },
              { title: "Evidence", cell: (row) => <Evidence {...row} /> },
              ...reasonColumn(rows),
            ]}
          />
          <Pager total={total} size={SIZE} place={place} />
          <Caveats caveats={caveats} />
        </Card>
      )}
    </Answered>
  );
}
