/** What follows each publish of a crawl or a merge: requests are matched with the log, and their messages sent. */
import { readForCrawl } from "../ingest/crawl/crawl-state.js";
import type { RegistryPlace } from "../model/access.js";
import type { ChangeSettings } from "../model/changes.js";
import { messageOf } from "../model/errors.js";

// It reads no view, so a lake with no open request pays next to nothing.
const IS_OPEN = `
  SELECT 1 FROM _decisions.change_events GROUP BY request_id
  HAVING bool_or(event = 'approved') AND NOT bool_or(event IN ('completed', 'rejected')) LIMIT 1`;
const RETRY_MS = 60_000;

/** The crawl has published by then and the next one does the same, so a failure here is only a warning. */
export function changeUpkeep(
  place: RegistryPlace,
  settings: ChangeSettings,
  onNotice = place.onNotice,
): () => Promise<void> {
  let retryAt = 0;
  const settleAll = async (): Promise<string[]> => {
    const isDue = await readForCrawl(
      place,
      async (reader) =>
        (await reader.rows(IS_OPEN)).length > 0 &&
        (await (await import("../changes/settle.js")).unsettledMatches(reader)).length > 0,
    );
    if (!isDue) return [];
    const [{ decide }, { settle }] = await Promise.all([import("./decisions.js"), import("../changes/settle.js")]);
    return decide(place, (draft) => settle(draft, settings));
  };
  return async () => {
    try {
      const completed = await settleAll();
      for (const id of completed) onNotice?.(`Change request ${id} is completed: the log shows its change.`);
      if (!settings.webhooks?.length || (completed.length === 0 && Date.now() < retryAt)) return;
      await (await import("./change-delivery.js")).deliverQuietly({ ...place, onNotice }, settings);
      retryAt = Date.now() + RETRY_MS;
    } catch (error) {
      onNotice?.(`warning: Change requests were not matched with the log. ${messageOf(error)}`);
    }
  };
}
