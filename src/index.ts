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
} from "./core/answers.js";
export type { DescribedColumn, Description, Matches, SearchKind, SearchOptions, SearchRow } from "./questions/search/types.js";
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
} from "./changes/types.js";
export type { Certainty, Effect, UserSource } from "./core/claim.js";
export type { ImportSource } from "./api/importing.js";
export type { BatchesSource } from "./sources/batches/options.js";
export type { DatabricksSource } from "./sources/databricks/options.js";
export type { DbtSource } from "./sources/dbt/options.js";
export type { DefinitionsSource } from "./sources/definitions/options.js";
export type { GlueSource } from "./sources/glue/options.js";
export type { HistorySource } from "./sources/history/options.js";
export type { SqlSource } from "./sources/sql/options.js";
export type { UnitySource } from "./sources/unity/options.js";
export type { DateOrder } from "./io/loose-time.js";
export type { Duration } from "./core/duration.js";
export type { EdgeChange, ImportOptions, ImportSummary, Rejection } from "./sources/types.js";
export type { ApiCallRow, Batch, BatchVersion, EventRow, LoadRow } from "./questions/batch/types.js";
export type {
  CypherExport,
  DeltaExport,
  DeltaExportOptions,
  Graph,
  GraphOptions,
  ParquetExportOptions,
  ParquetFile,
} from "./export/types.js";
export type {
  OpenLineageExportOptions,
  OpenLineageExportSummary,
  OpenLineageSource,
} from "./sources/openlineage/options.js";
export type { MergeOptions, MergeSummary } from "./ingest/merge/types.js";
export type { PruneOptions, PruneSummary } from "./ingest/prune/types.js";
export type { S3Access } from "./core/access.js";
export type {
  CrawlEvent,
  CrawlOptions,
  CrawlProgress,
  CrawlSummary,
  RebuildSummary,
  Shard,
  WatchOptions,
} from "./ingest/crawl/types.js";
export type { ProblemChoice, RunRow, Status, StatusOptions, StorageCallRow } from "./questions/status/types.js";
export type { Advice, Coverage, Diagnosis, DoctorOptions, ExpiringLog, UnresolvedName } from "./questions/doctor/types.js";
export { DeltaLineageError, type ErrorCode } from "./core/errors.js";
export type { Int64, Json, JsonObject } from "./core/json.js";
export type { SchemaChange } from "./core/schema.js";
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
} from "./questions/trace/types.js";
export type { LineageSettings } from "./core/settings.js";
export type { ColumnKind, SqlProblem, Transformation } from "./core/sql-lineage.js";
export {
  type ExtractedSqlLineage,
  type ExtractSqlOptions,
  extractSqlLineage,
  type SqlColumnEdge,
  type SqlTableEdge,
} from "./sql/extract.js";
