import { prefetched } from "../../duckdb/bulk.js";
import type { Database } from "../../duckdb/database.js";
import { Catalog, type CatalogName } from "../../lineage/catalog.js";
import { inOnlyOne, unique } from "../../model/collections.js";
import type { LineageSettings } from "../../model/settings.js";
import type { EvidenceCommit } from "./lake-view.js";
import { LineageDeriver } from "./commit-lineage.js";
import { type DerivedTables, learnedName } from "./derive-tables.js";
import type { Timeline } from "../../lineage/timeline.js";
import { Objects } from "../../lineage/objects.js";
import type { ImportsState } from "./derive-facts.js";
import { deriveStatements, markForNames, markForNewCommits } from "./derive-statements.js";
import { deriveObjects, deriveReferents } from "./imported-names.js";
import { storedTables } from "./advance-tables.js";
import { LineageWriter } from "./lineage-writer.js";
import { TableFacts } from "./table-facts.js";

const HAS_EVIDENCE =
  "(d.has_evidence OR EXISTS (FROM _derived.statement_commits m WHERE m.table_id = d.table_id AND m.version = d.version))";

// New commits; those that took a source to be at what was its newest version, or went by its times or files;
// and micro-batches whose offsets have arrived.
const MARK_FOR_NEW_COMMITS = `
  INSERT INTO _scratch.outdated
  SELECT d.table_id, d.version FROM _derived.commits d
  JOIN _scratch.changes c ON c.table_id = d.table_id AND d.version >= c.from_version
  WHERE ${HAS_EVIDENCE}
  UNION
  SELECT e.target_table_id, e.target_version FROM _derived.edges e
  JOIN _scratch.changes c ON c.table_id = e.source_table_id
  JOIN _derived.commits d ON d.table_id = e.target_table_id AND d.version = e.target_version
  LEFT JOIN (
    SELECT table_id, min(committed_at) AS oldest FROM _derived.commits JOIN _scratch.changes USING (table_id)
    WHERE version >= from_version GROUP BY table_id) n ON n.table_id = c.table_id
  WHERE e.source_version >= c.previous_newest OR e.evidence = 'files' OR (e.certainty <> 'exact' AND d.committed_at >= n.oldest)
  UNION
  SELECT d.table_id, d.version FROM _derived.commits d
  JOIN _scratch.streams s ON s.query_id = d.txn_app_id AND d.txn_version >= s.from_batch`;

const MARK_FOR_NAMES = `
  INSERT INTO _scratch.outdated
  SELECT table_id, version FROM _derived.commits d
  WHERE ${HAS_EVIDENCE} AND (
    table_id IN (SELECT table_id FROM _derived.lookups WHERE key IN (SELECT unnest($keys::JSON::VARCHAR[])))
    OR table_id IN (SELECT unnest($ids::JSON::BIGINT[])))
  EXCEPT SELECT * FROM _scratch.outdated`;

const OUTDATED_COMMITS = `
  WITH outdated AS (
    SELECT d.* FROM _scratch.outdated JOIN _derived.commits d USING (table_id, version)
  ), plans AS (
    SELECT query_id, batch_id, list({planned_at: epoch_ms(planned_at), sources: sources} ORDER BY planned_at, sources) AS plans
    FROM _raw.stream_offsets WHERE query_id IN (SELECT txn_app_id FROM outdated) GROUP BY ALL
  ), folders AS (
    SELECT query_id, json_group_object(source, folder) AS folders
    FROM (SELECT query_id, source, min(folder) AS folder FROM _raw.stream_folders GROUP BY ALL) GROUP BY query_id
  ), matched AS (
    SELECT table_id, version, list({statement: statement::JSON, sure: sure, first_import: epoch_ms(first_import), until: epoch_ms(until)} ORDER BY statement) AS statements
    FROM _derived.statement_commits SEMI JOIN _scratch.outdated USING (table_id, version)
    JOIN _derived.statements USING (statement_id) GROUP BY ALL
  )
  SELECT d.table_id, d.version, epoch_ms(d.committed_at) AS committed_at, d.operation, d.effect, d.engine, d.read_version,
    d.borrows_files, d.txn_app_id, d.txn_version, r.commit_info, m.statements,
    e.plans AS batch_end, s.plans AS batch_start, f.folders AS stream_folders
  FROM outdated d
  JOIN _derived.commit_records r USING (table_id, version)
  LEFT JOIN matched m USING (table_id, version)
  LEFT JOIN plans e ON e.query_id = d.txn_app_id AND e.batch_id = d.txn_version
  LEFT JOIN plans s ON s.query_id = d.txn_app_id AND s.batch_id + 1 = d.txn_version
  LEFT JOIN folders f ON f.query_id = d.txn_app_id
  ORDER BY d.table_id, d.version`;

