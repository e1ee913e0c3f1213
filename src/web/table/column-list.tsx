import { CornerDownRight } from "lucide-react";
import type { ReactNode } from "react";
import type { DescribedColumn } from "../../questions/describe/types.js";
import { addressOf, addressWith, type Subject, useParameters } from "../address.js";
import { usePlace } from "../incident/fields.js";
import { Link } from "../parts/link.js";
import { List, type ListColumn } from "../parts/list.js";
import { firstPage, LostPlace, Pager } from "../parts/pager.js";
import { Empty } from "../parts/states.js";
import { Badge, Unknown } from "../parts/values.js";
import { NO_COLUMN } from "./column-card.js";
import { Tags } from "./table-frame.js";

const PAGE_SIZE = 100;

export function ColumnList({
  subject,
  columns,
  isCrawled,
}: {
  subject: Subject;
  columns: readonly DescribedColumn[];
  isCrawled: boolean;
}): ReactNode {
  const filter = useParameters().get("filter")?.trim().toLowerCase() ?? "";
  const depths = new Map<string | null, number>();
  for (const { column_name, parent_column } of columns) depths.set(column_name, (depths.get(parent_column) ?? -1) + 1);
  const parents = new Set(columns.map((column) => column.parent_column));
  const rows = columns.filter(({ column_name, description, tags }) =>
    [column_name, description, ...tags].some((text) => text?.toLowerCase().includes(filter)),
  );
  const place = usePlace(
    rows.map((column) => column.column_name),
    PAGE_SIZE,
  );
  const notes: ListColumn<DescribedColumn> = { title: "Notes", cell: (column) => <Notes column={column} /> };
  if (rows.length === 0 && filter) {
    return (
      <Empty title="No column matches.">
        <Link href={addressWith({ filter: null, ...firstPage() })}>Show all columns</Link>
      </Empty>
    );
  }
  return (
    <>
      <LostPlace place={place} />
      <List
        label="Columns"
        rows={rows.slice(place.offset, place.offset + PAGE_SIZE)}
        columns={[
          {
            title: "Name",
            cell: (column) => <Name column={column} depth={filter ? 0 : (depths.get(column.column_name) ?? 0)} />,
          },
          { title: "Type", cell: (column) => <Type column={column} hasFields={parents.has(column.column_name)} /> },
          notes,
          {
            title: "Follow",
            cell: (column) => (
              <Follow subject={subject} column={column} hasValues={isCrawled && !parents.has(column.column_name)} />
            ),
          },
        ]}
      />
      <Pager total={rows.length} size={PAGE_SIZE} place={place} />
    </>
  );
}

function Name({
  column: { column_name, parent_column },
  depth,
}: {
  column: DescribedColumn;
  depth: number;
}): ReactNode {
  if (depth === 0) return <span className="name">{column_name}</span>;
  return (
    <span className="name nested" style={{ marginLeft: (Math.min(depth, 8) - 1) * 18 }} title={column_name}>
      <CornerDownRight aria-hidden />
      <span className="unseen">{parent_column}.</span>
      {column_name.slice(`${parent_column}.`.length)}
    </span>
  );
}

/** A struct's fields have rows of their own. */
function Type({ column: { data_type }, hasFields }: { column: DescribedColumn; hasFields: boolean }): ReactNode {
  if (data_type === null) return <Unknown />;
  const at = hasFields ? data_type.indexOf("struct<") : -1;
  const outer = data_type.slice(0, Math.max(0, at));
  return (
    <span className="name muted" title={data_type}>
      {at === -1 ? data_type : `${outer}struct${">".repeat(outer.split("<").length - outer.split(">").length)}`}
    </span>
  );
}

function Notes({ column }: { column: DescribedColumn }): ReactNode {
  const { column_name, current_name, description, default_value, generated_from, owner } = column;
  return (
    <div className="row column-notes">
      {column.is_partition && <Badge>partition</Badge>}
      {column.nullable === false && <Badge>not null</Badge>}
      {current_name === null && <Badge tone="warning">since dropped</Badge>}
      <Tags tags={column.tags} />
      {current_name !== null && current_name !== column_name && (
        <span>
          now called <code>{current_name}</code>
        </span>
      )}
      {description && <bdi>{description}</bdi>}
      {default_value !== null && (
        <span className="muted">
          default <code>{default_value}</code>
        </span>
      )}
      {generated_from !== null && (
        <span className="muted">
          generated as <code>{generated_from}</code>
        </span>
      )}
      {owner !== null && (
        <span className="muted">
          owned by <bdi>{owner}</bdi>
        </span>
      )}
    </div>
  );
}

function Follow({
  subject,
  column: { column_name, current_name },
  hasValues,
}: {
  /** A struct has no statistics but its fields'. */
  hasValues: boolean;
  subject: Subject;
  column: DescribedColumn;
}): ReactNode {
  const { parameters } = subject;
  return (
    <span className="column-links">
      {hasValues && (
        <Link href={addressWith({ ...NO_COLUMN, column: column_name })} aria-label={`Values of ${column_name}`}>
          Values
        </Link>
      )}
      <Link href={addressOf("graph", { ...parameters, column: column_name })} aria-label={`Lineage of ${column_name}`}>
        Lineage
      </Link>
      {current_name !== null && (
        <Link
          href={addressOf("impact", { ...parameters, version: null, change: "drop-column", column: current_name })}
          aria-label={`Impact of dropping ${column_name}`}
        >
          Impact
        </Link>
      )}
    </span>
  );
}
