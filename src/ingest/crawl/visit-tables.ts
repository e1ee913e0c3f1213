import { getOrAdd, groupBy, unique } from "../../core/collections.js";
import { hasScheme } from "../../core/location.js";
import type { Problem } from "../../core/problem.js";
import { describeRanges, rangesOf } from "../../core/ranges.js";
import { isEmptyLog, type LogListing, listLog, newestVersion } from "../../delta/log-listing.js";
import type { Database } from "../../duckdb/database.js";
import { type Check, checkCommits } from "./check-commits.js";
import { type Completion, type Continuity, continues, deltaIdIn, deltaIdsOf, showsAnchor } from "./continuity.js";
import { filledGap, fillStats, lackingStats } from "./fill-stats.js";
import { type KnownTable, type KnownTables, newestKnown } from "./known-tables.js";
import { isReadFailure, problemOf } from "./read-failure.js";
import { hasNothingNew, type LogReader, readLog } from "./read-log.js";

export interface Visit {
  /** The registry as last published. */
  readonly database: Pick<Database, "rows">;
  readonly reader: LogReader;
  readonly known: KnownTables;
  /** List whole logs, not only their ends. */
  readonly full: boolean;
  /** Whether this crawl's credentials and endpoint are the ones for a location outside its roots. */
  canReach(location: string): boolean;
  onProblem(location: string, table: KnownTable | null, problem: Problem): void;
  onCompletion(table: KnownTable, rest: Completion): void;
  onCheck(check: Check): void;
  onNotice(message: string): void;
  onDone(location: string, table: KnownTable | null): void;
}

const TABLES_AT_ONCE = 16;
const REPLACED_COMPARED = 3;
/** A query costs as much as loading the ids of this many tables. */
const TABLES_A_QUERY = 200;
const TABLES_WITH_ID = "SELECT DISTINCT table_id FROM _derived.states WHERE delta_id = $id";

/**
 * Reads the log at each location into the table that it belongs to.
 * Known tables go first, so that those which have left their location are known before new logs are matched to them.
 */
export async function visitTables(visit: Visit, locations: ReadonlySet<string>): Promise<void> {
  const { known } = visit;
  await takeOriginalsBack(visit, locations);
  const unclaimed = new Set(locations);
  const residents = known.all().filter((table) => table.status === "active" && locations.has(table.location));
  const states = await revisitTables(visit, residents);
  const departed = new Set(states.keys());
  for (const table of residents) if (states.get(table) !== "other") unclaimed.delete(table.location);

  const candidates = known
    .all()
    .filter((table) => departed.has(table) || table.status !== "active" || !locations.has(table.location));
  for (const [location, table] of await matchReturns(visit, unclaimed, candidates, departed)) {
    known.record(table, location, "active");
    departed.delete(table);
  }
  const holders = groupBy(candidates, (table) => table.location);
  // In id order, so that each table's rows lie together and a query for one table skips the rest.
  const arrivals = [...unclaimed]
    .map((location) => ({ location, id: known.nextId(location) }))
    .sort((a, b) => a.id - b.id);
  await eachTable(visit, arrivals, TABLES_AT_ONCE, async ({ location }) => {
    const table = await guarded(visit, location, null, async () => {
      const log = await listLog(visit.reader.storage, location);
      if (isEmptyLog(log)) return null;
      const earlier = holders.get(location) ?? [];
      // In one step, so that no publish shows two tables in one place.
      for (const old of earlier)
        if (departed.delete(old) || old.status === "missing") known.record(old, location, "replaced");
      const arrived = earlier.find(({ status }) => status === "active") ?? known.create(location);
      const wasKnown = newestKnown(arrived.cursor) >= 0;
      if (wasKnown) await check(visit, arrived, log);
      await read(visit, arrived, log);
      if (wasKnown && visit.full && visit.reader.columnStats)
        await fillStats(visit.reader, arrived, log, new Set(await lackingStats(visit.database, arrived, log)));
      return arrived;
    });
    visit.onDone(location, table ?? null);
  });
  for (const table of departed) known.record(table, table.location, "missing");
}

