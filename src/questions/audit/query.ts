import { COMMIT_KEYS } from "../../core/answers.js";
import { parseCommitInfo } from "../../core/commit-info.js";
import { DeltaLineageError } from "../../core/errors.js";
import { kindsWhere } from "../../core/evidence-kinds.js";
import { asObject, type Json, type JsonObject, tryParseJson } from "../../core/json.js";
import { describeRanges, inRanges } from "../../core/ranges.js";
import { creationOf, diffSchemas } from "../../core/schema.js";
import type { TablePoint } from "../../graph/lookup/arguments.js";
import { findVersion, knownCommits } from "../../graph/lookup/versions.js";
import type { Reader } from "../../registry/snapshots/read.js";
import { WHO_SEES_MASKED_SQL } from "../../sources/databricks/words.js";
import { redactionCaveats } from "../retention.js";
import { diffProperties, stateAt } from "../states.js";
import { recordOf } from "./record.js";
import type { Audit, SourceRow } from "./types.js";

type StoredCommit = Omit<
  Audit,
  | "location"
  | "unconfirmed_user"
  | "parameters"
  | "metrics"
  | "schema_changes"
  | "property_changes"
  | "sources"
  | "sha256"
  | "rewrites"
  | "caveats"
> & {
  commit_info: string | null;
};

// Writers put these in as JSON inside a string. Any other string is plain text, whatever it looks like.
const ENCODED_PARAMETERS =
  /^(?:partitionBy|partitionedBy|clusterBy|zOrderBy|properties|predicate|columns?|fields|\w+Predicates)$/;

const MASKED_SQL = `
  SELECT 1 FROM (FROM _derived.statement_commits WHERE table_id = $id AND version = $version AND sure)
  JOIN _derived.statements USING (statement_id) WHERE (statement ->> '$.run.isSqlMasked') = 'true'`;

