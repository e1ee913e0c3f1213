import { groupBy, unique } from "../../core/collections.js";
import { fold, parseReference } from "../../core/reference.js";
import { DAY, isoTime } from "../../core/time.js";
import { durationArgument } from "../../graph/lookup/arguments.js";
import { loadCatalog } from "../../graph/lookup/catalog.js";
import { Spellings } from "../../graph/lookup/spellings.js";
import { Pace } from "../../graph/pace.js";
import type { CatalogTable } from "../../lineage/catalog.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { lakeGaps } from "../history/query.js";
import { adviceFor } from "./advice.js";
import { aliasAdvice, downstreamFinder } from "./alias-advice.js";
import { survey } from "./survey.js";
import type { Diagnosis, DoctorOptions, ExpiringLog, UnresolvedName } from "./types.js";

// Finding a misspelling compares a name with every table's, so only the most used names get that.
const NAMES_SPELL_CHECKED = 200;

/** How much of the lake's history is explained, what is about to be lost, and what would help most. */
export async function doctor(reader: Reader, options: DoctorOptions): Promise<Diagnosis> {
  const stated = options.interval === undefined ? null : durationArgument(options.interval);
  const [sums, { names, circular }] = await Promise.all([survey(reader), unresolvedNames(reader)]);
  const { total, by_writer, by_table } = sums;
  const [runs] = await reader.rows<{ last: number | null; longest: number | null }>(
    `SELECT max(time) AS last, max(time - before) AS longest
     FROM (SELECT epoch_ms(started_at) AS time, lag(epoch_ms(started_at)) OVER (ORDER BY run_id) AS before
       FROM _raw.crawl_runs ORDER BY run_id DESC LIMIT 10)`,
  );
  const lastCrawl = runs?.last ?? Date.now();
  const interval = stated ?? Math.max(runs?.longest ?? 0, DAY);
  return {
    total,
    by_writer,
    by_table,
    crawl_interval_seconds: Math.round(interval / 1000),
    expiring: await expiringLogs(reader, lastCrawl, Math.max(lastCrawl + interval, Date.now())),
    names,
    advice: await adviceFor(reader, sums, aliasAdvice(names, circular)),
    caveats: await lakeGaps(reader, null),
  };
}

async function expiringLogs(reader: Reader, lastCrawl: number, nextCrawl: number): Promise<ExpiringLog[]> {
  const tables = await reader.all<Omit<ExpiringLog, "crawl_by"> & { millis: number }>(
    "SELECT table_id, table_name, retention, millis FROM _derived.log_retention ORDER BY table_name",
  );
  const expiring = tables.flatMap(({ table_id, table_name, retention, millis }) => {
    const deadline = lastCrawl + millis;
    return deadline <= nextCrawl ? [{ table_id, table_name, retention, crawl_by: isoTime(deadline) }] : [];
  });
  return expiring.sort((a, b) => Date.parse(a.crawl_by) - Date.parse(b.crawl_by));
}

/** `circular` has, for some names, the locations that the name's own readers feed. */
async function unresolvedNames(reader: Reader): Promise<{ names: UnresolvedName[]; circular: Map<string, string[]> }> {
  const sources = await reader.all<{ name: string; commits: number; readers: number[]; is_dated: boolean }>(
    `SELECT source_name AS name, sum(commits) AS commits, list(DISTINCT target_table_id) AS readers,
       bool_and(source_folders IS NOT NULL) AS is_dated
     FROM _derived.links WHERE source_table_id IS NULL AND source_type IN ('table', 'location') GROUP BY 1 ORDER BY 2 DESC, 1`,
  );
  const catalog = await loadCatalog(reader);
  const active = catalog.all().filter((table) => table.status === "active");
  const byName = groupBy(active, (table) => table.table_name);
  const spellings = new Spellings(active.map((table) => table.table_name));
  const fedBy = sources.length > 0 ? await downstreamFinder(reader) : () => [];
  const circular = new Map<string, string[]>();
  const explain = ({ name, commits, readers, is_dated }: (typeof sources)[number], rank: number): UnresolvedName => {
    // No evidence has this name, so an alias for it would change nothing.
    if (is_dated) return { name, kind: "external", commits, candidates: [] };
    const reference = parseReference(name);
    const found = catalog.resolve(reference, Number.POSITIVE_INFINITY);
    const describe = (tables: readonly CatalogTable[]): UnresolvedName["candidates"] =>
      tables
        .map(({ table_name, location }) => ({ table_name, location }))
        .sort((a, b) => (a.location < b.location ? -1 : 1));
    // A table made from the name, as a copy of a database table is, is not what the name means.
    const noteFed = (tables: readonly CatalogTable[]): CatalogTable[] => {
      const fed = fedBy(readers, tables);
      if (fed.length > 0)
        circular.set(
          name,
          fed.map((table) => table.location),
        );
      return fed;
    };
    if (found.kind === "ambiguous") {
      noteFed(found.candidates);
      return { name, kind: "ambiguous", commits, candidates: describe(found.candidates) };
    }
    const namesakes = closest(
      name,
      catalog.namesakes(reference).flatMap((id) => catalog.table(id) ?? []),
    );
    const misspelt = namesakes.length === 0 && rank < NAMES_SPELL_CHECKED ? spellings.nearest(name, "spelling") : [];
    const similar = unique([...namesakes, ...misspelt.flatMap((near) => byName.get(near) ?? [])]);
    const fed = noteFed(similar);
    const candidates = describe(similar.filter((table) => table.status === "active" && !fed.includes(table)));
    return { name, kind: candidates.length > 0 ? "near-miss" : "external", commits, candidates };
  };
  const names: UnresolvedName[] = [];
  const pace = new Pace(reader, 1);
  for (const [rank, source] of sources.entries()) {
    if (pace.isDue()) await pace.pause();
    names.push(explain(source, rank));
  }
  return { names, circular };
}

/** The tables that have the most last folders in common with a name or path. */
function closest(name: string, tables: readonly CatalogTable[]): CatalogTable[] {
  const wordsOf = (text: string): string[] => fold(text).replaceAll(".db/", "/").split(/[./]/).reverse();
  const wanted = wordsOf(name);
  const shared = tables.map(({ location }) =>
    [...wordsOf(location), null].findIndex((word, at) => word !== wanted[at]),
  );
  const most = shared.reduce((a, b) => Math.max(a, b), -1);
  return tables.filter((_, at) => shared[at] === most);
}
