import type { Database } from "../../duckdb/database.js";
import type { RowBuffer } from "../../duckdb/row-buffer.js";
import { loadSettings } from "../../registry/settings.js";
import type { RebuildSummary } from "../crawl/types.js";
import { advanceTables, chooseTables } from "./advance-tables.js";
import { type Held, hold, inParts, isNoTablesFault, takeBacklog } from "./backlog.js";
import { deriveCommits, markCommitsUnknown } from "./derive-commits.js";
import { deriveFacts } from "./derive-facts.js";
import { deriveLineage } from "./derive-lineage.js";
import { deriveLinks } from "./derive-links.js";
import { deriveStates, forgetStates } from "./derive-states.js";
import { deriveTables } from "./derive-tables.js";
import type { Change, StreamChange } from "./types.js";

/** Raise this when a release derives other rows from the same facts. The next write then rebuilds. */
const DERIVATION = 5;

/** What a writer knows beyond its changes. */
export interface Crawled {
  /** Rows of _derived.commits that a crawl worked out as it read. */
  readonly ready?: RowBuffer;
  /** All the tables that came, moved or went. Without this, every table's row and names are worked out anew. */
  readonly moved?: readonly number[];
  /** Whether to try again all that could not be derived before. */
  readonly retries?: boolean;
}

// `outdated` has the commits whose lineage is to be derived, and `touched` the tables that have had some.
const WORK_LISTS = `
  CREATE TABLE _scratch.changes (table_id BIGINT, from_version BIGINT, previous_newest BIGINT);
  CREATE TABLE _scratch.streams (query_id VARCHAR, from_batch BIGINT);
  CREATE TABLE _scratch.outdated (table_id BIGINT, version BIGINT);
  CREATE TABLE _scratch.touched (table_id BIGINT, from_version BIGINT)`;

const MARK_HELD = `
  INSERT INTO _scratch.outdated SELECT table_id, version FROM _derived.commits
  WHERE table_id = $table_id AND version BETWEEN $from_version AND $to_version`;

const NOTE_NEW_COMMITS = `
  INSERT INTO _scratch.touched SELECT table_id, from_version FROM _scratch.changes;
  CREATE TABLE _scratch.fresh AS
  SELECT c.table_id, from_version, previous_newest, min(committed_at) AS oldest
  FROM _scratch.changes c LEFT JOIN _derived.commits d ON d.table_id = c.table_id AND d.version >= c.from_version GROUP BY ALL`;

const NOTE_STREAM_SOURCES = String.raw`
  INSERT INTO _derived.stream_sources
  SELECT lower(unnest(regexp_extract_all(sources, 'reservoirId\\"\s*:\s*\\"([^"\\]+)', 1)))
  FROM _raw.stream_offsets o SEMI JOIN _scratch.streams s ON s.query_id = o.query_id AND o.batch_id >= s.from_batch
  EXCEPT FROM _derived.stream_sources RETURNING delta_id`;

/**
 * Brings the derived tables up to date. It reads only raw facts and decisions, and a rebuild is the same
 * code with every table changed, so the two cannot drift apart.
 */
