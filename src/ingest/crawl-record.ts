/** What a crawl leaves behind about itself: its problems and its row in crawl_runs. */
import type { Database } from "../duckdb/database.js";
import type { ProblemRow } from "../model/answers.js";
import type { CrawlSummary } from "../model/crawl.js";
import type { Problem } from "../model/problem.js";
import { inScope, type Scope } from "./crawl-scope.js";

export type ReadProblem = Problem & { readonly location: string; readonly table_id: number | null };

export interface Visited {
  readonly scope: Scope;
  /** Every location that was read, or that failed. */
  readonly locations: ReadonlySet<string>;
  readonly tableIds: ReadonlySet<number>;
}

/** What this crawl visited, it has the last word on. Problems elsewhere stay. */
export async function replaceProblems(
  database: Database,
  visited: Visited,
  problems: readonly ReadProblem[],
): Promise<void> {
  const { scope, locations, tableIds } = visited;
  const walked = [...scope.roots, ...scope.checkpointRoots];
  const kept = (await database.all<ReadProblem>("SELECT * FROM _raw.read_problems")).filter(
    ({ location, table_id }) =>
      !locations.has(location) && (table_id === null ? !inScope(walked, location) : !tableIds.has(table_id)),
  );
  await database.run("DELETE FROM _raw.read_problems");
  await database.insert("_raw", "read_problems", [...kept, ...problems]);
}

type Counts = Omit<CrawlSummary, "run_id" | "errors" | "warnings" | "seconds" | "problems">;

export async function recordRun(
  database: Database,
  visited: Visited,
  startedAt: number,
  counts: Counts,
): Promise<Omit<CrawlSummary, "seconds">> {
  const here = { locations: [...visited.locations] };
  const mine = "FROM problems WHERE location IN (SELECT unnest($locations::JSON::VARCHAR[]))";
  const [totals] = await database.rows<Pick<CrawlSummary, "run_id" | "errors" | "warnings">>(
    `SELECT (SELECT count(*) + 1 FROM _raw.crawl_runs) AS run_id, count(*) FILTER (severity = 'error') AS errors,
       count(*) FILTER (severity = 'warning') AS warnings ${mine}`,
    here,
  );
  const { run_id = 1, errors = 0, warnings = 0 } = totals ?? {};
  const summary = { run_id, ...counts, errors, warnings };
  const roots = JSON.stringify(visited.scope.roots.map(({ location }) => location));
  await database.insert("_raw", "crawl_runs", [{ ...summary, roots, started_at: startedAt, finished_at: Date.now() }]);
  const problems = await database.rows<ProblemRow>(
    `SELECT * ${mine} ORDER BY severity, location, version, code LIMIT 100`,
    here,
  );
  return { ...summary, problems };
}
