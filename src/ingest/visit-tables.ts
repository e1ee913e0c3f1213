import pLimit from "p-limit";
import { isEmptyLog, type LogListing, listLog } from "../delta/log-listing.js";
import type { Database } from "../duckdb/database.js";
import { getOrAdd, groupBy, unique } from "../model/collections.js";
import { isS3 } from "../model/location.js";
import type { Problem } from "../model/problem.js";
import { type Continuity, continues, deltaIdIn, showsAnchor } from "./continuity.js";
import type { Change } from "./derive.js";
import { type KnownTable, type KnownTables, newestKnown } from "./known-tables.js";
import { isReadFailure, type LogReader, problemOf, readLog } from "./read-log.js";

export interface Visit {
  readonly database: Database;
  readonly reader: LogReader;
  readonly known: KnownTables;
  /** List whole logs, not only their ends. */
  readonly full: boolean;
  /** Whether this crawl's credentials and endpoint are the ones for a location outside its roots. */
  canReach(location: string): boolean;
  onProblem(location: string, table: KnownTable | null, problem: Problem): void;
  onChange(change: Change): void;
  onDone(table: KnownTable | null): void;
}

const TABLES_AT_ONCE = 16;

/**
 * Reads the log at each location into the table that it belongs to.
 * Known tables go first, so that those which have left their location are known before new logs are matched to them.
 */
export async function visitTables(visit: Visit, locations: ReadonlySet<string>): Promise<void> {
  const { known } = visit;
  const limit = pLimit(TABLES_AT_ONCE);
  const residents = known.all().filter((table) => table.status === "active" && locations.has(table.location));
  const unclaimed = new Set(locations);
  const departed = new Set<KnownTable>();

  await limit.map(residents, async (table) => {
    const state = await guarded(visit, table.location, table, () => revisit(visit, table));
    if (state === "empty" || state === "other") departed.add(table);
    if (state === "other") return;
    unclaimed.delete(table.location);
    visit.onDone(state === "empty" ? null : table);
  });

  const candidates = known
    .all()
    .filter((table) => departed.has(table) || table.status !== "active" || !locations.has(table.location));
  const claimants = await matchReturns(visit, unclaimed, candidates, departed);
  const occupied = new Set<string>();
  // In id order, so that each table's rows lie together and a query for one table skips the rest.
  const arrivals = [...unclaimed]
    .map((location) => ({ location, id: known.nextId(location) }))
    .sort((a, b) => a.id - b.id);
  await limit.map(arrivals, async ({ location }) => {
    const table = await guarded(visit, location, null, async () => {
      const log = await listLog(visit.reader.storage, location);
      if (isEmptyLog(log)) return null;
      const returning = claimants.get(location);
      if (returning) known.record(returning, location, "active");
      const arrived = returning ?? known.create(location);
      departed.delete(arrived);
      occupied.add(location);
      await read(visit, arrived, log);
      return arrived;
    });
    visit.onDone(table ?? null);
  });

  for (const table of candidates) {
    const replaced = occupied.has(table.location);
    if (departed.has(table) || (table.status === "missing" && replaced)) {
      known.record(table, table.location, replaced ? "replaced" : "missing");
    }
  }
}

async function revisit(visit: Visit, table: KnownTable): Promise<"same" | "empty" | "other"> {
  const { storage } = visit.reader;
  const from = visit.full ? 0 : table.cursor.listFrom;
  let log = await listLog(storage, table.location, from);
  let completed: number | null = null;
  if (!showsAnchor(log, table.cursor)) {
    if (from > 0) log = await listLog(storage, table.location);
    if (isEmptyLog(log)) return "empty";
    const { same, rest }: Continuity =
      newestKnown(table.cursor) < 0 ? { same: true } : await continues(visit.database, table, log);
    if (same === false) return "other";
    if (rest) await visit.reader.raw.complete(table.id, rest.version, rest);
    completed = rest?.version ?? null;
  }
  await read(visit, table, log, completed);
  return "same";
}

async function read(visit: Visit, table: KnownTable, log: LogListing, completed: number | null = null): Promise<void> {
  const previousNewest = newestKnown(table.cursor);
  const { cursor, changedFrom, problems } = await readLog(visit.reader, table, log);
  visit.known.advance(table, cursor);
  const from_version = Math.min(changedFrom ?? Number.POSITIVE_INFINITY, completed ?? Number.POSITIVE_INFINITY);
  if (Number.isFinite(from_version))
    visit.onChange({ table_id: table.id, from_version, previous_newest: previousNewest });
  for (const problem of problems) visit.onProblem(table.location, table, problem);
}

/**
 * Finds the known tables that have moved to, or come back at, unclaimed locations: same id, same commits, and gone from
 * where they were. A location that cannot be checked is taken out of `unclaimed`, to be tried by the next crawl.
 */
async function matchReturns(
  visit: Visit,
  unclaimed: Set<string>,
  candidates: readonly KnownTable[],
  departed: ReadonlySet<KnownTable>,
): Promise<Map<string, KnownTable>> {
  const byDeltaId = groupBy(
    candidates.flatMap((table) => table.deltaIds.map((id) => ({ id, table }))),
    ({ id }) => id,
  );
  const gone = new Map<KnownTable, Promise<boolean>>();
  const byLocation = groupBy(candidates, (table) => table.location);
  const matches: { location: string; table: KnownTable }[] = [];
  await pLimit(TABLES_AT_ONCE).map(candidates.length > 0 ? [...unclaimed] : [], async (location) => {
    const checked = await guarded(visit, location, null, async () => {
      const log = await listLog(visit.reader.storage, location);
      const sameId = byDeltaId.get((await deltaIdIn(log)) ?? "")?.map(({ table }) => table) ?? [];
      for (const table of isEmptyLog(log) ? [] : unique([...(byLocation.get(location) ?? []), ...sameId])) {
        const hasLeft =
          table.status !== "active" || departed.has(table) || (await getOrAdd(gone, table, () => isGone(visit, table)));
        const { same, rest }: Continuity = hasLeft ? await continues(visit.database, table, log) : { same: false };
        if (same && !rest) matches.push({ location, table });
      }
      return true;
    });
    if (checked) return;
    unclaimed.delete(location);
    visit.onDone(null);
  });

  // A table that is back where it was needs no further proof. Of two copies, neither is more the table than the other.
  const atHome = matches.filter(({ location, table }) => location === table.location);
  const homes = new Set<unknown>(atHome.flatMap(({ location, table }) => [location, table]));
  const moves = matches.filter(({ location, table }) => !homes.has(location) && !homes.has(table));
  const [perTable, perLocation] = [groupBy(moves, (m) => m.table), groupBy(moves, (m) => m.location)];
  const certain = moves.filter((m) => perTable.get(m.table)?.length === 1 && perLocation.get(m.location)?.length === 1);
  atHome.sort((a, b) => newestKnown(a.table.cursor) - newestKnown(b.table.cursor));
  return new Map([...certain, ...atHome].filter((m) => unclaimed.has(m.location)).map((m) => [m.location, m.table]));
}

/** Only a listing that works and is empty counts. */
async function isGone(visit: Visit, { location }: KnownTable): Promise<boolean> {
  if (isS3(location) && !visit.canReach(location)) return false;
  return listLog(visit.reader.storage, location).then(isEmptyLog, () => false);
}

/** One table's failure becomes its problem, and stops no other. */
async function guarded<Result>(
  visit: Visit,
  location: string,
  table: KnownTable | null,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!isReadFailure(error)) throw error;
    visit.onProblem(location, table, problemOf(error, null, null));
    return undefined;
  }
}
