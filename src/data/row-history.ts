/** Every version that inserted or deleted rows which meet a condition. */
import { groupBy, unique } from "../core/collections.js";
import { DeltaLineageError, OptionError } from "../core/errors.js";
import type { Json } from "../core/json.js";
import { describeRanges } from "../core/ranges.js";
import { pointArgument, VERSIONED_TABLE, versionArgument } from "../graph/lookup/arguments.js";
import { findVersion } from "../graph/lookup/versions.js";
import type { Reader } from "../registry/snapshots/read.js";
import { changedRows, type Step } from "./changed-rows.js";
import { parseCondition } from "./condition.js";
import { type FileStep, fileHistory } from "./file-history.js";
import { checkLimit, deliverRows, unreadCaveats } from "./row-answer.js";
import { withSession } from "./session.js";
import { shapeOf } from "./shape.js";
import { type DataTable, openTable, requireSchema } from "./table.js";
import type { RowChanges, RowHistoryOptions, UnknownRows } from "./types.js";

const LEAD_KEYS = ["_version", "_committed_at", "_user_name", "_operation", "_job_id", "_sources"];
const NARROWING = "add a partition column to the condition, or choose versions with --from and --to";

export async function rowHistory(reader: Reader, name: string, options: RowHistoryOptions): Promise<RowChanges> {
  checkLimit(options);
  if (VERSIONED_TABLE.test(name))
    throw new DeltaLineageError("usage", `"${name}" names a version.`, "Give the table alone, with --from and --to.");
  const found = await findVersion(reader, pointArgument(name, { version: options.to }));
  const first = versionArgument(options.from ?? 0);
  const [from, to] = [first === "latest" ? found.version : first, found.version];
  if (from > to)
    throw new OptionError((option) => [`v${from} comes after v${to}.`, `Give an older ${option("from")}.`]);
  const table = await openTable(reader, found.table);
  const history = await fileHistory(reader, table, found.coverage, [from, to]);
  const steps = history.steps.map((step) => withSchemas(table, step));
  const newest = table.schemaAt(to) ?? steps.at(-1)?.schema ?? requireSchema(table, to);
  const shape = shapeOf(
    [newest, ...steps.flatMap(({ before, after }) => [before.schema, after.schema])],
    table.linksBetween(from - 1, to),
  );

  return withSession(options, async (session) => {
    const condition = await parseCondition(session, options.where, shape);
    const changed = await changedRows(session, table, shape, steps, condition, NARROWING);
    const matched = await session.rows<{ step: number }>(`SELECT DISTINCT "#step" AS step FROM ${changed.table}`);
    const commits = matched.flatMap(({ step }) => history.steps[step] ?? []).filter(({ isCommit }) => isCommit);
    const leads = await leadsOf(
      reader,
      table,
      commits.map(({ after }) => after),
    );
    const query = {
      rows: `SELECT *, "#step" AS "#lead",
          CASE WHEN "#doubted" THEN 'possible_' ELSE '' END || CASE WHEN "#sign" < 0 THEN 'delete' ELSE 'insert' END AS "#type"
        FROM ${changed.table}`,
      order: '"#step", "#sign", "#order"',
      leadKeys: LEAD_KEYS,
      leadOf(at: Json) {
        const step = history.steps[Number(at)];
        return (step?.isCommit && leads.get(step.after)) || LEAD_KEYS.map(() => null);
      },
    };
    const answer = await deliverRows(session, shape, query, options);
    const unknown: UnknownRows[] = [
      ...history.gaps.map(([from_version, to_version]) => ({
        from_version,
        to_version,
        file: null,
        reason: NO_COMMITS,
      })),
      ...changed.unread.map(({ step, location, reason }) => {
        const { before = 0, after = 0 } = history.steps[step] ?? {};
        return { from_version: before + 1, to_version: after, file: location, reason };
      }),
    ];
    const caveats = [
      ...(history.gaps.length > 0 ? [gapCaveat(describeRanges(history.gaps), commits.length < matched.length)] : []),
      ...unreadCaveats(unknown),
      ...(answer.counts.possible_insert || answer.counts.possible_delete ? [POSSIBLE] : []),
      ...answer.caveats,
      ...found.caveats,
    ];
    return { table_id: table.table_id, table_name: table.table_name, ...answer, unknown, caveats: unique(caveats) };
  });
}

const NO_COMMITS = "the registry does not have the files of these commits";
const POSSIBLE =
  "A possible insert or delete may be a row that was only copied: the file on the other side cannot be read.";

function gapCaveat(versions: string, hasRows: boolean): string {
  const cause = `The changes of ${versions} cannot be told apart by version: those commits expired unread, or their file actions were pruned.`;
  return hasRows ? `${cause} A row with no version is a net change of those commits.` : cause;
}

function withSchemas(table: DataTable, { before, after, removed, added, isWhole }: FileStep): Step {
  const schema = requireSchema(table, after);
  return {
    before: { schema: removed.length > 0 ? requireSchema(table, before) : schema, files: removed },
    after: { schema, files: added },
    schema,
    isWhole,
  };
}

/** The values of `LEAD_KEYS` for each version. */
async function leadsOf(
  reader: Reader,
  { table_id }: DataTable,
  versions: readonly number[],
): Promise<Map<number, Json[]>> {
  const parameters = { id: table_id, versions };
  const wanted = "IN (SELECT unnest($versions::JSON::BIGINT[]))";
  const [commits, edges] = await Promise.all([
    reader.rows<Record<string, Json> & { version: number }>(
      `SELECT version, committed_at, user_name, operation, job_id, has_source FROM _derived.commits
       WHERE table_id = $id AND version ${wanted}`,
      parameters,
    ),
    reader.rows<Record<string, Json> & { target_version: number }>(
      `SELECT target_version, source_table_id, source_table, source_version, earliest_possible_version, changes_from_version,
         evidence, certainty
       FROM _derived.named_edges WHERE target_table_id = $id AND target_version ${wanted} AND NOT within_table
       ORDER BY source_table, source_version`,
      parameters,
    ),
  ]);
  const byVersion = groupBy(edges, (edge) => edge.target_version);
  return new Map(
    commits.map(({ has_source, ...commit }) => {
      const sources = (byVersion.get(commit.version) ?? []).map(({ target_version: _, ...source }) => source);
      return [commit.version, [...Object.values(commit), has_source ? sources : null]];
    }),
  );
}
