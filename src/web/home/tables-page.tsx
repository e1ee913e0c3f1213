import type { ReactNode } from "react";
import { typeText } from "../../core/object-types.js";
import type { PlacedPage } from "../../core/paging.js";
import { visible } from "../../core/visible.js";
import { grouped } from "../../core/words.js";
import type { DirectoryRow } from "../../questions/overview/types.js";
import { addressOf, useParameters } from "../address.js";
import { Owner } from "../incident/cells.js";
import { PageFrame } from "../parts/frame.js";
import { KindIcon } from "../parts/kind-icon.js";
import { Link, TableLink, VersionLink } from "../parts/link.js";
import { List, type ListColumn } from "../parts/list.js";
import { LostPlace, Pager, useTurning } from "../parts/pager.js";
import { Answered, Caveats, Empty } from "../parts/states.js";
import { Badge, Time, Unknown } from "../parts/values.js";
import { useAnswer } from "../requests.js";
import { StatusBadge, Tags } from "../table/table-frame.js";
import { ChoiceFilter, Found, TextFilter } from "./filters.js";
import { CrawlFirst } from "./getting-started.js";

const PAGE_SIZE = 50;

const PARTS = [
  ["", "Everything"],
  ["tables", "Delta tables"],
  ["objects", "Views, reports and other objects"],
  ["gone", "Missing or replaced tables"],
] as const;

const ORDERS = [
  ["name", "Name"],
  ["changed", "Last changed"],
  ["readers", "Most readers"],
  ["sources", "Most sources"],
  ["versions", "Most versions"],
] as const;

const COLUMNS: readonly ListColumn<DirectoryRow>[] = [
  { title: "Name", cell: (row) => <Named row={row} /> },
  { title: "Owner", cell: (row) => <Owner owner={row.owner} /> },
  {
    title: "Newest",
    cell: ({ table_name, table_id, latest_version }) =>
      table_id !== null &&
      (latest_version === null ? (
        <Unknown />
      ) : (
        <VersionLink name={table_name} id={table_id} version={latest_version} />
      )),
  },
  { title: "Last commit", cell: (row) => row.table_id !== null && <Time at={row.last_commit_at} /> },
  { title: "Known sources", isNumber: true, cell: (row) => grouped(row.sources) },
  { title: "Known readers", isNumber: true, cell: (row) => grouped(row.readers) },
];

export function TablesPage(): ReactNode {
  const parameters = useParameters();
  const [filter, show, sort] = [parameters.get("filter"), parameters.get("show"), parameters.get("sort")];
  const asked = useAnswer<PlacedPage<DirectoryRow>>(
    "page/tables",
    { filter, show, sort, ...useTurning(PAGE_SIZE) },
    { keep: true },
  );
  return (
    <PageFrame
      title="Tables"
      lead="Every crawled table, and the views, reports and outside sources that lineage names."
    >
      <div className="card">
        <div className="fields filters">
          <TextFilter label="Filter" parameter="filter" placeholder="Name, location, owner or tag" />
          <ChoiceFilter label="Show" parameter="show" choices={PARTS} />
          <ChoiceFilter label="Sort by" parameter="sort" choices={ORDERS} />
          <Found asked={asked} />
        </div>
        <Answered asked={asked} what="the tables">
          {({ rows, total, place, caveats }) => (
            <>
              <LostPlace place={place} />
              {total > 0 ? (
                <List label="Tables" rows={rows} columns={COLUMNS} />
              ) : filter || show ? (
                <Empty title="Nothing matches.">
                  <Link href={addressOf("tables")}>Clear the filters</Link>, or press / to search columns and aliases
                  too.
                </Empty>
              ) : (
                <CrawlFirst />
              )}
              <Pager total={total} size={PAGE_SIZE} place={place} />
              <Caveats caveats={caveats} />
            </>
          )}
        </Answered>
      </div>
    </PageFrame>
  );
}

function Named({ row }: { row: DirectoryRow }): ReactNode {
  return (
    <div className="named">
      <KindIcon node={{ type: row.type, id: row.table_id }} />
      <div className="row">
        <TableLink name={row.table_name} id={row.table_id} />
        {row.table_id === null && <Badge>{typeText(row.type, row.table_id)}</Badge>}
        <StatusBadge status={row.status} />
        <Tags tags={row.tags} />
      </div>
      {row.location !== null && (
        <span className="muted small clipped" title={row.location}>
          {visible(row.location)}
        </span>
      )}
    </div>
  );
}
