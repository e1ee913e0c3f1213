import { type ComponentProps, type ReactNode, useEffect, useRef } from "react";
import { counted } from "../../core/words.js";
import type { Description } from "../../questions/describe/types.js";
import { type Subject, useParameters, versionNumber } from "../address.js";
import { TextFilter } from "../home/filters.js";
import { Card } from "../parts/frame.js";
import { Answered, Caveats, Empty } from "../parts/states.js";
import { Facts, Time, Unknown } from "../parts/values.js";
import { ColumnCard } from "./column-card.js";
import { ColumnList } from "./column-list.js";
import { useDescription } from "./description.js";
import { SchemaHistory } from "./schema-history.js";
import "./schema.css";
import { TableFrame, Tags } from "./table-frame.js";

const COLUMNS_WITHOUT_FILTER = 12;

export function SchemaPage(): ReactNode {
  const column = useParameters().get("column");
  return (
    <TableFrame>
      {(subject, table, known) => (
        <>
          {column && table.table_id !== null && (
            <Chosen
              key={`${table.table_id} ${column}`}
              table={table}
              column={column}
              version={versionNumber(subject.version)}
            />
          )}
          <div className="side-by-side schema">
            <Columns subject={subject} told={known.caveats} />
            <div className="stack">
              <About table={table} isNewestKnown={known.caveats.length === 0} />
              {table.table_id !== null && <SchemaHistory subject={subject} />}
            </div>
          </div>
        </>
      )}
    </TableFrame>
  );
}

/** The column may have been chosen far down the list. */
function Chosen(props: ComponentProps<typeof ColumnCard>): ReactNode {
  const place = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (document.activeElement?.closest(".schema")) place.current?.focus();
  }, []);
  return (
    <div ref={place} className="chosen-column" tabIndex={-1}>
      <ColumnCard {...props} />
    </div>
  );
}

function About({ table, isNewestKnown }: { table: Description; isNewestKnown: boolean }): ReactNode {
  const isCrawled = table.table_id !== null;
  return (
    <Card title="About">
      <Facts
        facts={[
          ["Description", table.description ?? undefined],
          ["Owner", table.owner ?? <Unknown>none on record</Unknown>],
          [
            "Tags",
            table.tags.length > 0 ? (
              <span className="row">
                <Tags tags={table.tags} />
              </span>
            ) : (
              <Unknown>none on record</Unknown>
            ),
          ],
          ["Location", table.location === null ? undefined : <span className="name">{table.location}</span>],
          [
            isNewestKnown ? "Last commit" : "Last commit read",
            isCrawled ? <Time at={table.last_commit_at} /> : undefined,
          ],
          ["Delta id", table.delta_id === null ? undefined : <span className="name">{table.delta_id}</span>],
        ]}
      />
      {isCrawled && (table.owner === null || table.tags.length === 0) && (
        <p className="muted small">
          Set an owner and tags with <code>delta-lineage owner</code> and <code>delta-lineage tag</code>.
        </p>
      )}
    </Card>
  );
}

/** `told` are the caveats that the frame shows already. */
function Columns({ subject, told }: { subject: Subject; told: readonly string[] }): ReactNode {
  const asked = useDescription(subject);
  const { version = null, columns = null } = asked.data ?? {};
  const count = columns
    ? counted(columns.filter((column) => column.parent_column === null).length, "column")
    : "Columns";
  return (
    <Card
      title={version === null ? count : `${count} at v${version}`}
      aside={
        (columns?.length ?? 0) > COLUMNS_WITHOUT_FILTER && (
          <TextFilter label="Filter columns" parameter="filter" isBare />
        )
      }
    >
      <Answered asked={asked} what="the schema">
        {(table) => (
          <>
            {table.columns ? (
              <ColumnList subject={subject} columns={table.columns} isCrawled={table.table_id !== null} />
            ) : (
              <Empty title="The schema is unknown.">
                No commit or checkpoint that a crawl has read gives it. Choose another version under Versions.
              </Empty>
            )}
            <Caveats caveats={table.caveats.filter((caveat) => !told.includes(caveat))} />
          </>
        )}
      </Answered>
    </Card>
  );
}
