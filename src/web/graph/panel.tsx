import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { change, NO_PANEL } from "./view.js";

/** Takes the focus when it opens, and gives it back when it closes. */
export function Panel({ label, title, children }: { label: string; title: ReactNode; children: ReactNode }): ReactNode {
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    panel.current?.focus();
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
