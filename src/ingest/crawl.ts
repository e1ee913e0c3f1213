import pLimit from "p-limit";
import { discoverTables } from "../delta/discovery.js";
import type { Database } from "../duckdb/database.js";
import type { ProblemRow } from "../model/answers.js";
import type { CrawlOptions, CrawlProgress, CrawlSummary } from "../model/crawl.js";
import { DeltaLineageError } from "../model/errors.js";
import type { Problem } from "../model/problem.js";
import { writeRegistry } from "../registry/publish.js";
import { RawWriter } from "../registry/raw-writer.js";
import { inspectFile } from "../registry/registry-file.js";
import { openLakeStorage } from "../storage/lake-storage.js";
import type { Storage } from "../storage/storage.js";
import { inScope, type Root, resolveRoots, sharesBucket } from "./crawl-scope.js";
import { type Change, countEdges, derive, refresh } from "./derive.js";
import { KnownTables } from "./known-tables.js";
import { problemOf } from "./read-log.js";
import { visitTables } from "./visit-tables.js";

type ReadProblem = Problem & { readonly location: string; readonly table_id: number | null };

interface Crawl {
  readonly database: Database;
  readonly storage: Storage;
  readonly roots: readonly Root[];
  readonly known: KnownTables;
  readonly startedAt: number;
  readonly concurrency: number;
  readonly full: boolean;
  readonly problems: ReadProblem[];
  readonly progress: CrawlProgress;
  report(change: Partial<CrawlProgress>): void;
}

export async function crawl(file: string, rootNames: readonly string[], options: CrawlOptions): Promise<CrawlSummary> {
  const startedAt = Date.now();
  const { concurrency = 64, full = false } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > 1024) {
    throw new DeltaLineageError(
      "usage",
      `A concurrency of ${concurrency} is not possible.`,
      "Give a whole number from 1 to 1024.",
    );
  }
  inspectFile(file);
  const storage = openLakeStorage(concurrency);
  const progress: CrawlProgress = { phase: "finding", tablesFound: 0, tablesDone: 0, newCommits: 0 };
  const report = (change: Partial<CrawlProgress>): void => {
    Object.assign(progress, change);
    options.onProgress?.({ ...progress });
  };
  try {
    const roots = await resolveRoots(storage, rootNames, options);
    const summary = await writeRegistry(file, { create: true, onNotice: options.onNotice }, async (database) => {
      await refresh(database);
      const known = await KnownTables.load(database, startedAt);
      return run({ database, storage, roots, known, startedAt, concurrency, full, problems: [], progress, report });
    });
    return { ...summary, seconds: (Date.now() - startedAt) / 1000 };
  } finally {
    storage.close();
  }
}

async function run(crawl: Crawl): Promise<Omit<CrawlSummary, "seconds">> {
  const { database, known, progress } = crawl;
  const [tablesBefore, edgesBefore] = [known.all().length, await countEdges(database)];
  const locations = await findLocations(crawl);

  crawl.report({ phase: "reading", tablesFound: locations.size });
  const raw = await RawWriter.open(database, crawl.startedAt);
  const changes: Change[] = [];
  const visited = new Set<number>();
  const onCommit = (): void => crawl.report({ newCommits: progress.newCommits + 1 });
  await visitTables(
    {
      database,
      known,
      full: crawl.full,
      reader: { storage: crawl.storage, raw, limit: pLimit(crawl.concurrency), onCommit },
      canReach: (location) => sharesBucket(crawl.roots, location),
      onProblem: (location, table, problem) =>
        crawl.problems.push({ ...problem, location, table_id: table?.id ?? null }),
      onChange: (change) => changes.push(change),
      onDone: (_location, table) => {
        if (table) visited.add(table.id);
        crawl.report({ tablesDone: progress.tablesDone + 1 });
      },
    },
    locations,
  );
  raw.close();
  await known.save(database);
  await replaceProblems(crawl, locations, visited);

  crawl.report({ phase: "deriving" });
  await derive(database, changes);
  crawl.report({ phase: "publishing" });
  return record(crawl, locations, {
    tables: visited.size,
    new_tables: known.all().length - tablesBefore,
    new_commits: progress.newCommits,
    new_edges: Math.max(0, (await countEdges(database)) - edgesBefore),
  });
}

/** Known tables are visited whether or not the walk finds them: only their own log can show that they are gone. */
async function findLocations(crawl: Crawl): Promise<Set<string>> {
  const { roots, storage } = crawl;
  const active = new Set(crawl.known.all().flatMap((table) => (table.status === "active" ? [table.location] : [])));
  const found = new Set([...active].filter((location) => inScope(roots, location)));
  const failures = new Map<string, DeltaLineageError>();
  const limit = pLimit(crawl.concurrency);
  const isKnownTable = (location: string): boolean => !crawl.full && active.has(location);
  const onTable = (location: string): void => crawl.report({ tablesFound: found.add(location).size });
  const onFailure = (location: string, error: DeltaLineageError): unknown => failures.set(location, error);
  for (const { location, filter } of roots) {
    await discoverTables({ storage, limit, visited: new Set(), isKnownTable, onTable, onFailure }, location, filter);
  }

  const [first] = roots.map((root) => failures.get(root.location));
  if (first && roots.every((root) => failures.has(root.location))) throw first;
  for (const [location, error] of failures) {
    if (!found.has(location)) crawl.problems.push({ ...problemOf(error, null, null), location, table_id: null });
  }
  return found;
}

/** What this crawl visited, it has the last word on. Problems elsewhere stay. */
async function replaceProblems(
  crawl: Crawl,
  locations: ReadonlySet<string>,
  visited: ReadonlySet<number>,
): Promise<void> {
  const { database, roots } = crawl;
  const kept = (await database.all<ReadProblem>("SELECT * FROM _raw.read_problems")).filter(
    ({ location, table_id }) =>
      !locations.has(location) && (table_id === null ? !inScope(roots, location) : !visited.has(table_id)),
  );
  const fresh = new Set(crawl.problems.map(({ location }) => location));
  await database.run("DELETE FROM _raw.read_problems");
  await database.insert("_raw", "read_problems", [...kept.filter((p) => !fresh.has(p.location)), ...crawl.problems]);
}

async function record(
  { database, roots, problems, startedAt }: Crawl,
  locations: ReadonlySet<string>,
  counts: Pick<CrawlSummary, "tables" | "new_tables" | "new_commits" | "new_edges">,
): Promise<Omit<CrawlSummary, "seconds">> {
  const here = { locations: [...locations, ...problems.map(({ location }) => location)] };
  const mine = "FROM problems WHERE location IN (SELECT unnest($locations::JSON::VARCHAR[]))";
  const [totals = { run_id: 1, errors: 0, warnings: 0 }] = await database.rows<
    Pick<CrawlSummary, "run_id" | "errors" | "warnings">
  >(
    `SELECT (SELECT count(*) + 1 FROM _raw.crawl_runs) AS run_id, count(*) FILTER (severity = 'error') AS errors,
       count(*) FILTER (severity = 'warning') AS warnings ${mine}`,
    here,
  );
  const { run_id, errors, warnings } = totals;
  const summary = { run_id, ...counts, errors, warnings };
  const rootList = JSON.stringify(roots.map(({ location }) => location));
  await database.insert("_raw", "crawl_runs", [
    { ...summary, roots: rootList, started_at: startedAt, finished_at: Date.now() },
  ]);
  const listed = await database.rows<ProblemRow>(
    `SELECT * ${mine} ORDER BY severity, location, version, code LIMIT 100`,
    here,
  );
  return { ...summary, problems: listed };
}
