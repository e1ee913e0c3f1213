/** Decides which accounts are one table, and what its id is. A table_id says nothing across registries. */
import { getOrAdd, groupBy, unique } from "../../core/collections.js";
import { contentId } from "../../core/content-id.js";
import {
  type Account,
  type Comparison,
  compareAccounts,
  firstSeen,
  inOutput,
  loadAccounts,
  newestOf,
  placesOf,
  shareHolder,
} from "./merge-accounts.js";
import { type Group, Groups, joinMoves, staysIn } from "./merge-groups.js";
import type { Merge } from "./merge-sources.js";
import { eventsOf, isOpen, sightingsOf, type TableEvent } from "./merge-timeline.js";

export interface MergedTable {
  readonly id: number;
  readonly accounts: readonly Account[];
  /** What the output held before. */
  readonly before: Account | undefined;
  readonly events: readonly TableEvent[];
}

/** Also fills _merge.ids, which maps each source's ids to the output's. */
export async function identifyTables(merge: Merge): Promise<MergedTable[]> {
  const accounts = await loadAccounts(merge);
  const comparisons = await compareAccounts(merge, pairsToCompare(accounts));
  const groups = new Groups(accounts, comparisons);
  joinInPlace(groups, comparisons);
  separatePasts(groups.all());
  endReplaced(groups.all());
  await joinMoves(merge, groups, comparisons);
  for (const { a, b, halfCopied } of comparisons) {
    if (halfCopied && groups.of(a) === groups.of(b)) halfCopied.account.unfinished.add(halfCopied.version);
  }

  const tables = withIds(groups.all());
  const ids = tables.flatMap((table) =>
    table.accounts.flatMap(({ id, holders }) =>
      [...holders.keys()].map((source) => ({ source, source_id: id, table_id: table.id })),
    ),
  );
  await merge.database.run("CREATE TABLE _merge.ids (source INTEGER, source_id BIGINT, table_id BIGINT)");
  await merge.database.insert("_merge.main", "ids", ids);
  return tables;
}

/** Accounts that are connected by a location, or by the metaData.id of a table that may have left its own. */
function pairsToCompare(accounts: readonly Account[]): [Account, Account][] {
  const index = (keysOf: (account: Account) => readonly string[]): Map<string, Account[]> => {
    const found = new Map<string, Account[]>();
    for (const account of accounts) for (const key of keysOf(account)) getOrAdd(found, key, () => []).push(account);
    return found;
  };
  const [byPlace, byDeltaId] = [index(placesOf), index((account) => account.deltaIds)];
  const mayHaveLeft = (account: Account): boolean =>
    account.events.length > 1 ||
    placesOf(account).some((place) => byPlace.get(place)?.some((other) => firstSeen(other) > firstSeen(account)));
  const circles = [...byPlace.values(), ...[...byDeltaId.values()].filter((circle) => circle.some(mayHaveLeft))];

  const families = new Map(accounts.map((account) => [account, [account]]));
  for (const circle of circles) {
    const family = unique(circle.map((account) => families.get(account) ?? [])).flat();
    for (const account of family) families.set(account, family);
  }
  return [...groupBy(accounts, (account) => families.get(account)).values()].flatMap((family) =>
    // A registry that holds both has compared them already.
    family.flatMap((a, at) =>
      family.slice(at + 1).flatMap((b): [Account, Account][] => (shareHolder(a, b) ? [] : [[a, b]])),
    ),
  );
}

const eventKey = ({ location, status, seen_at }: TableEvent): string => `${seen_at} ${status} ${location}`;

/** The surest links go first: copies of the very same sighting, and then logs that agree at one location. */
function joinInPlace(groups: Groups, comparisons: readonly Comparison[]): void {
  const saw = (account: Account, event: TableEvent | undefined): boolean =>
    event !== undefined && account.events.some((own) => eventKey(own) === eventKey(event));
  const arrival = (account: Account): TableEvent | undefined => account.events.findLast((e) => e.status === "active");
  const tests: ((comparison: Comparison) => boolean)[] = [
    ({ a, b }) => saw(a, arrival(b)) && saw(b, arrival(a)),
    ({ a, b }) => saw(a, arrival(b)),
    ({ a, b }) => a.events.some((event) => event.status === "active" && saw(b, event)),
    ({ a, b, same }) => same === true && placesOf(a).some((place) => placesOf(b).includes(place)),
    // An account of which nothing could be read is of whichever table was there at the time.
    ({ a, b }) => Math.min(newestOf(a), newestOf(b)) < 0 && overlap(a, b),
  ];
  const links = tests.flatMap((test) => comparisons.filter(test));
  // One link can show that a table has left a place, which allows another.
  for (let joined = true; joined; ) {
    joined = false;
    for (const { a, b } of links) joined = groups.join(groups.of(a), groups.of(b)) || joined;
  }
}

function overlap(a: Account, b: Account): boolean {
  const outlasts = ({ events }: Account, other: Account): boolean =>
    events.at(-1)?.status === "active" || (events.at(-1)?.seen_at ?? 0) > firstSeen(other);
  return a.events.at(-1)?.location === b.events.at(-1)?.location && outlasts(a, b) && outlasts(b, a);
}

/** Two shards can each take a copy of a table for the table itself. Its past stays with the first. */
function separatePasts(groups: readonly Group[]): void {
  const owners = new Map<string, Group>();
  for (const group of groups) {
    for (const event of group.accounts.flatMap(({ events }) => events)) {
      if (event.status === "active") getOrAdd(owners, eventKey(event), () => group);
    }
    const isOwn = (event: TableEvent): boolean => (owners.get(eventKey(event)) ?? group) === group;
    if (group.accounts.every(({ events }) => events.every(isOwn))) continue;
    group.sightings = group.accounts.flatMap((account) => {
      const own = account.events.filter(isOwn);
      const keepsAll = inOutput(account) || !own.some(({ status }) => status === "active");
      return sightingsOf(keepsAll ? account.events : own, account.readAt);
    });
  }
}

/** A location holds one table at a time, even where no registry saw the earlier one go. */
function endReplaced(groups: readonly Group[]): void {
  const stays = groups.flatMap((group) => staysIn(group).map((stay) => ({ group, stay })));
  for (const here of groupBy(stays, ({ stay }) => stay.location).values()) {
    here.sort((a, b) => a.stay.lastSeen - b.stay.lastSeen);
    for (const [at, { group, stay }] of here.entries()) {
      const next = here[at + 1];
      if (!next || next.group === group || stay.ends.at(-1)?.status === "replaced") continue;
      const arrived = next.stay.from > stay.lastSeen ? next.stay.from : next.stay.lastSeen;
      const seen_at = isOpen(stay) ? arrived : Math.max(arrived, stay.ends[0]?.seen_at ?? 0);
      group.sightings.push({ location: stay.location, status: "replaced", seen_at });
    }
  }
}

/** The output's ids never change. Another table keeps its own if that is free, or gets the one that a crawl would give. */
function withIds(groups: readonly Group[]): MergedTable[] {
  const taken = new Set<number>();
  return groups.map((group) => {
    const { accounts } = group;
    const events = eventsOf(staysIn(group));
    let id = accounts[0]?.id ?? 0;
    for (let incarnation = 0; taken.has(id); incarnation++) id = contentId(events[0]?.location, incarnation);
    taken.add(id);
    return { id, accounts, events, before: accounts.find(inOutput) };
  });
}
