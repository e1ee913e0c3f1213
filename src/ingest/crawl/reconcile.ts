/** Publishes into a registry that another crawl has added logs to meanwhile, as happens in a bucket. */
import { groupBy } from "../../core/collections.js";
import { mergeRanges, rangesOf } from "../../core/ranges.js";
import type { Database } from "../../duckdb/database.js";
import { LOG_TABLE_NAMES } from "../../registry/raw-rows.js";
import type { Change } from "../derive/types.js";
import type { Findings } from "./findings.js";
import { KnownTables, newestKnown, NO_CURSOR, saveTables, type TableChanges, type TableEvent } from "./known-tables.js";

const SAME = "r.table_id = i.table_id AND r.version = i.version";

/**
 * Adds what the other crawl lacks. Where the two disagree on what a table is, the published one stands, and the table
 * joins `disputed`: the next crawl reads it again, against what is then known.
 */
export async function reconcile(
  database: Database,
  findings: Findings,
  tables: TableChanges,
  disputed: Set<number>,
): Promise<Change[]> {
  await database.run("CREATE SCHEMA _incoming");
  for (const table of LOG_TABLE_NAMES)
    await database.run(`CREATE TABLE _incoming.${table} AS FROM _raw.${table} LIMIT 0`);
  await findings.load(database, "_incoming");

  const stored = groupBy(await database.all<TableEvent>("FROM _raw.table_events"), (event) => event.table_id);
  const twinOf = ({ table_id, sequence }: TableEvent): TableEvent | undefined =>
    stored.get(table_id)?.find((event) => event.sequence === sequence);
  for (const event of tables.events) {
    const twin = twinOf(event);
    if (twin && (twin.location !== event.location || twin.status !== event.status)) disputed.add(event.table_id);
  }
  // A registry that was put back from a backup lacks the start of tables that this crawl goes on with.
  const begun = new Set(tables.events.flatMap((event) => (event.sequence === 0 ? [event.table_id] : [])));
  for (const id of [...tables.cursors.map(({ id }) => id), ...tables.events.map(({ table_id }) => table_id)]) {
    if (!stored.has(id) && !begun.has(id)) disputed.add(id);
  }
  const differing = await database.all<{ table_id: number }>(
    `SELECT DISTINCT i.table_id FROM _incoming.commits i JOIN _raw.commits r ON ${SAME} AND r.digest <> i.digest`,
  );
  for (const { table_id } of differing) disputed.add(table_id);
  const agreed = (id: number): boolean => !disputed.has(id);
  // One crawl may have seen a copy where the other saw a move. A location has one active table.
  const newest = new Map<number, TableEvent>();
  for (const event of [...[...stored.values()].flat(), ...tables.events.filter(({ table_id }) => agreed(table_id))]) {
    if (event.sequence > (newest.get(event.table_id)?.sequence ?? -1)) newest.set(event.table_id, event);
  }
  const active = [...newest.values()].filter(({ status }) => status === "active");
  for (const rivals of groupBy(active, ({ location }) => location).values()) {
    if (rivals.length > 1) for (const event of rivals) if (!twinOf(event)) disputed.add(event.table_id);
  }

  for (const table of ["commits", "checkpoints"]) {
    await database.run(
      `DELETE FROM _incoming.${table} i WHERE table_id IN (SELECT unnest($ids::JSON::BIGINT[])) OR EXISTS (FROM _raw.${table} r WHERE ${SAME})`,
      { ids: [...disputed] },
    );
    await database.run(`INSERT INTO _raw.${table} FROM _incoming.${table}`);
    for (const actions of ["log_actions", "file_actions"]) {
      await database.run(`INSERT INTO _raw.${actions} FROM _incoming.${actions} i
        WHERE from_checkpoint = ${table === "checkpoints"} AND EXISTS (FROM _incoming.${table} r WHERE ${SAME})`);
    }
  }
  const versionsIn = async (table: string): Promise<Map<number, number[]>> => {
    const rows = await database.all<{ table_id: number; versions: number[] }>(
      `SELECT table_id, list(version) AS versions FROM _incoming.${table} GROUP BY 1`,
    );
    return new Map(rows.map((row) => [row.table_id, row.versions]));
  };
  const [commits, checkpoints] = [await versionsIn("commits"), await versionsIn("checkpoints")];
  await database.run("DROP SCHEMA _incoming CASCADE");

  const known = await KnownTables.load(database);
  const cursors = tables.cursors
    .filter(({ id }) => agreed(id))
    .map(({ id, cursor, unsearched }) => {
      const theirs = known.get(id)?.cursor ?? NO_CURSOR;
      const joined = {
        commits: mergeRanges([...theirs.commits, ...rangesOf(commits.get(id) ?? [])]),
        checkpoints: [...theirs.checkpoints, ...(checkpoints.get(id) ?? [])].sort((a, b) => a - b),
      };
      // The one that got further knows where to go on.
      const leader = newestKnown(cursor) > newestKnown(theirs) ? cursor : theirs;
      return { id, cursor: { ...leader, ...joined, listFrom: Math.min(cursor.listFrom, theirs.listFrom) }, unsearched };
    });
  await saveTables(database, {
    events: tables.events.filter((event) => agreed(event.table_id) && !twinOf(event)),
    cursors,
  });
  return [...findings.changes.values()].filter(({ table_id }) => commits.has(table_id) || checkpoints.has(table_id));
}