/** Views that are defined by each other may never settle. */
const MOST_ROUNDS = 100;

/** Recomputes the lineage of the commits that new facts can have touched. `fresh` is null where no table has another name or shape. */
export async function deriveLineage(
  database: Database,
  fresh: DerivedTables | null,
  settings: LineageSettings,
  imports: ImportsState,
): Promise<void> {
  await database.run(`CREATE TABLE _scratch.outdated (table_id BIGINT, version BIGINT); ${MARK_FOR_NEW_COMMITS}`);
  const pending = `SELECT 1 FROM _scratch.outdated ${imports.any ? "UNION ALL SELECT 1 FROM _scratch.changes" : ""} LIMIT 1`;
  if (!fresh && (await database.rows(pending)).length === 0) return;
  const stored = await database.all<CatalogName>("SELECT * FROM _derived.names");
  const derived = fresh ?? (await storedTables(database, stored));
  const facts = new TableFacts(database);
  const plainCatalog = new Catalog(derived.tables, derived.names, settings.mounts);
  let [catalog, learned] = [plainCatalog, stored.filter(({ kind }) => kind === "learned")];
  let [objects, renamed, isBusy] = [new Objects(), false, true];

  // Stamps teach names, and names resolve other stamps. What is taught does not depend on what was learned, so without
  // imports the third round has nothing to do. With them, each round settles the columns of one more level of views.
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const taught = await learnedNames(database, derived);
    const names = [...derived.names, ...taught];
    const reshaped = round === 0 ? derived.reshaped : new Set<number>();
    const nameKeys =
      round === 0 && fresh ? changedKeys(stored, names, reshaped) : changedKeys(learned, taught, reshaped);
    // Objects' columns are withheld from lookups in the plain catalog, so with imports the two must differ.
    if (round === 0 || nameKeys.length > 0)
      catalog = taught.length > 0 || imports.any ? new Catalog(derived.tables, names, settings.mounts) : plainCatalog;
    if (nameKeys.length > 0) {
      await database.run("TRUNCATE _derived.names");
      await database.insert("_derived", "names", names);
    }
    const found = imports.any ? await deriveObjects(database, catalog) : { objects, keys: [] };
    const keys = [...nameKeys, ...found.keys];
    objects = found.objects;
    if (keys.length > 0) {
      renamed = true;
      await database.run(MARK_FOR_NAMES, { keys, ids: [...reshaped] });
      if (imports.any) await markForNames(database, keys);
    } else if (!isBusy) {
      if (imports.changed || (imports.any && renamed)) await deriveReferents(database, catalog, objects);
      return;
    }
    const timeline = (tableId: number): Timeline => facts.timeline(tableId);
    const lake = { database, catalog, plainCatalog, objects, facts, settings, timeline };
    const deriver = new LineageDeriver(lake);
    await deriveOutdated(database, deriver);
    if (imports.any && round === 0) await markForNewCommits(database);
    isBusy = imports.any && (await deriveStatements(lake, () => deriver.loadAnalyzer()));
    if (isBusy) await deriveOutdated(database, deriver);
    learned = taught;
  }
}

async function learnedNames(database: Database, { tables }: DerivedTables): Promise<CatalogName[]> {
  const rows = await database.all<{ table_id: number; names: string[] }>(
    `SELECT table_id, list_sort(list(DISTINCT learned_name)) AS names
     FROM _derived.stamps WHERE learned_name IS NOT NULL GROUP BY table_id`,
  );
  const byTable = new Map(rows.map((row) => [row.table_id, row.names]));
  return tables.flatMap((table) => byTable.get(table.table_id)?.map((name) => learnedName(table, name)) ?? []);
}

function changedKeys(
  before: readonly CatalogName[],
  after: readonly CatalogName[],
  reshaped: ReadonlySet<number>,
): string[] {
  const textOf = (name: CatalogName): string =>
    [name.table_id, name.kind, name.name, name.location, name.held_until].join("\0");
  const ofReshaped = [...before, ...after].filter((name) => reshaped.has(name.table_id));
  return unique([...inOnlyOne(before, after, textOf), ...ofReshaped].map((name) => name.key));
}

async function deriveOutdated(database: Database, deriver: LineageDeriver): Promise<void> {
  const [any] = await database.rows("SELECT 1 FROM _scratch.outdated LIMIT 1");
  if (!any) return;
  const writer = await LineageWriter.open(database);
  for await (const commits of prefetched(database.batches<EvidenceCommit>(OUTDATED_COMMITS))) {
    for (const lineage of await deriver.derive(commits)) writer.add(lineage);
  }
  await writer.close();
  await database.run(`INSERT INTO _scratch.touched SELECT table_id FROM _scratch.outdated EXCEPT FROM _scratch.touched;
    TRUNCATE _scratch.outdated`);
}
