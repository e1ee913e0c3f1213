import { type ReactNode, useSyncExternalStore } from "react";

export interface ListColumn<Row> {
  readonly title: string;
  readonly cell: (row: Row) => ReactNode;
  readonly isNumber?: boolean;
}

interface ListProps<Row> {
  readonly label: string;
  readonly rows: readonly Row[];
  readonly columns: readonly ListColumn<Row>[];
  readonly isCurrent?: (row: Row) => boolean;
}

const COLUMN_PX = 180;
const WIDEST_STACKED_PX = 1000;

function onResize(notify: () => void): () => void {
  addEventListener("resize", notify);
  return () => removeEventListener("resize", notify);
}

/** In a window too narrow for its columns, each row becomes a block of labelled values. */
export function List<Row>({ label, rows, columns, isCurrent }: ListProps<Row>): ReactNode {
  const needed = Math.min(columns.length * COLUMN_PX, WIDEST_STACKED_PX);
  const isStacked = useSyncExternalStore(onResize, () => document.documentElement.clientWidth < needed);
  return (
    <div className={isStacked ? "list stacked" : "list"} role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map(({ title, isNumber }) => (
              <th key={title} scope="col" className={isNumber ? "number" : undefined}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, at) => (
            <tr key={at} aria-current={isCurrent?.(row) || undefined}>
              {columns.map(({ title, cell, isNumber }) => (
                <td key={title} data-label={title} className={isNumber ? "number" : undefined}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
