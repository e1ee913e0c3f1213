export { openRegistry, type ParseOptions, type Registry, type RegistryOptions } from "./api/registry.js";
export type {
  AliasRow,
  Answer,
  Audit,
  CommitRow,
  Diff,
  FileActionRow,
  FileRow,
  HistoryFilter,
  HistoryRow,
  ProblemRow,
  PropertyChange,
  SourceRow,
  SqlResult,
  TableRow,
  TimeName,
  VersionChoice,
  VersionName,
  VersionTotals,
} from "./model/answers.js";
export type { DescribedColumn, Description, Matches, SearchKind, SearchOptions, SearchRow } from "./model/browsing.js";
export type {
  ChangeDraft,
  ChangeEventRow,
  ChangeFilter,
  ChangeMessageRow,
  ChangeRequest,
  ChangeRequestRow,
  ChangeSettings,
  ChangeState,
  ExecuteOptions,
  RemainingReader,
  StepOptions,
  Unapproved,
  UnapprovedChange,
  UnapprovedOptions,
  Webhook,
} from "./model/changes.js";
export type { Certainty, Effect, UserSource } from "./model/claim.js";
export type { ImportSource } from "./api/importing.js";
export type { BatchesSource } from "./model/sources/batches.js";
export type { DatabricksSource } from "./model/sources/databricks.js";
export type { DbtSource } from "./model/sources/dbt.js";
export type { DefinitionsSource } from "./model/sources/definitions.js";
export type { GlueSource } from "./model/sources/glue.js";
export type { HistorySource } from "./model/sources/history.js";
export type { SqlSource } from "./model/sources/sql.js";
export type { UnitySource } from "./model/sources/unity.js";
export type { DateOrder } from "./model/loose-time.js";
export type { Duration } from "./model/duration.js";
export type { EdgeChange, ImportOptions, ImportSummary, Rejection } from "./model/imports.js";
export type { ApiCallRow, Batch, BatchVersion, EventRow, LoadRow } from "./model/batches.js";
export type {
  CypherExport,
  DeltaExport,
  DeltaExportOptions,
  Graph,
  GraphOptions,
  ParquetExportOptions,
  ParquetFile,
} from "./model/exports.js";
export type {
  OpenLineageExportOptions,
  OpenLineageExportSummary,
  OpenLineageSource,
} from "./model/sources/openlineage.js";
export type { MergeOptions, MergeSummary } from "./model/merge.js";
export type { PruneOptions, PruneSummary } from "./model/pruning.js";
export type { S3Access } from "./model/access.js";
export type {
  CrawlEvent,
  CrawlOptions,
  CrawlProgress,
  CrawlSummary,
  RebuildSummary,
  Shard,
  WatchOptions,
} from "./model/crawl.js";
export type { ProblemChoice, RunRow, Status, StatusOptions, StorageCallRow } from "./model/status.js";
export type { Advice, Coverage, Diagnosis, DoctorOptions, ExpiringLog, UnresolvedName } from "./model/doctor.js";
export { DeltaLineageError, type ErrorCode } from "./model/errors.js";
export type { Int64, Json, JsonObject } from "./model/json.js";
export type { SchemaChange } from "./model/schema.js";
export type {
  Affected,
  BlameOptions,
  ChangeKind,
  Hop,
  Impact,
  ImpactLevel,
  ImpactOptions,
  Insight,
  LabelRow,
  ObjectType,
  PathOptions,
  RepairStep,
  Risk,
  SpreadRow,
  Suspect,
  Taint,
  TaintCertainty,
  TaintOptions,
  TaintOrigin,
  TaintReach,
  TaintRow,
  TraceOptions,
} from "./model/questions.js";
export type { LineageSettings } from "./model/settings.js";
export type { ColumnKind, SqlProblem, Transformation } from "./model/sql-lineage.js";
export {
  type ExtractedSqlLineage,
  type ExtractSqlOptions,
  extractSqlLineage,
  type SqlColumnEdge,
  type SqlTableEdge,
} from "./sql/extract.js";