/** Everything known about one commit. */
export async function audit(reader: Reader, point: TablePoint): Promise<Audit> {
  const { table, coverage, version, caveats } = await findVersion(reader, point);
  if (!inRanges(knownCommits(coverage), version)) {
    throw new DeltaLineageError(
      "unknown-version",
      `Who made ${table.table_name} v${version} is unknown: only its checkpoint was read, and that names nobody.`,
      `The registry has the commits of ${describeRanges(knownCommits(coverage)) || "no version"}. \`delta-lineage import history\` takes others from saved DESCRIBE HISTORY output.`,
    );
  }
  const key = { id: table.table_id, version };
  const here = "table_id = $id AND version = $version";
  const [[stored], [stamp], edges, problems, before, after] = await Promise.all([
    reader.rows<StoredCommit>(
      `SELECT ${COMMIT_KEYS.join(", ")}, modified_at, user_id, job_name, job_version, notebook, cluster_id, query_id, note,
         txn_app_id, txn_version, commit_info
       FROM commits WHERE ${here}`,
      key,
    ),
    reader.rows<{ stale: boolean | null; user_name: string | null; has_source: boolean }>(
      `SELECT stale, s.user_name, has_source
       FROM (FROM _derived.commits WHERE ${here}) LEFT JOIN (FROM _derived.stamps WHERE ${here}) s USING (table_id, version)`,
      key,
    ),
    reader.rows<SourceRow & { unseen: boolean | null }>(
      `SELECT source_table_id, source_table, source_version, earliest_possible_version, changes_from_version, evidence, certainty,
         unnest(coalesce(source_folders, [NULL])) AS source_folder,
         source_version > (SELECT latest_version FROM _derived.tables WHERE table_id = source_table_id) AS unseen
       FROM _derived.named_edges WHERE target_table_id = $id AND target_version = $version AND NOT within_table
       ORDER BY source_table, source_version, source_folder`,
      key,
    ),
    reader.rows<{ message: string }>(
      `SELECT cause || ' ' || fix AS message FROM _derived.problems WHERE ${here} AND stage = 'lineage' ORDER BY code, cause`,
      key,
    ),
    stateAt(reader, table.table_id, version - 1),
    stateAt(reader, table.table_id, version),
  ]);
  if (!stored) throw new Error(`v${version} is covered but has no row`);

  const { commit_info, ...commit } = stored;
  const info = parseCommitInfo(commit_info);
  if (commit_info === null)
    caveats.push("This commit has no commitInfo, so the log says nothing of who made it or how.");
  if (stamp?.stale) {
    caveats.push("This commit's stamp may be left over from another write, so it is ignored.");
  } else if (stamp?.user_name && stamp.user_name !== commit.user_name) {
    caveats.push(`The stamp names ${stamp.user_name} as the user. The engine's record is shown.`);
  }
  for (const { source_table, source_version } of edges.filter((edge) => edge.unseen)) {
    caveats.push(`No crawl has seen ${source_table} v${source_version}, which this commit says that it read.`);
  }
  const [readsItself] = await reader.rows(
    `SELECT 1 FROM _derived.edges WHERE target_table_id = $id AND target_version = $version AND within_table
       AND evidence IN ${kindsWhere(({ origin }) => origin === "stamp")}`,
    key,
  );
  if (readsItself && edges.length === 0 && (commit.effect === "append" || commit.effect === "overwrite")) {
    caveats.push(
      "Its only source has the same name as this table. It is assumed to be this table, but could be another one that is not crawled.",
    );
  }
  if (commit.sql_text === null && (await reader.rows(MASKED_SQL, key)).length > 0)
    caveats.push(`Its SQL is masked in the imported query history. ${WHO_SEES_MASKED_SQL}`);
  const changes = await changesAt(reader, key, before, after, commit.origin === "log");
  const { caveats: doubts, ...record } = await recordOf(reader, key);
  return {
    ...commit,
    location: table.location,
    parameters: decodeParameters(asObject(info["operationParameters"])),
    metrics: asObject(info["operationMetrics"]),
    ...changes,
    unconfirmed_user: stamp?.stale ? stamp.user_name : null,
    sources: stamp?.has_source ? edges.map(({ unseen: _, ...source }) => source) : null,
    caveats: [
      ...doubts,
      ...caveats,
      ...problems.map((problem) => problem.message),
      ...(await redactionCaveats(reader)),
    ],
    // CSV has this order, and its new columns go last.
    ...record,
  };
}

type MaybeState = Awaited<ReturnType<typeof stateAt>>;

async function changesAt(
  reader: Reader,
  key: { id: number; version: number },
  before: MaybeState,
  after: MaybeState,
  hasActions: boolean,
): Promise<Pick<Audit, "schema_changes" | "property_changes">> {
  if (key.version === 0 && after) {
    const set = diffProperties({ columns: null, properties: new Map() }, after);
    return {
      schema_changes: [creationOf(after.columns)],
      property_changes: set.filter(({ name }) => !name.startsWith("(")),
    };
  }
  if (before && after) {
    const comparable = before.columns !== null && after.columns !== null;
    return {
      schema_changes: comparable ? diffSchemas(before.columns ?? [], after.columns ?? []) : null,
      property_changes: diffProperties(before, after),
    };
  }
  // With no metaData action it changed neither, whatever they were.
  const [rewritten] = await reader.rows(
    "SELECT 1 FROM _raw.log_actions WHERE table_id = $id AND version = $version AND NOT from_checkpoint AND kind IN ('metaData', 'protocol')",
    key,
  );
  return rewritten || !hasActions
    ? { schema_changes: null, property_changes: null }
    : { schema_changes: [], property_changes: [] };
}

function decodeParameters(parameters: JsonObject): JsonObject {
  const decode = (name: string, value: Json): Json =>
    typeof value === "string" && ENCODED_PARAMETERS.test(name) && /^[[{]/.test(value)
      ? (tryParseJson(value) ?? value)
      : value;
  return Object.fromEntries(Object.entries(parameters).map(([name, value]) => [name, decode(name, value)]));
}
