/** Writes of what people decide about tables: tags, owners and repairs. */
import type { RegistryAddress } from "../core/access.js";
import { DeltaLineageError } from "../core/errors.js";
import type { Database } from "../duckdb/database.js";
import { LineageGraph } from "../graph/graph.js";
import { findSubject } from "../graph/lookup/subject.js";
import { DROPPED } from "../graph/model.js";
import { refresh } from "../ingest/derive/derive.js";
import { rememberDecisions } from "../ingest/merge/merge-decisions.js";
import type { LabelKind } from "../questions/labels/query.js";
import { findIncident } from "../questions/taint/incident.js";
import type { TaintOptions, TaintOrigin } from "../questions/taint/types.js";
import { writeRegistry } from "../registry/publish/publish.js";

export function decide<Result>(
  address: RegistryAddress,
  work: (database: Database) => Promise<Result>,
): Promise<Result> {
  return writeRegistry(address, { create: false }, async (database) => {
    await refresh(database);
    await rememberDecisions(database);
    return work(database);
  });
}

/** Adds or removes tags, or sets or removes the owner. To remove with no values is to remove all. */
export function label(
  address: RegistryAddress,
  kind: LabelKind,
  text: string,
  values: readonly string[],
  action: "add" | "remove",
): Promise<void> {
  return decide(address, async (database) => {
    if (values.some((value) => value.trim() === ""))
      throw new DeltaLineageError("usage", `A ${kind} cannot be blank.`, "Give a word.");
    const graph = await LineageGraph.open(database);
    const subject = await findSubject(graph, text);
    if (typeof subject.node === "string") {
      throw new DeltaLineageError(
        "usage",
        `${subject.name} is not a crawled table, so its ${kind}s come only from imports.`,
        "Say it in a definitions file, and run `delta-lineage import definitions FILE`.",
      );
    }
    const table = await graph.loadHistory(subject.node);
    const { column } = subject;
    if (column?.startsWith(DROPPED))
      throw new DeltaLineageError(
        "unknown-column",
        `${text} has been dropped.`,
        "Name a column that the table has now.",
      );
    const replaced = kind === "owner" || values.length === 0 ? null : values.map((value) => value.trim());
    const rows = await database.rows<{ row: number }>(
      `SELECT DISTINCT row FROM _derived.decided_labels
       WHERE table_id = $id AND column_name IS NOT DISTINCT FROM $column AND kind = $kind
         AND ($values IS NULL OR lower(value) IN (SELECT lower(unnest($values::JSON::VARCHAR[]))))`,
      { id: table.id, column, kind, values: replaced },
    );
    if (action === "remove" && rows.length === 0) {
      throw new DeltaLineageError(
        "not-found",
        `${text} has no such ${kind} that was set by command.`,
        "One from the log goes when its table property or column metadata does, and an imported one with the next import that lacks it.",
      );
    }
    await database.run("DELETE FROM _decisions.labels WHERE rowid IN (SELECT unnest($rows::JSON::BIGINT[]))", {
      rows: rows.map(({ row }) => row),
    });
    if (action === "remove") return;
    const added = [...new Set(values.map((value) => value.trim()))];
    await database.insert(
      "_decisions",
      "labels",
      added.map((value) => ({ table_id: table.id, version: table.latest, column_name: column, kind, value })),
    );
  });
}

/** Replaces the repairs on record for these bad versions. */
export function recordRepairs(address: RegistryAddress, origin: TaintOrigin, options: TaintOptions): Promise<void> {
  return decide(address, async (database) => {
    if (options.column !== undefined)
      throw new DeltaLineageError("usage", "A repair is recorded for a whole write.", "Leave the column out.");
    const { bad, fixed } = await findIncident(await LineageGraph.open(database), origin, options);
    await database.run(
      "DELETE FROM _decisions.repairs WHERE bad_table_id || '/' || bad_version IN (SELECT unnest($keys::JSON::VARCHAR[]))",
      { keys: bad.map(({ table_id, version }) => `${table_id}/${version}`) },
    );
    const rows = bad.flatMap(({ table_id, version }) =>
      fixed.map((repair) => ({ ...repair, bad_table_id: table_id, bad_version: version })),
    );
    await database.insert("_decisions", "repairs", rows);
  });
}
