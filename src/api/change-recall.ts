/** Lets a server call a step back until the moment of its publish. It is no part of the library. */
import type { RegistryAddress } from "../core/access.js";
import type { AddressWithHooks } from "../registry/publish/publish.js";

/** A write to `address` is dropped if `signal` has ended by then. Once one is kept, so are those that follow from it. */
export function recallable(
  address: RegistryAddress,
  signal: AbortSignal,
): { address: AddressWithHooks; isKept(): boolean } {
  let isKept = false;
  const beforePublish = async (): Promise<void> => {
    if (!isKept) signal.throwIfAborted();
    isKept = true;
  };
  const waiting = new AbortController();
  signal.addEventListener("abort", () => isKept || waiting.abort());
  return { address: { ...address, beforePublish, givesUp: waiting.signal }, isKept: () => isKept };
}