/** An original whose disk was only not mounted has been joined with its copy. It is the table again, unless the copy has moved on. */
async function takeOriginalsBack(visit: Visit, locations: ReadonlySet<string>): Promise<void> {
  const { known, reader } = visit;
  const taken = new Set(known.all().flatMap(({ status, location }) => (status === "active" ? location : [])));
  const returned = [...known.originals()].filter(([location]) => locations.has(location) && !taken.has(location));
  await eachTable(visit, returned, TABLES_AT_ONCE, async ([location, table]) => {
    // A failure is met again when the location is read as a new one.
    const log = await listLog(reader.storage, location).catch(() => null);
    if (!table || !log || newestVersion(log) < newestKnown(table.cursor)) return;
    const { same, rest } = await continues(visit.database, table, log, reader).catch(
      (): Continuity => ({ same: false }),
    );
    if (same && !rest) known.split(table, location);
  });
}

/** Reads what is new in tables that are still where they were, and tells which are not. */
export async function revisitTables(
  visit: Visit,
  tables: readonly KnownTable[],
): Promise<Map<KnownTable, "empty" | "other">> {
  const departed = new Map<KnownTable, "empty" | "other">();
  // Most take one listing and nothing else, so many can wait at once.
  await eachTable(visit, tables, Math.max(TABLES_AT_ONCE, visit.reader.limit.concurrency), async (table) => {
    const state = await guarded(visit, table.location, table, () => revisit(visit, table));
    if (state === "empty" || state === "other") departed.set(table, state);
    if (state !== "other") visit.onDone(table.location, state === "empty" ? null : table);
  });
  return departed;
}

/** Lets every lane end before it fails, so that nothing is still being read afterwards. */
async function eachTable<Item>(
  visit: Visit,
  items: readonly Item[],
  lanes: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  let next = 0;
  const failures: unknown[] = [];
  const lane = async (): Promise<void> => {
    for (let item = items[next++]; item !== undefined && failures.length === 0; item = items[next++]) {
      visit.reader.signal.throwIfAborted();
      await work(item);
    }
  };
  await Promise.all(
    Array.from({ length: Math.min(lanes, items.length) }, () => lane().catch((error: unknown) => failures.push(error))),
  );
  if (failures.length > 0) throw failures[0];
}

async function revisit(visit: Visit, table: KnownTable): Promise<"same" | "empty" | "other"> {
  const { storage } = visit.reader;
  const from = visit.full ? 0 : table.cursor.listFrom;
  const before = table.cursor;
  const completed: number[] = [];
  let log = await listLog(storage, table.location, from, before.folderTag);
  const isUntouched = showsAnchor(log, table.cursor);
  if (isUntouched && !visit.full && !table.unsearched && hasNothingNew(log, before)) return "same";
  // By its tag alone, a listing lacks the checkpoints.
  if (isUntouched && from > 0 && log.tag === before.folderTag) log = await listLog(storage, table.location, from);
  if (!isUntouched) {
    if (from > 0) log = await listLog(storage, table.location);
    if (isEmptyLog(log)) return "empty";
    const { same, rest }: Continuity =
      newestKnown(table.cursor) < 0 ? { same: true } : await continues(visit.database, table, log, visit.reader);
    if (same === false) return "other";
    if (rest) {
      visit.onCompletion(table, rest);
      completed.push(rest.version);
    }
  }
  // Before the read, which takes a touched file for the new anchor.
  if (visit.full || !isUntouched) await check(visit, table, log, completed[0]);
  await read(visit, table, log);
  if (visit.reader.columnStats) {
    // Statistics wait for a schema, which a gap hides. And a crawl that was cut short may have published commits without them.
    const lacking =
      visit.full || table.unsearched || filledGap(before, table.cursor)
        ? await lackingStats(visit.database, table, log)
        : [];
    await fillStats(visit.reader, table, log, new Set([...lacking, ...completed]));
  }
  return "same";
}

async function check(visit: Visit, table: KnownTable, log: LogListing, except?: number): Promise<void> {
  const resaved: number[] = [];
  for await (const batch of checkCommits(visit.database, visit.reader, table, log, except)) {
    visit.onCheck(batch);
    resaved.push(...batch.resaved);
    for (const problem of batch.problems) visit.onProblem(table.location, table, problem);
  }
  if (resaved.length === 0) return;
  const versions = describeRanges(rangesOf(resaved.sort((a, b) => a - b)));
  visit.onNotice(
    `In ${table.location}, ${versions} was only saved another way: the bytes differ, and the actions are the same.`,
  );
}

