import { dialectOfEngine } from "../evidence/engine-facts.js";
import { parseCommitInfo } from "../model/commit-info.js";
import { readStamp, type Stamp } from "../evidence/stamp.js";
import { type StampReading, stampClaims } from "../evidence/stamp-claims.js";
import { datasetReference, type Placement, type StampContext } from "../evidence/stamp-target.js";
import { type Catalog, keysOf } from "../lineage/catalog.js";
import { type Edge, type Lake, resolveEdges, sourceVersion, type Write } from "../lineage/edges.js";
import type { Effect, ReadPoint, Reference } from "../model/claim.js";
import type { Problem } from "../model/problem.js";
import type { SchemaField, SqlAnalyzer, SqlScript } from "../model/sql-lineage.js";
import { loadSqlAnalyzer } from "../sql/analyzer.js";
import type { TableFacts } from "./table-facts.js";

export interface EvidenceCommit {
  readonly table_id: number;
  readonly version: number;
  readonly committed_at: number;
  readonly operation: string | null;
  readonly effect: Effect;
  readonly engine: string | null;
  readonly read_version: number | null;
  readonly commit_info: string | null;
}

export interface CommitLineage {
  readonly commit: EvidenceCommit;
  readonly stamp: (Stamp & StampReading) | null;
  readonly edges: readonly Edge[];
  readonly problems: readonly Problem[];
  /** The name keys that the result depends on. */
  readonly keys: readonly string[];
}

interface Prepared {
  readonly commit: EvidenceCommit;
  readonly stamp: Stamp | null;
  readonly script: SqlScript | null;
  readonly references: readonly Reference[];
}

// It reads all of Spark's SQL, and more.
const DEFAULT_DIALECT = "databricks";

/** Runs each commit's evidence through the readers, and resolves what they claim. */
export class LineageDeriver {
  private analyzer: SqlAnalyzer | undefined;
  private readonly lake: Lake;

  /** `plainCatalog` lacks the names that stamps taught. */
  constructor(
    private readonly catalog: Catalog,
    private readonly plainCatalog: Catalog,
    private readonly facts: TableFacts,
  ) {
    this.lake = { catalog, timeline: (tableId) => facts.timeline(tableId) };
  }

  async derive(commits: readonly EvidenceCommit[]): Promise<CommitLineage[]> {
    const prepared: Prepared[] = [];
    const needed = new Set<number>();
    for (const commit of commits) {
      const stamp = readStamp(parseCommitInfo(commit.commit_info));
      if (stamp?.sql) this.analyzer ??= await loadSqlAnalyzer();
      const item = this.prepare(commit, stamp);
      prepared.push(item);
      needed.add(commit.table_id);
      for (const reference of item.references) {
        for (const catalog of [this.catalog, this.plainCatalog]) {
          for (const tableId of catalog.candidates(reference)) needed.add(tableId);
        }
      }
    }
    await this.facts.load(needed);
    return prepared.map((item) => this.resolve(item));
  }

  private prepare(commit: EvidenceCommit, stamp: Stamp | null): Prepared {
    const dialect = stamp?.dialect ?? dialectOfEngine(commit.engine) ?? DEFAULT_DIALECT;
    const script = (stamp?.sql && this.analyzer?.prepare(stamp.sql, dialect)) || null;
    const references = [
      ...(stamp?.target ? [stamp.target] : []),
      ...(stamp?.sources ?? []).map((source) => source.reference),
      ...(script?.datasets ?? []).map(datasetReference),
    ];
    return { commit, stamp, script, references };
  }

  private resolve({ commit, stamp, script, references }: Prepared): CommitLineage {
    const write: Write = {
      tableId: commit.table_id,
      version: commit.version,
      committedAt: commit.committed_at,
      readVersion: commit.read_version,
      startedAt: stamp?.startedAt ?? null,
    };
    const keys = references.flatMap(keysOf);
    const reading = stamp && stampClaims(stamp, script, this.contextOf(commit, write, keys));
    const { edges, problems } = resolveEdges(reading?.claims ?? [], write, this.lake);
    return {
      commit,
      stamp: stamp && reading && { ...stamp, ...reading },
      edges,
      problems: [...(reading?.problems ?? []), ...problems],
      keys,
    };
  }

  private contextOf(commit: EvidenceCommit, write: Write, keys: string[]): StampContext {
    const schemaOf = (catalog: Catalog, source: Reference, point: ReadPoint): readonly SchemaField[] | null => {
      const found = catalog.resolve(source, write.committedAt);
      if (found.kind !== "table") return null;
      const { table_id } = found.table;
      return this.facts.schemaAt(table_id, sourceVersion(table_id, point, write, this.lake).version)?.fields ?? null;
    };
    const place = (target: Reference): Placement => {
      // A CREATE's LOCATION is not among the script's datasets.
      keys.push(...keysOf(target));
      const candidates = this.plainCatalog.candidates(target);
      if (candidates.length > 0) return candidates.includes(write.tableId) ? "this" : "other";
      const namesakes = this.plainCatalog.namesakes(target);
      if (namesakes.includes(write.tableId)) return "namesake";
      // A table in a folder named by a catalog may well share its real name with some other folder.
      return namesakes.length > 0 && !this.plainCatalog.hasOpaqueFolder(write.tableId) ? "other" : "unmatched";
    };
    return {
      version: commit.version,
      operation: commit.operation,
      effect: commit.effect,
      schema: this.facts.schemaAt(write.tableId, write.version)?.fields ?? null,
      place,
      hasLearned: (target) => place(target) === "unmatched" && this.catalog.candidates(target).includes(write.tableId),
      sourceSchema: (source, point) => schemaOf(this.catalog, source, point),
      plainSchema: (source) => schemaOf(this.plainCatalog, source, { kind: "latest" }),
    };
  }
}