export async function derive(
  database: Database,
  given: readonly Change[],
  streams: readonly StreamChange[] = [],
  { ready, moved, retries = false }: Crawled = {},
): Promise<void> {
  await database.run(`ATTACH ':memory:' AS _scratch; ${WORK_LISTS}`);
  await database.insert("_scratch.main", "streams", streams);
  await database.insert("_scratch.main", "changes", given);
  const held = await takeBacklog(database, retries);
  if (held.some(({ stage }) => stage === "names")) {
    await database.run("DETACH _scratch");
    await rebuild(database);
    return;
  }
  const changes = held.length > 0 ? await withHeld(database, given, held) : given;

  if ((await inParts(database, "schemas", changes, () => deriveStates(database))).length > 0)
    await forgetStates(database);
  const commits = (isFirstTry: boolean): Promise<void> => deriveCommits(database, isFirstTry ? ready : undefined);
  if ((await inParts(database, "commits", changes, commits)).length > 0) await markCommitsUnknown(database);
  const settings = await loadSettings(database);
  const imports = await deriveFacts(database);
  await database.run(NOTE_NEW_COMMITS);
  const namesIds = streams.length > 0 && (await database.rows(NOTE_STREAM_SOURCES)).length > 0;
  const chosen = moved && !namesIds ? await chooseTables(database, moved) : null;
  const isPlain =
    chosen && moved?.length === 0 && !imports.changed && (await advanceTables(database, settings, chosen));
  const tables = isPlain ? null : await deriveTables(database, settings, imports.any, chosen);
  await deriveLineage(database, changes, tables, settings, imports).catch(async (error: unknown) => {
    if (changes.length === 0 || isNoTablesFault(error)) throw error;
    await hold(database, "names", changes, error);
  });
  await deriveLinks(database);
  await database.run("DETACH _scratch");
}

/** Adds to the work lists what is tried again. A table that lacks states or commits starts over. */
async function withHeld(database: Database, given: readonly Change[], held: readonly Held[]): Promise<Change[]> {
  const changes = new Map(given.map((change) => [change.table_id, change]));
  for (const { table_id, stage, from_version, to_version = null } of held) {
    if (stage === "lineage") await database.run(MARK_HELD, { table_id, from_version, to_version });
    else if (stage === "links") await database.run("INSERT INTO _scratch.touched VALUES ($table_id, 0)", { table_id });
    else changes.set(table_id, { table_id, from_version: 0, previous_newest: -1 });
  }
  await database.run("TRUNCATE _scratch.changes");
  await database.insert("_scratch.main", "changes", changes.values());
  return [...changes.values()];
}

export async function rebuild(database: Database): Promise<Omit<RebuildSummary, "seconds">> {
  const derived = await database.rows<{ table_name: string }>(
    "SELECT table_name FROM duckdb_tables() WHERE schema_name = '_derived'",
  );
  for (const { table_name } of derived) await database.run(`TRUNCATE _derived.${table_name}`);
  const changes = await database.all<Change>(
    "SELECT DISTINCT table_id, 0 AS from_version, -1 AS previous_newest FROM _raw.table_events",
  );
  const streams = await database.all<StreamChange>(
    "SELECT DISTINCT query_id, 0 AS from_batch FROM _raw.stream_offsets",
  );
  await derive(database, changes, streams);
  await database.run(`UPDATE _raw.registry SET derivation = ${DERIVATION}`);
  const [{ commits = 0, errors = 0 } = {}] = await database.rows<{ commits?: number; errors?: number }>(
    "SELECT count(*) AS commits, (SELECT count(*) FROM _derived.backlog) AS errors FROM _derived.commits",
  );
  return { tables: changes.length, commits, edges: await countEdges(database), errors };
}

export async function isDerivedAsToday(database: Database): Promise<boolean> {
  return (await database.rows(`FROM _raw.registry WHERE derivation = ${DERIVATION}`)).length > 0;
}

/** Rebuilds a registry that another release derived. */
export async function refresh(database: Database): Promise<void> {
  const [row] = await database.rows<{ derivation: number; empty: boolean }>(
    "SELECT derivation, NOT EXISTS (FROM _raw.table_events) AND NOT EXISTS (FROM _raw.documents) AS empty FROM _raw.registry",
  );
  if (row?.derivation === DERIVATION) return;
  if (row?.empty) await database.run(`UPDATE _raw.registry SET derivation = ${DERIVATION}`);
  else await rebuild(database);
}

export async function countEdges(database: Database): Promise<number> {
  const [row] = await database.rows<{ edges: number }>(
    "SELECT count(*) AS edges FROM _derived.edges WHERE NOT within_table",
  );
  return row?.edges ?? 0;
}
