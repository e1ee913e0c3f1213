/** A crawl or a merge completes the requests that it finds carried out, in the same publish, and then sends what waits. */
import type { RegistryPlace } from "../model/access.js";
import type { ChangeSettings } from "../model/changes.js";
import type { Draft } from "../registry/draft.js";
import type { TendedPlace } from "../registry/publish.js";

// It reads no view and loads no code, so a lake with no open request pays next to nothing.
const IS_OPEN = `
  SELECT 1 FROM _decisions.change_events GROUP BY request_id
  HAVING bool_or(event = 'approved') AND NOT bool_or(event IN ('completed', 'rejected')) LIMIT 1`;
const RETRY_MS = 60_000;

/** `work` writes to the place that it is given. If it publishes many times, it calls `published` after each. */
export async function withUpkeep<Result>(
  place: RegistryPlace,
  settings: ChangeSettings,
  { onNotice = place.onNotice, signal }: Pick<RegistryPlace, "onNotice"> & { readonly signal?: AbortSignal },
  work: (place: TendedPlace, published: () => Promise<void>) => Promise<Result>,
): Promise<Result> {
  const completed = new Set<string>();
  let retryAt = 0;
  const tend = async (draft: Draft): Promise<void> => {
    if ((await draft.rows(IS_OPEN)).length === 0) return;
    for (const id of await (await import("../changes/settle.js")).settle(draft, settings)) completed.add(id);
  };
  const published = async (): Promise<void> => {
    const isDue = completed.size > 0 || Date.now() >= retryAt;
    for (const id of completed) onNotice?.(`Change request ${id} is completed: the log shows its change.`);
    completed.clear();
    if (!isDue || !settings.webhooks?.length || signal?.aborted) return;
    await (await import("./change-delivery.js")).deliverQuietly({ ...place, onNotice }, settings);
    retryAt = Date.now() + RETRY_MS;
  };
  const result = await work({ ...place, tend }, published);
  await published();
  return result;
}
