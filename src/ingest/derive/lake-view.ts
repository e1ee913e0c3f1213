import type { Effect } from "../../core/claim.js";
import type { Statement } from "../../core/imported.js";
import type { Int64 } from "../../core/json.js";
import type { LineageSettings } from "../../core/settings.js";
import type { Database } from "../../duckdb/database.js";
import type { Catalog } from "../../lineage/catalog.js";
import type { Lake } from "../../lineage/edges.js";
import type { TableFacts } from "../../registry/table-facts.js";

/** What lineage derivation can look up. */
export interface LakeView extends Lake {
  readonly database: Database;
  /** Lacks the names that stamps taught. */
  readonly plainCatalog: Catalog;
  readonly facts: TableFacts;
  readonly settings: LineageSettings;
}

export interface PlannedOffsets {
  readonly planned_at: number | null;
  readonly sources: string;
}

export interface CommitStatement {
  readonly statement: Statement;
  readonly sure: boolean;
  readonly first_import: number;
  readonly until: number | null;
}

export interface EvidenceCommit {
  readonly table_id: number;
  readonly version: number;
  readonly committed_at: number;
  readonly operation: string | null;
  readonly effect: Effect;
  readonly engine: string | null;
  readonly read_version: number | null;
  readonly commit_info: string | null;
  readonly borrows_files: boolean;
  readonly txn_app_id: string | null;
  readonly txn_version: Int64 | null;
  /** The offsets of the commit's micro-batch and of the one before, oldest plan first. */
  readonly batch_end: readonly PlannedOffsets[] | null;
  readonly batch_start: readonly PlannedOffsets[] | null;
  readonly statements: readonly CommitStatement[] | null;
  readonly stream_folders: Readonly<Record<string, string>> | null;
}
