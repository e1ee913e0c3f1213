/** Turns the pages of a list, and keeps the place in the address. */
import { useIsFetching } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { type MouseEvent, type ReactNode, useEffect } from "react";
import { offsetWithin, type Place } from "../../core/paging.js";
import { grouped } from "../../core/words.js";
import { addressWith, go, type Parameters, useParameters } from "../address.js";
import { answers } from "../requests.js";

/** The offset of a list, which the address holds as `parameter`. */
export function useOffset(parameter = "offset"): number {
  const offset = Number(useParameters().get(parameter));
  return Number.isSafeInteger(offset) && offset > 0 ? offset : 0;
}

const startOf = (parameter: string): string => (parameter === "offset" ? "start" : `${parameter}_start`);

/** What takes a list back to its first page. */
export function firstPage(parameter = "offset"): Parameters {
  return { [parameter]: null, [startOf(parameter)]: null };
}

/** What to ask for a list whose address names the page's first row. An older link has an offset. */
export function useTurning(limit: number, parameter = "offset"): Parameters {
  return { limit, offset: useOffset(parameter), start: useParameters().get(startOf(parameter)) };
}

interface PagerProps {
  readonly total: number;
  readonly size: number;
  readonly parameter?: string;
  /** The offset, where the server chooses one for an address that has none. */
  readonly shown?: number;
  /** For a list that was asked for with `useTurning`. */
  readonly place?: Place;
}

export function Pager({ total, size, parameter = "offset", shown, place }: PagerProps): ReactNode {
  const asked = useOffset(parameter);
  const offset = place?.offset ?? shown ?? asked;
  const addressAt = (to: number, start?: string | null): string =>
    addressWith(
      place
        ? { ...firstPage(parameter), [startOf(parameter)]: start }
        : { [parameter]: to > 0 ? to : shown === undefined ? null : 0 },
    );
  const within = offsetWithin(total, { limit: size, offset });
  useRedirect(within === offset ? null : addressAt(within));
  if (offset === 0 && total <= size) return null;
  const turn =
    (to: number, start?: string | null) =>
    (event: MouseEvent): void => {
      // A disabled button would drop the keyboard's focus.
      if (event.currentTarget.ariaDisabled === "true") return;
      go(addressAt(to, start));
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
        onClick={turn(Math.min(offset, total) - size, place?.previous)}
      >
        <ChevronLeft aria-hidden /> Previous
      </button>
      <button
        type="button"
        className="button"
        aria-disabled={offset + size >= total}
        onClick={turn(offset + size, place?.next)}
      >
        Next <ChevronRight aria-hidden />
      </button>
    </div>
  );
}

/** It waits until nothing is being asked, since a list may still show the answer to the address before. */
function useRedirect(address: string | null): void {
  const asking = useIsFetching({ queryKey: ["answer"] }) > 0;
  useEffect(() => {
    if (address === null || asking) return undefined;
    const timer = setTimeout(
      () => answers.isFetching({ queryKey: ["answer"] }) === 0 && go(address, { replace: true }),
    );
    return () => clearTimeout(timer);
  }, [address, asking]);
}

/** It stands above a list. */
export function LostPlace({ place }: { place: Place }): ReactNode {
  return (
    place.is_lost && (
      <p className="notice" role="status">
        The row that this address starts at is no longer in the list, so this is the first page.
      </p>
    )
  );
}
