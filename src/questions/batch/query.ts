import { allEnded } from "../../core/collections.js";
import { DeltaLineageError } from "../../core/errors.js";
import { oneOf } from "../../core/words.js";
import { nearest } from "../../graph/lookup/spellings.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { redactionCaveats } from "../retention.js";
import type { ApiCallRow, Batch, BatchVersion, EventRow, LoadRow } from "./types.js";

const LOADS =
  "FROM load_history WHERE batch_id = $id ORDER BY coalesce(started_at, ended_at), table_name, entity, origin";
const EVENTS = `
  FROM audit_log WHERE batch_id = $id
  ORDER BY occurred_at, event <> 'start', event IN ('complete', 'fail', 'abort'), event, table_name, message`;
const CALLS = "FROM api_call_log WHERE batch_id = $id ORDER BY called_at, endpoint, http_status";

// A commit is also a run's where an import matched the two for sure, though the commit names another run.
const VERSIONS = `
  SELECT table_id, table_name, version, committed_at, operation, user_name, user_source, rows_added
  FROM _derived.commits JOIN _derived.tables USING (table_id)
  SEMI JOIN (
    SELECT table_id, version FROM _derived.commits WHERE run_id = $id
    UNION SELECT table_id, version FROM _derived.statement_commits JOIN _derived.statement_keys USING (statement_id)
    WHERE sure AND key = 'run:' || $id) mine USING (table_id, version)
  ORDER BY committed_at, table_name, version`;

// Of a million ids, only the likeliest are worth a closer look.
const SIMILAR = `
  SELECT id FROM (SELECT run_id AS id FROM _derived.commits UNION SELECT batch_id FROM _derived.imported_rows)
  WHERE id IS NOT NULL ORDER BY contains(lower(id), lower($id)) DESC, jaro_winkler_similarity(lower(id), lower($id)) DESC, id LIMIT 200`;

export async function batch(reader: Reader, id: string): Promise<Batch> {
  const found = { id: id.trim() };
  const [loads, events, api_calls, versions] = (await allEnded(
    [LOADS, EVENTS, CALLS, VERSIONS].map((sql) => reader.rows(sql, found)),
  )) as [LoadRow[], EventRow[], ApiCallRow[], BatchVersion[]];
  if (loads.length + events.length + api_calls.length + versions.length === 0) throw await unknown(reader, found.id);
  const unplaced = loads.filter((load) => load.to_version === null && (load.status ?? "completed") === "completed");
  const failed = loads.filter(
    ({ status, to_version }) => to_version !== null && /^(?:failed|aborted)$/.test(status ?? ""),
  );
  const names = (some: LoadRow[]): string =>
    oneOf(some.map((load) => load.table_name ?? load.entity ?? "an unnamed load"));
  const untold = Object.entries({ loads, events, "API calls": api_calls }).flatMap(([name, rows]) =>
    rows.length === 0 ? name : [],
  );
  const caveats = [
    versions.length === 0
      ? "No crawled commit has this run id, so the versions that it wrote are unknown. Stamp commits with it as runId."
      : unplaced.length > 0 && `No crawled commit with this run id is known for ${names(unplaced)}.`,
    failed.length > 0 && `Though a load did not complete, it wrote versions of ${names(failed)}.`,
    untold.length > 0 && `There is no record of its ${oneOf(untold)}, so those are unknown.`,
  ].filter((caveat) => caveat !== false);
  return {
    batch_id: found.id,
    loads,
    events,
    api_calls,
    versions,
    caveats: [...caveats, ...(await redactionCaveats(reader))],
  };
}

async function unknown(reader: Reader, id: string): Promise<DeltaLineageError> {
  const ids = (await reader.rows<{ id: string }>(SIMILAR, { id: id.slice(0, 200) })).map((row) => row.id);
  const near = nearest(id, ids);
  const hint =
    near.length > 0
      ? `Did you mean ${oneOf(near)}?`
      : ids.length > 0
        ? "The load_history view lists those it has."
        : "No commit names a run. Use `delta-lineage import spark-events` or `import batches`, or stamp later commits with runId.";
  return new DeltaLineageError("not-found", `The registry has no batch "${id}".`, hint);
}
