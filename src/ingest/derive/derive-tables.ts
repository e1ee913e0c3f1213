import type { Database } from "../../duckdb/database.js";
import type { LineageSettings } from "../../model/settings.js";
import { Catalog, type CatalogName, type CatalogTable, nameKey, ownNames } from "../../lineage/catalog.js";
import { nameTables, qualifiedName } from "../../lineage/table-names.js";
import { unique } from "../../model/collections.js";
import { contentId } from "../../model/content-id.js";
import { mergeRanges, type Range, rangesOf } from "../../model/ranges.js";
import { importedNames } from "./imported-names.js";

interface StateFacts {
  readonly from: number;
  readonly schema_id: number | null;
  readonly name: string | null;
  readonly pipeline_name: string | null;
  readonly delta_id: string | null;
  readonly created_time: number | null;
}

interface TableFacts {
  readonly table_id: number;
  readonly events: { location: string; status: string; seen_at: number }[];
  readonly commits: Range[] | null;
  readonly checkpoints: number[] | null;
  readonly first_commit_at: number | null;
  readonly last_commit_at: number | null;
  readonly unread: number | null;
  readonly is_clone: boolean | null;
  readonly first_saved: number | null;
  readonly saved_digest: string | null;
  readonly states: StateFacts[] | null;
  readonly delta_id: string | null;
  readonly description: string | null;
}

interface DerivedTable extends CatalogTable {
  readonly fingerprint: number;
}

export interface DerivedTables {
  readonly tables: readonly CatalogTable[];
  /** The names that tables have by themselves or by an alias. */
  readonly names: readonly CatalogName[];
  /** Tables that changed in some other way than by plain new commits. */
  readonly reshaped: ReadonlySet<number>;
}

const tableFacts = (chosen: string): string => `
  SELECT e.*, k.commits::JSON AS commits, k.checkpoints::JSON AS checkpoints, c.* EXCLUDE (table_id), s.* EXCLUDE (table_id),
    greatest(k.unread_version,
      (SELECT max(version) FROM _raw.read_problems p WHERE p.table_id = e.table_id AND p.severity = 'error')) AS unread
  FROM (
    SELECT table_id, list({location: location, status: status, seen_at: epoch_ms(seen_at)} ORDER BY sequence) AS events
    FROM _raw.table_events ${chosen} GROUP BY table_id) e
  LEFT JOIN _raw.cursors k USING (table_id)
  LEFT JOIN (
    SELECT table_id, epoch_ms(arg_min(committed_at, version)) AS first_commit_at,
      epoch_ms(arg_max(committed_at, version)) AS last_commit_at, bool_or(version = 0 AND operation = 'CLONE') AS is_clone,
      min(version) FILTER (is_saved) AS first_saved,
      sum(CASE WHEN is_saved THEN md5_number_lower(version || '/' || epoch_ms(committed_at)) END)::VARCHAR AS saved_digest
    FROM _derived.commits ${chosen} GROUP BY table_id) c USING (table_id)
  LEFT JOIN (
    SELECT table_id, 
      list({"from": from_version, schema_id: schema_id, name: declared_name, delta_id: delta_id, created_time: created_time,
        pipeline_name: properties ->> '$."pipelines.metastore.tableName"'} ORDER BY from_version) AS states,
      arg_max(delta_id, from_version) AS delta_id, arg_max_null(description, from_version) AS description
    FROM _derived.states ${chosen} GROUP BY table_id) s USING (table_id)
  ORDER BY table_id`;

/** Recomputes every table's row, since one new table can change the names of others. */
export async function deriveTables(
  database: Database,
  settings: LineageSettings,
  hasImports: boolean,
): Promise<DerivedTables> {
  const previous = await database.all<{ table_id: number; fingerprint: number }>(
    "SELECT table_id, fingerprint FROM _derived.tables",
  );
  const fingerprints = new Map(previous.map((row) => [row.table_id, row.fingerprint]));
  const rows = await describeTables(database, settings, "");
  const own = rows.flatMap((row) => row.names);
  const imported = hasImports ? await importedNames(database, new Catalog([], own, settings.mounts)) : null;
  for (const row of rows) row.catalogName = imported?.official.get(row.table_id) ?? null;
  const tableNames = nameTables(rows);
  const tables = rows.map((row) => ({
    ...row,
    ...qualifiedName(row),
    table_name: tableNames.get(row) ?? row.location,
  }));
  await database.run("TRUNCATE _derived.tables");
  await database.insert("_derived", "tables", tables);
  const names = [...own, ...(imported?.names ?? [])];
  const catalog = new Catalog(tables, names, settings.mounts);
  return {
    tables,
    names: [
      ...names,
      ...Object.entries(settings.aliases ?? {}).flatMap(([name, target]) => catalog.aliasNames(name, target)),
    ],
    reshaped: new Set(
      rows.filter((row) => fingerprints.get(row.table_id) !== row.fingerprint).map((row) => row.table_id),
    ),
  };
}

/** `chosen` is a WHERE clause on table_id. */
export async function describeTables(
  database: Database,
  settings: LineageSettings,
  chosen: string,
): Promise<Described[]> {
  return (await database.all<TableFacts>(tableFacts(chosen))).map((facts) => describe(facts, settings));
}

type Described = Omit<DerivedTable, "table_name"> & {
  readonly declaredName: string | null;
  catalogName?: string | null;
  readonly names: CatalogName[];
} & Record<string, unknown>;

function describe(facts: TableFacts, settings: LineageSettings): Described {
  const { table_id, events, first_commit_at, last_commit_at, delta_id, description } = facts;
  const [commits, checkpoints, states] = [facts.commits ?? [], facts.checkpoints ?? [], facts.states ?? []];
  const { location = "", status = "active" } = events.at(-1) ?? {};
  const known = mergeRanges([...commits, ...rangesOf(checkpoints)]);
  const gone_at = events[events.findLastIndex((event) => event.status === "active") + 1]?.seen_at ?? null;
  const locations = unique(events.map((event) => event.location).reverse());
  const unread_version = (facts.unread ?? -1) > (known.at(-1)?.[1] ?? -1) ? facts.unread : null;
  const starts = commits.map(([from]) => from);
  return {
    table_id,
    location,
    status,
    delta_id,
    description,
    first_version: known[0] ? Math.min(known[0][0], facts.first_saved ?? known[0][0]) : null,
    latest_version: known.at(-1)?.[1] ?? null,
    unread_version,
    first_commit_at,
    last_commit_at,
    first_seen_at: events[0]?.seen_at,
    gone_at,
    // Only the last range's end is left out: it is all that plain new commits change.
    fingerprint: contentId(
      locations,
      gone_at,
      starts,
      commits.slice(0, -1),
      checkpoints,
      states,
      unread_version,
      facts.saved_digest,
    ),
    declaredName: states.at(-1)?.name ?? null,
    names: ownNames(
      {
        table_id,
        locations,
        declaredNames: states.flatMap((state) => [state.name ?? [], state.pipeline_name ?? []].flat()),
        deltaIds: states.flatMap((state) => state.delta_id ?? []),
        createdTimes: facts.is_clone ? [] : states.flatMap((state) => state.created_time ?? []),
      },
      settings.catalogs ?? {},
    ),
  };
}

export function learnedName(table: CatalogTable, name: string): CatalogName {
  return { table_id: table.table_id, key: nameKey(name), kind: "learned", name, location: table.location };
}
