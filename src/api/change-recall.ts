/** Lets a server call a step back until the moment of its publish. It is no part of the library. */
import type { RegistryPlace } from "../core/access.js";
import type { TendedPlace } from "../registry/publish/publish.js";

/** A write to `place` is dropped if `signal` has ended by then. Once one is kept, so are those that follow from it. */
export function recallable(place: RegistryPlace, signal: AbortSignal): { place: TendedPlace; isKept(): boolean } {
  let isKept = false;
  const tend = async (): Promise<void> => {
    if (!isKept) signal.throwIfAborted();
    isKept = true;
  };
  const waiting = new AbortController();
  signal.addEventListener("abort", () => isKept || waiting.abort());
  return { place: { ...place, tend, givesUp: waiting.signal }, isKept: () => isKept };
}
