/** Completes the requests whose change the log shows. */
import type { ChangeSettings } from "../model/changes.js";
import { groupBy, unique } from "../model/collections.js";
import type { Draft } from "../registry/draft.js";
import type { Reader } from "../registry/read.js";
import { type LoggedChange, loggedChanges } from "./logged.js";
import { APPROVED, matchOf } from "./matching.js";
import { queueMessages } from "./outbox.js";
import { remainingReaders } from "./remaining-readers.js";
import { loadRequests, reportOf, type StoredRequest } from "./requests.js";
import { type Actor, CRAWL, recordStep } from "./steps.js";

export interface Match {
  readonly request: StoredRequest;
  readonly change: LoggedChange;
  /** What else that version did to the table. */
  readonly others: readonly LoggedChange[];
}

export async function unsettledMatches(reader: Reader): Promise<Match[]> {
  const requests = await loadRequests(reader, APPROVED);
  const waiting = new Set(requests.flatMap(({ state, table_id }) => (state === "completed" ? [] : table_id)));
  if (waiting.size === 0) return [];
  const logged = groupBy(await loggedChanges(reader, [...waiting]), (change) => change.table_id);
  const matches = requests.flatMap((request) => {
    const own = logged.get(request.table_id) ?? [];
    const change = matchOf(request, own);
    return change
      ? [{ request, change, others: own.filter((other) => other !== change && other.version === change.version) }]
      : [];
  });
  // A request that failed takes no credit for what its successor did.
  const claimed = new Set(matches.flatMap(({ request, change }) => (request.state === "failed" ? [] : change)));
  return matches.filter(
    ({ request: { state }, change }) => state !== "completed" && !(state === "failed" && claimed.has(change)),
  );
}

/** Returns the ids of those that it completed. `executing` names the request that someone is executing, and who. */
export async function settle(
  draft: Draft,
  settings: ChangeSettings,
  executing?: { id: string; by: Actor },
): Promise<string[]> {
  const matches = await unsettledMatches(draft);
  for (const match of matches) {
    const { request, change } = match;
    const readers = await remainingReaders(draft, request, change.version);
    const by = executing?.id === request.id ? executing.by : CRAWL;
    const event = await recordStep(draft, request, by, {
      event: "completed",
      state: "completed",
      version: change.version,
      reason: reasonOf(match),
      readers,
    });
    await queueMessages(draft, request, event, await reportOf(draft, request), settings);
  }
  return matches.map(({ request }) => request.id);
}

function reasonOf({ change, others }: Match): string {
  const { table_name, version, earliest, user_name, detail } = change;
  if (version === null) return `${table_name} is gone: ${detail}.`;
  const where =
    earliest === version
      ? `v${version}, by ${user_name ?? "an unknown user"},`
      : `between v${earliest} and v${version}`;
  const more =
    others.length > 0
      ? ` That version also did this: ${unique(others.map((other) => other.detail))
          .slice(0, 10)
          .join("; ")}.`
      : "";
  return `The log shows it: ${table_name} ${where} ${detail}.${more}`;
}
