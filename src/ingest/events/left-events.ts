import type { RegistryAddress } from "../../core/access.js";
import { explained, hasCode } from "../../core/errors.js";
import { counted } from "../../core/words.js";
import { Inbox } from "../../registry/inbox.js";
import type { CrawlOptions } from "../crawl/types.js";

/**
 * Returns what a crawl calls to publish the events that a server left waiting. It never fails the crawl, and says
 * a thing once. `wait` is the seconds to wait for a server that is publishing them itself.
 */
export function leftEvents(address: RegistryAddress, options: CrawlOptions, wait: number): () => Promise<void> {
  const { signal, onNotice = address.onNotice } = options;
  const told = new Set<string>();
  const tell = (message: string): void => {
    if (!told.has(message)) onNotice?.(message);
    told.add(message);
  };
  return async () => {
    const inbox = await Inbox.open(address);
    try {
      // Where nobody receives events, a policy need not allow this listing.
      const listing = await inbox.list().catch((error: unknown) => {
        if (!hasCode(error, "access-denied")) throw error;
      });
      if (listing?.setAside) tell(setAsideNotice(listing.setAside, inbox));
      if (!listing?.waiting.length) return;
      const { publishEvents } = await import("./publish-events.js");
      const count = await publishEvents(address, inbox, { wait, signal, onNotice, isolated: true });
      if (count > 0) onNotice?.(`Published ${counted(count, "OpenLineage event")} that a server had accepted.`);
    } catch (error) {
      if (!hasCode(error, "registry-busy")) tell(`Events that a server accepted may still wait. ${explained(error)}`);
    } finally {
      inbox.close();
    }
  };
}

export function setAsideNotice(count: number, inbox: Inbox): string {
  return `${inbox.files.location()} holds ${counted(count, "event")} that could not be published. To try one again, take .set-aside off its name.`;
}
