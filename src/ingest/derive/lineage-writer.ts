import type { Database } from "../../duckdb/database.js";
import { BulkWriter } from "../../duckdb/bulk.js";
import { allEnded, getOrAdd } from "../../model/collections.js";
import type { CommitLineage } from "./commit-lineage.js";
import { EdgeRows } from "./edge-rows.js";

const FORGET_OUTDATED = `
  DELETE FROM _derived.edges e USING _scratch.outdated o WHERE e.target_table_id = o.table_id AND e.target_version = o.version;
  DELETE FROM _derived.stamps s USING _scratch.outdated o WHERE s.table_id = o.table_id AND s.version = o.version;
  DELETE FROM _derived.problems p USING _scratch.outdated o
  WHERE p.stage = 'lineage' AND p.table_id = o.table_id AND p.version = o.version;
  CREATE OR REPLACE TABLE _scratch.lookups AS FROM _derived.lookups LIMIT 0`;

/** Replaces the outdated commits' lineage. */
export class LineageWriter {
  private readonly lookups = new Map<number, Set<string>>();

  private constructor(
    private readonly database: Database,
    private readonly out: Record<"edges" | "stamps" | "problems", BulkWriter>,
    private readonly edgeRows: EdgeRows,
  ) {}

  static async open(database: Database): Promise<LineageWriter> {
    await database.run(FORGET_OUTDATED);
    return new LineageWriter(
      database,
      {
        edges: await BulkWriter.open(database, "_derived.edges"),
        stamps: await BulkWriter.open(database, "_derived.stamps"),
        problems: await BulkWriter.open(database, "_derived.problems"),
      },
      await EdgeRows.open(database),
    );
  }

  add({ commit, stamp, reading, run, edges, problems, keys }: CommitLineage): void {
    const { table_id, version } = commit;
    if (stamp || run) {
      const stale = Boolean(stamp?.mayBeStale && !reading?.fits);
      // An imported run fills in what the stamp leaves out, and takes a stale one's place.
      const own = stale && run ? null : stamp;
      const sql = reading?.fits ? stamp?.sql : null;
      this.out.stamps.add({
        table_id,
        version,
        stale: stale && !run,
        user_name: own?.user ?? run?.user,
        user_source: own?.user ? "stamp" : run?.evidence,
        job_id: own?.jobId ?? run?.jobId,
        job_version: own?.jobVersion,
        run_id: own?.runId ?? run?.runId,
        own_run_id: stale ? null : stamp?.runId,
        started_at: own?.startedAt ?? run?.startedAt,
        sql_text: sql ?? run?.sql,
        note: own?.note,
        names_sources: reading?.namesSources ?? false,
        learned_name: reading?.learnedName,
      });
    }
    for (const edge of edges) this.out.edges.add(this.edgeRows.rowOf(edge, problems.length === 0, table_id, version));
    for (const problem of problems) this.out.problems.add({ ...problem, table_id, stage: "lineage" });
    const lookups = getOrAdd(this.lookups, table_id, () => new Set());
    for (const key of keys) lookups.add(key);
  }

  async close(): Promise<void> {
    await allEnded(Object.values(this.out).map((writer) => writer.close()));
    const rows = [...this.lookups].flatMap(([table_id, keys]) => [...keys].map((key) => ({ table_id, key })));
    await this.database.insert("_scratch.main", "lookups", rows);
    await this.database.run("INSERT INTO _derived.lookups FROM _scratch.lookups EXCEPT FROM _derived.lookups");
    await this.edgeRows.close();
  }
}
