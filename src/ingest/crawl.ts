import pLimit from "p-limit";
import type { Database } from "../duckdb/database.js";
import type { RegistryPlace } from "../model/access.js";
import type { CrawlOptions, CrawlProgress, CrawlSummary } from "../model/crawl.js";
import { DeltaLineageError } from "../model/errors.js";
import { writeRegistry } from "../registry/publish.js";
import { RawWriter } from "../registry/raw-writer.js";
import { takeLease } from "../registry/lease.js";
import { publishedFile } from "../registry/published-file.js";
import { loadRedaction, type Redactor, redactorOf, saveRedaction } from "./redaction.js";
import { saveConfigured } from "../registry/settings.js";
import { openLakeStorage } from "../storage/lake-storage.js";
import type { Storage } from "../storage/storage.js";
import { checkedSettings } from "./aliases.js";
import { type ReadProblem, recordRun, replaceProblems } from "./crawl-record.js";
import { resolveScope, type Scope, sharesBucket } from "./crawl-scope.js";
import { type Change, countEdges, derive, rebuild, refresh } from "./derive.js";
import { findLocations, findStreamsInside, type Locations, type Search } from "./find-locations.js";
import { KnownTables } from "./known-tables.js";
import { problemOf } from "./read-log.js";
import { StreamArchive } from "./read-streams.js";
import { visitTables } from "./visit-tables.js";

interface Crawl {
  readonly database: Database;
  readonly storage: Storage;
  readonly scope: Scope;
  readonly options: CrawlOptions;
  readonly startedAt: number;
  readonly redactor: Redactor;
  readonly problems: ReadProblem[];
  readonly progress: CrawlProgress;
  report(change: Partial<CrawlProgress>): void;
}

const DEFAULT_CONCURRENCY = 64;

export async function crawl(
  place: RegistryPlace,
  roots: readonly string[],
  options: CrawlOptions,
): Promise<CrawlSummary> {
  const startedAt = Date.now();
  const { concurrency = DEFAULT_CONCURRENCY } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > 1024) {
    throw new DeltaLineageError(
      "usage",
      `A concurrency of ${concurrency} is not possible.`,
      "Give a whole number from 1 to 1024.",
    );
  }
  const settings = options.lineage && checkedSettings(options.lineage);
  const { exists } = await publishedFile(place);
  const storage = openLakeStorage({ concurrency, access: options.access, signal: options.signal });
  const progress: CrawlProgress = { phase: "finding", tablesFound: 0, tablesDone: 0, newCommits: 0 };
  const report = (change: Partial<CrawlProgress>): void => {
    Object.assign(progress, change);
    options.onProgress?.({ ...progress });
  };
  try {
    const scope = await resolveScope(storage, roots, options);
    const lease = await takeLease(place, options);
    const summary = await writeRegistry(
      place,
      { create: !options.requireExisting, onNotice: options.onNotice },
      async (database) => {
        const redaction = await loadRedaction(exists ? database : null, options.redact);
        await saveRedaction(database, redaction);
        if (settings && (await saveConfigured(database, settings))) await rebuild(database);
        else await refresh(database);
        return run({
          database,
          storage,
          scope,
          options,
          startedAt,
          problems: [],
          progress,
          report,
          redactor: redactorOf(redaction),
        });
      },
    ).finally(() => lease.release());
    return { ...summary, seconds: (Date.now() - startedAt) / 1000 };
  } finally {
    storage.close();
  }
}

async function run(crawl: Crawl): Promise<Omit<CrawlSummary, "seconds">> {
  const { database, storage, scope, problems } = crawl;
  const limit = pLimit(crawl.options.concurrency ?? DEFAULT_CONCURRENCY);
  const known = await KnownTables.load(database, crawl.startedAt);
  const streams = await StreamArchive.load(database, storage, limit, crawl.redactor);
  const [tablesBefore, edgesBefore] = [known.all().length, await countEdges(database)];
  const search: Search = {
    storage,
    limit,
    scope,
    full: crawl.options.full ?? false,
    knownTables: new Set(known.all().flatMap((table) => (table.status === "active" ? [table.location] : []))),
    knownStreams: new Set(streams.locations()),
    onProgress: (tablesFound) => crawl.report({ tablesFound }),
  };
  const found = await findLocations(search);

  crawl.report({ phase: "reading", tablesFound: found.tables.size });
  const { changes, tableIds, producers } = await readTables(crawl, search, known, found);
  // After the tables, since a batch's offsets are written before its commit.
  const readStreams = (locations: Iterable<string>): Promise<unknown> =>
    pLimit(16).map(locations, async (location) => {
      for (const problem of await streams.read(location)) problems.push({ ...problem, location, table_id: null });
    });
  await readStreams(found.streams);
  const queryIds = new Set(streams.queryIds());
  const orphaned = known.all().filter((table) => [...(producers.get(table.id) ?? [])].some((id) => !queryIds.has(id)));
  const unlisted = orphaned.map((table) => table.location).filter((location) => search.knownTables.has(location));
  await readStreams(await findStreamsInside(search, found, unlisted));
  await streams.save(database);

  for (const [location, error] of found.failures) {
    if (!found.tables.has(location)) problems.push({ ...problemOf(error, null, null), location, table_id: null });
  }
  const visited = {
    scope,
    tableIds,
    locations: new Set([...found.tables, ...found.streams, ...found.failures.keys()]),
  };
  await replaceProblems(database, visited, problems);

  crawl.report({ phase: "deriving" });
  await derive(database, changes, streams.changes);
  crawl.report({ phase: "publishing" });
  return recordRun(database, visited, crawl.startedAt, {
    tables: tableIds.size,
    new_tables: known.all().length - tablesBefore,
    moved_tables: known.moved,
    gone_tables: known.gone,
    new_commits: crawl.progress.newCommits,
    new_edges: Math.max(0, (await countEdges(database)) - edgesBefore),
  });
}

interface TablesRead {
  readonly changes: Change[];
  readonly tableIds: Set<number>;
  /** The txn app ids in each table's new commits. */
  readonly producers: ReadonlyMap<number, ReadonlySet<string>>;
}

async function readTables(crawl: Crawl, search: Search, known: KnownTables, found: Locations): Promise<TablesRead> {
  const { database, progress } = crawl;
  const raw = await RawWriter.open(database, crawl.startedAt);
  const read: TablesRead = { changes: [], tableIds: new Set(), producers: raw.producers };
  const onCommit = (): void => crawl.report({ newCommits: progress.newCommits + 1 });
  await visitTables(
    {
      database,
      known,
      full: search.full,
      reader: { storage: crawl.storage, raw, redactor: crawl.redactor, limit: search.limit, onCommit },
      canReach: (location) => sharesBucket(crawl.scope.roots, location),
      onProblem: (location, table, problem) =>
        crawl.problems.push({ ...problem, location, table_id: table?.id ?? null }),
      onChange: (change) => read.changes.push(change),
      onDone: (table) => {
        if (table) read.tableIds.add(table.id);
        crawl.report({ tablesDone: progress.tablesDone + 1 });
      },
    },
    found.tables,
  );
  raw.close();
  await known.save(database);
  return read;
}
