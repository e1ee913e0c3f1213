import type { Database } from "../duckdb/database.js";
import { BulkWriter } from "../duckdb/bulk.js";
import type { Edge } from "../lineage/edges.js";
import { allEnded, getOrAdd } from "../model/collections.js";
import { contentId } from "../model/content-id.js";
import type { ColumnMapping } from "../model/sql-lineage.js";
import type { CommitLineage } from "./commit-lineage.js";

const FORGET_OUTDATED = `
  DELETE FROM _derived.edges e USING _scratch.outdated o WHERE e.target_table_id = o.table_id AND e.target_version = o.version;
  DELETE FROM _derived.stamps s USING _scratch.outdated o WHERE s.table_id = o.table_id AND s.version = o.version;
  DELETE FROM _derived.problems p USING _scratch.outdated o
  WHERE p.stage = 'lineage' AND p.table_id = o.table_id AND p.version = o.version;
  CREATE OR REPLACE TABLE _scratch.lookups AS FROM _derived.lookups LIMIT 0;
  CREATE OR REPLACE TABLE _scratch.mappings AS FROM _derived.mappings LIMIT 0`;

const MERGE_SHARED_ROWS = `
  INSERT INTO _derived.lookups FROM _scratch.lookups EXCEPT FROM _derived.lookups;
  INSERT INTO _derived.mappings FROM _scratch.mappings ANTI JOIN _derived.mappings USING (mapping_id);
  DELETE FROM _derived.mappings WHERE mapping_id NOT IN (SELECT mapping_id FROM _derived.edges WHERE mapping_id IS NOT NULL)`;

interface StoredMappings {
  readonly id: number;
  /** The indexes in a statement's expression texts that these mappings use, in the order that an edge stores them. */
  readonly texts: readonly number[];
}

/** Replaces the outdated commits' lineage. A daily job's column mappings are stored once, not once a day. */
export class LineageWriter {
  private readonly lookups = new Map<number, Set<string>>();
  private readonly byArray = new WeakMap<readonly ColumnMapping[], StoredMappings>();
  private readonly written = new Set<number>();

  private constructor(
    private readonly database: Database,
    private readonly out: Record<"edges" | "stamps" | "problems" | "mappings", BulkWriter>,
  ) {}

  static async open(database: Database): Promise<LineageWriter> {
    await database.run(FORGET_OUTDATED);
    return new LineageWriter(database, {
      edges: await BulkWriter.open(database, "_derived.edges"),
      stamps: await BulkWriter.open(database, "_derived.stamps"),
      problems: await BulkWriter.open(database, "_derived.problems"),
      mappings: await BulkWriter.open(database, "_scratch.mappings"),
    });
  }

  add({ commit, stamp, reading, edges, problems, keys }: CommitLineage): void {
    const { table_id, version } = commit;
    if (stamp && reading) {
      this.out.stamps.add({
        table_id,
        version,
        stale: !reading.fits && stamp.mayBeStale,
        user_name: stamp.user,
        job_id: stamp.jobId,
        job_version: stamp.jobVersion,
        run_id: stamp.runId,
        started_at: stamp.startedAt,
        sql_text: reading.fits ? stamp.sql : null,
        note: stamp.note,
        names_sources: reading.namesSources,
        learned_name: reading.learnedName,
      });
    }
    for (const edge of edges) this.addEdge(table_id, version, edge, problems.length === 0);
    for (const problem of problems) this.out.problems.add({ ...problem, table_id, stage: "lineage" });
    const lookups = getOrAdd(this.lookups, table_id, () => new Set());
    for (const key of keys) lookups.add(key);
  }

  async close(): Promise<void> {
    await allEnded(Object.values(this.out).map((writer) => writer.close()));
    const rows = [...this.lookups].flatMap(([table_id, keys]) => [...keys].map((key) => ({ table_id, key })));
    await this.database.insert("_scratch.main", "lookups", rows);
    await this.database.run(MERGE_SHARED_ROWS);
  }

  private addEdge(table_id: number, version: number, edge: Edge, isUnderstood: boolean): void {
    // Only SQL has expression texts, and a commit has one script, so all parts index the same list.
    const texts = edge.columns.find((part) => part.expressionTexts.length > 0)?.expressionTexts ?? [];
    const [first, second] = edge.columns;
    const mappings = second ? edge.columns.flatMap((part) => part.mappings) : first?.mappings;
    // No mapping means no column, as with count(*), only where all the SQL was understood.
    const stored =
      mappings && (mappings.length > 0 || isUnderstood)
        ? getOrAdd(this.byArray, mappings, () => this.store(mappings))
        : null;
    this.out.edges.add({
      target_table_id: table_id,
      target_version: version,
      source_table_id: edge.sourceId,
      source_name: edge.sourceName,
      source_type: edge.sourceType,
      source_version: edge.version,
      earliest_possible_version: edge.earliest,
      changes_from_version: edge.changesFrom,
      evidence: edge.evidence,
      certainty: edge.certainty,
      within_table: edge.withinTable,
      mapping_id: stored?.id,
      expression_texts: stored?.texts.length
        ? JSON.stringify(stored.texts.map((at) => texts[at]?.toWellFormed()))
        : null,
    });
  }

  private store(mappings: readonly ColumnMapping[]): StoredMappings {
    const texts = new Map<number, number>();
    const rows = new Map<string, object>();
    for (const { sourceColumn, targetColumn, kind, transformation, expression } of mappings) {
      const row = {
        source_column: sourceColumn,
        target_column: targetColumn,
        kind,
        transformation,
        expression: typeof expression === "string" ? expression : null,
        expression_index: typeof expression === "number" ? getOrAdd(texts, expression, () => texts.size) : null,
      };
      rows.set(JSON.stringify(row), row);
    }
    const id = contentId([...rows.keys()]);
    if (!this.written.has(id)) {
      for (const [position, row] of [...rows.values()].entries())
        this.out.mappings.add({ ...row, mapping_id: id, position });
    }
    this.written.add(id);
    return { id, texts: [...texts.keys()] };
  }
}