async function read(visit: Visit, table: KnownTable, log: LogListing): Promise<void> {
  for (const problem of await readLog(visit.reader, table, log)) visit.onProblem(table.location, table, problem);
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
  if (candidates.length === 0 || unclaimed.size === 0) return new Map();
  const withId = await finderById(visit, candidates, unclaimed.size);
  const gone = new Map<KnownTable, Promise<boolean>>();
  const byLocation = groupBy(candidates, (table) => table.location);
  const matches: { location: string; table: KnownTable }[] = [];
  await eachTable(visit, [...unclaimed], TABLES_AT_ONCE, async (location) => {
    const checked = await guarded(visit, location, null, async () => {
      const log = await listLog(visit.reader.storage, location);
      const sameId = await withId(await deltaIdIn(log));
      for (const table of isEmptyLog(log) ? [] : worthComparing(byLocation.get(location) ?? [], sameId)) {
        const hasLeft =
          table.status !== "active" || departed.has(table) || (await getOrAdd(gone, table, () => isGone(visit, table)));
        const { same, rest }: Continuity = hasLeft
          ? await continues(visit.database, table, log, visit.reader)
          : { same: false };
        if (same && !rest) matches.push({ location, table });
      }
      return true;
    });
    if (checked) return;
    unclaimed.delete(location);
    visit.onDone(location, null);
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

/** Which of the candidates have had a metaData.id. For a few new logs, asking for each costs less than loading all. */
async function finderById(
  { database }: Visit,
  candidates: readonly KnownTable[],
  questions: number,
): Promise<(id: string | null) => Promise<KnownTable[]>> {
  const tables = new Map(candidates.map((table) => [table.id, table]));
  const all =
    questions * TABLES_A_QUERY > candidates.length
      ? groupBy(await deltaIdsOf(database, candidates), ({ delta_id }) => delta_id)
      : null;
  return async (id) => {
    if (id === null) return [];
    const rows = all ? (all.get(id) ?? []) : await database.rows<{ table_id: number }>(TABLES_WITH_ID, { id });
    return rows.flatMap(({ table_id }) => tables.get(table_id) ?? []);
  };
}

/** A location that is dropped and written anew every day has had thousands of tables, and each comparison is a read. */
function worthComparing(here: readonly KnownTable[], sameId: readonly KnownTable[]): KnownTable[] {
  const newestOf = (tables: readonly KnownTable[]): KnownTable[] =>
    tables
      .filter(({ status }) => status === "replaced")
      .sort((a, b) => b.writtenAt - a.writtenAt)
      .slice(0, REPLACED_COMPARED);
  const others = [...here, ...sameId].filter(({ status }) => status !== "replaced");
  return unique([...others, ...newestOf(here), ...newestOf(sameId)]);
}

/** Looks at tables that lie outside the roots, and records those whose log is gone. */
export async function checkOutsiders(visit: Visit, tables: readonly KnownTable[]): Promise<void> {
  const reachable = tables.filter(({ location }) => !hasScheme(location) || visit.canReach(location));
  await eachTable(visit, reachable, TABLES_AT_ONCE, async (table) => {
    const isEmpty = (from: number): Promise<boolean> =>
      listLog(visit.reader.storage, table.location, from).then(isEmptyLog, () => false);
    if ((await isEmpty(table.cursor.listFrom)) && (await isEmpty(0)))
      visit.known.record(table, table.location, "missing");
  });
}

/** Only a listing that works counts: one that is empty, or shows another table. */
async function isGone(visit: Visit, table: KnownTable): Promise<boolean> {
  const { location } = table;
  if (hasScheme(location) && !visit.canReach(location)) return false;
  return listLog(visit.reader.storage, location)
    .then(async (log) => isEmptyLog(log) || (await continues(visit.database, table, log, visit.reader)).same === false)
    .catch(() => false);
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
    visit.reader.signal.throwIfAborted();
    if (!isReadFailure(error)) throw error;
    visit.onProblem(location, table, problemOf(error, null, null));
    return undefined;
  }
}
