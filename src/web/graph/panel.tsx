import { ChevronLeft, ChevronRight, X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { grouped } from "../../core/words.js";
import { change, NO_PANEL } from "./view.js";

/** Takes the focus when it opens, and gives it back when it closes. */
export function Panel({ label, title, children }: { label: string; title: ReactNode; children: ReactNode }): ReactNode {
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    panel.current?.focus({ preventScroll: true });
    return () => {
      if (opener instanceof HTMLElement && document.activeElement === document.body)
        opener.focus({ preventScroll: true });
    };
  }, []);
  return (
    <aside
      className="graph-panel"
      aria-label={label}
      ref={panel}
      tabIndex={-1}
      onKeyDown={(event) => event.key === "Escape" && change(NO_PANEL)}
    >
      <header>
        <h2>{title}</h2>
        <button type="button" className="button quiet" aria-label="Close the panel" onClick={() => change(NO_PANEL)}>
          <X aria-hidden />
        </button>
      </header>
      {children}
    </aside>
  );
}

interface PanelPagerProps {
  readonly offset: number;
  readonly total: number;
  readonly size: number;
  readonly onTurn: (offset: number) => void;
}

/** Unlike a page's own pager it keeps out of the address, since these lists grow and an offset would come to mean other rows. */
export function PanelPager({ offset, total, size, onTurn }: PanelPagerProps): ReactNode {
  if (offset === 0 && total <= size) return null;
  const [isFirst, isLast] = [offset === 0, offset + size >= total];
  return (
    <div className="pager">
      <span className="muted" aria-live="polite">
        {grouped(Math.min(total, offset + 1))} to {grouped(Math.min(total, offset + size))} of {grouped(total)}
      </span>
      <button type="button" className="button" aria-disabled={isFirst} onClick={() => isFirst || onTurn(offset - size)}>
        <ChevronLeft aria-hidden /> Previous
      </button>
      <button type="button" className="button" aria-disabled={isLast} onClick={() => isLast || onTurn(offset + size)}>
        Next <ChevronRight aria-hidden />
      </button>
    </div>
  );
}
