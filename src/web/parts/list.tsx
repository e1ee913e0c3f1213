import { ChevronLeft, ChevronRight } from "lucide-react";
import { type MouseEvent, type ReactNode, useSyncExternalStore } from "react";
import { grouped } from "../../core/words.js";
import { addressWith, go, useParameters } from "../address.js";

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

/** The offset of a list, which the address holds as `parameter`. */
export function useOffset(parameter = "offset"): number {
  const offset = Number(useParameters().get(parameter));
  return Number.isSafeInteger(offset) && offset > 0 ? offset : 0;
}

export function Pager({
  total,
  size,
  parameter = "offset",
  shown,
}: {
  total: number;
  size: number;
  parameter?: string;
  /** The offset, where the server chooses one for an address that has none. */
  shown?: number;
}): ReactNode {
  const asked = useOffset(parameter);
  const offset = shown ?? asked;
  if (offset === 0 && total <= size) return null;
  const turn =
    (to: number) =>
    (event: MouseEvent): void => {
      // A disabled button would drop the keyboard's focus.
      if (event.currentTarget.ariaDisabled === "true") return;
      go(addressWith({ [parameter]: to > 0 ? to : shown === undefined ? null : 0 }));
      const card = event.currentTarget.closest(".card");
      if (card && card.getBoundingClientRect().top < 0) card.scrollIntoView();
    };
  return (
    <div className="pager">
      <span className="muted" aria-live="polite">
        {offset < total ? `${grouped(offset + 1)} to ${grouped(Math.min(total, offset + size))}` : "Past the last"} of{" "}
        {grouped(total)}
      </span>
      <button
        type="button"
        className="button"
        aria-disabled={offset === 0}
        onClick={turn(Math.min(offset, total) - size)}
      >
        <ChevronLeft aria-hidden /> Previous
      </button>
      <button type="button" className="button" aria-disabled={offset + size >= total} onClick={turn(offset + size)}>
        Next <ChevronRight aria-hidden />
      </button>
    </div>
  );
}
