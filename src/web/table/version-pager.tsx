import { ChevronLeft, ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { grouped } from "../../core/words.js";
import type { VersionTimeline } from "../../questions/overview/types.js";
import { addressWith, go, useParameters, versionNumber } from "../address.js";

/** The version that a page of versions begins at. */
export function useTop(): number | null {
  const top = versionNumber(useParameters().get("top"));
  return Number.isSafeInteger(top) ? top : null;
}

/** The address holds a page by its first version, because every new commit would shift an offset. */
export function VersionPager({ timeline }: { timeline: VersionTimeline }): ReactNode {
  const { rows, total, offset, newer, older } = timeline;
  if (newer === null && older === null) return null;
  const turn = (top: number | null, label: ReactNode): ReactNode => (
    <button
      type="button"
      className="button"
      aria-disabled={top === null}
      onClick={() => top !== null && go(addressWith({ top, offset: null }))}
    >
      {label}
    </button>
  );
  return (
    <div className="pager">
      <span className="muted" aria-live="polite">
        {rows.length > 0 ? `${grouped(offset + 1)} to ${grouped(offset + rows.length)}` : "Past the last"} of{" "}
        {grouped(total)}
      </span>
      {turn(
        newer,
        <>
          <ChevronLeft aria-hidden /> Previous
        </>,
      )}
      {turn(
        older,
        <>
          Next <ChevronRight aria-hidden />
        </>,
      )}
    </div>
  );
}
