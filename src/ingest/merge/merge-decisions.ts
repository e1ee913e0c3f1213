/** What people decided, and what their configuration said. */
import { counted } from "../../core/words.js";
import type { Database } from "../../duckdb/database.js";
import { tablesWith } from "./merge-rules.js";
import { areSiblings, type LastRuns, walks } from "./merge-runs.js";
import { everyRow, type Merge, OUTPUT } from "./merge-sources.js";

const decisionText = (table: string, rows: string): string =>
  `SELECT *, json_array('${table}', *COLUMNS(* EXCLUDE (_source)))::VARCHAR AS _decision FROM ${rows}`;

/** Notes the decisions that stand, so that a merge can tell one that is withdrawn later from one that is new. */
export async function rememberDecisions(database: Database): Promise<void> {
  for (const [table, { where = "true" }] of tablesWith("decision")) {
    const rows = `(SELECT ${OUTPUT} AS _source, * FROM ${table} WHERE ${where})`;
    await database.run(
      `INSERT INTO _decisions.merged SELECT _decision FROM (${decisionText(table, rows)}) EXCEPT FROM _decisions.merged`,
    );
  }
}

/** Where two disagree the output wins, and then the input that crawled last. Gives a notice for those that lost. */
export async function mergeDecisions(merge: Merge, runs: LastRuns): Promise<string[]> {
  const { database } = merge;
  const notices: string[] = [];
  const order = `list_position([${byPrecedence(runs).join(", ")}], _source)`;
  await rememberDecisions(database);
  await database.run(`CREATE TABLE _merge.seen AS FROM ${everyRow(merge, "_decisions.merged")}`);
  for (const [table, { key, ids, where = "true" }] of tablesWith("decision")) {
    await database.run(`CREATE OR REPLACE TABLE _merge.held AS
        ${decisionText(table, `(FROM ${everyRow(merge, table, ids)} WHERE ${where})`)};
      CREATE OR REPLACE TABLE _merge.standing AS
        SELECT *, row_number() OVER (PARTITION BY ${key} ORDER BY ${order}, _decision) AS _place,
          first(_decision) OVER (PARTITION BY ${key} ORDER BY ${order}, _decision) AS _winner
        FROM _merge.held
        WHERE _source = ${OUTPUT} OR _decision NOT IN (
          SELECT decision FROM _merge.seen WHERE _source = ${OUTPUT}
          UNION ALL SELECT decision FROM (FROM _merge.seen EXCEPT SELECT _source, _decision FROM _merge.held));
      INSERT INTO ${table} SELECT * EXCLUDE (_source, _decision, _place, _winner) FROM _merge.standing
        WHERE _place = 1 AND _source <> ${OUTPUT};
      INSERT INTO _decisions.merged SELECT _decision FROM _merge.held EXCEPT FROM _decisions.merged`);
    const lost = await database.rows<{ source: number; count: number }>(
      `SELECT _source AS source, count(*) AS count FROM _merge.standing
       WHERE _decision <> _winner AND _source <> ${OUTPUT} GROUP BY ALL ORDER BY ALL`,
    );
    const kind = table.slice("_decisions.".length).replace("labels", "tags and owners");
    for (const { source, count } of lost) {
      notices.push(
        `Of the ${kind} in ${merge.names[source]}, ${counted(count, "row")} gave way to another registry's.`,
      );
    }
  }
  await database.run("INSERT INTO _decisions.merged SELECT decision FROM _merge.seen EXCEPT FROM _decisions.merged");
  return notices;
}

function byPrecedence(runs: LastRuns): number[] {
  const lastRun = (source: number): number => runs[source]?.[0]?.published_at ?? 0;
  return [OUTPUT, ...[...runs.keys()].slice(1).sort((a, b) => lastRun(b) - lastRun(a))];
}

/**
 * A crawl replaces the configured settings, and so does a later crawl of the same roots in another registry.
 * Those of sibling shards and of other roots are joined, and where they disagree the last crawl wins.
 */
export async function mergeConfiguration(merge: Merge, runs: LastRuns): Promise<void> {
  const { database } = merge;
  await database.run(`CREATE TABLE _merge.configured AS
    SELECT _source, 'alias' AS kind, name, target AS value FROM ${everyRow(merge, "_decisions.aliases")} WHERE origin = 'configuration'
    UNION ALL FROM ${everyRow(merge, "_decisions.settings")}`);
  const configured = await database.rows<{ source: number }>(
    "SELECT DISTINCT _source AS source FROM _merge.configured ORDER BY ALL",
  );
  const sources = configured.map((row) => row.source);
  const replaces = (later: number, earlier: number): boolean => {
    const [ours = [], theirs = []] = [runs[later], runs[earlier]];
    const [last] = theirs;
    if (!last) return false;
    const since = ours.filter(
      (run) => run.published_at > last.published_at && (earlier === OUTPUT || !areSiblings(run, last)),
    );
    return theirs.every(({ roots }) => roots.every((root) => since.some((run) => walks(run, root))));
  };
  const current = sources.filter((source) => !sources.some((other) => replaces(other, source)));
  current.sort((a, b) => (runs[b]?.[0]?.published_at ?? 0) - (runs[a]?.[0]?.published_at ?? 0));
  await database.run(
    `CREATE TABLE _merge.settings AS FROM _merge.configured WHERE list_contains($current::JSON::INTEGER[], _source)
     QUALIFY row_number() OVER (PARTITION BY kind, name ORDER BY list_position($current::JSON::INTEGER[], _source)) = 1`,
    { current },
  );
  await database.run(`DELETE FROM _decisions.aliases WHERE origin = 'configuration'; DELETE FROM _decisions.settings;
    INSERT INTO _decisions.aliases SELECT name, value, 'configuration' FROM _merge.settings WHERE kind = 'alias';
    INSERT INTO _decisions.settings SELECT kind, name, value FROM _merge.settings WHERE kind <> 'alias'`);
}
