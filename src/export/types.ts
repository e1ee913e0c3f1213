/** What the exports take and return. */
import type { S3Access } from "../core/access.js";
import type { Answer, TimeName } from "../core/answers.js";
import type { JsonObject } from "../core/json.js";
import type { Hop, TraceOptions } from "../questions/trace/types.js";

export interface DeltaExportOptions {
  /** S3 settings by location prefix, as for a crawl. */
  readonly access?: Readonly<Record<string, S3Access>>;
}

export interface DeltaExport {
  location: string;
  /** The version that equals the view. */
  version: number;
  /** False where the table was already equal to it. */
  committed: boolean;
  rows: number;
  partitions: number;
  partitions_written: number;
  partitions_removed: number;
}

export interface ParquetExportOptions {
  /** The default is every view. */
  readonly views?: readonly string[];
}

export interface ParquetFile {
  view: string;
  file: string;
  rows: number;
  bytes: number;
}

export interface CypherExport {
  datasets: number;
  fields: number;
  jobs: number;
  relationships: number;
}

export const GRAPH_FORMATS = ["svg", "mermaid", "dot"] as const;
export const GRAPH_LEVELS = ["table", "column", "version"] as const;
export const GRAPH_DIRECTIONS = ["upstream", "downstream", "both"] as const;

export interface GraphOptions extends Pick<TraceOptions, "column" | "depth" | "at" | "directOnly"> {
  /** The default is mermaid. */
  readonly format?: (typeof GRAPH_FORMATS)[number];
  /** The default follows the subject: column for `TABLE.column`, version for `TABLE@v2`, else table. */
  readonly level?: (typeof GRAPH_LEVELS)[number];
  /** The default is both. */
  readonly direction?: (typeof GRAPH_DIRECTIONS)[number];
  /** A file to save the text in as well. */
  readonly output?: string;
}

/** `rows` has every edge, whatever the picture's limits. */
export interface Graph extends Answer<Hop> {
  text: string;
  /** What the picture had no room for, in words. */
  left_out: string | null;
}

/** Give `url` or `onEvent`. */
export interface OpenLineageExportOptions {
  /** A server's base URL, or its whole endpoint. */
  readonly url?: string;
  /** Sent as a bearer token. The default is OPENLINEAGE_API_KEY. */
  readonly token?: string;
  /** How often a post is repeated after a failure that may pass. The default is 5. */
  readonly retries?: number;
  /** An event counts as delivered once this has returned. */
  readonly onEvent?: (event: JsonObject) => void | Promise<void>;
  /** Only commits made at or after this time. */
  readonly since?: TimeName;
  /** Only commits that no export with this name has delivered. It is kept in the registry. */
  readonly cursor?: string;
  /** The jobs' namespace. The default is OPENLINEAGE_NAMESPACE, else delta-lineage. */
  readonly namespace?: string;
  /** Ends the export early, with the cursor saved. */
  readonly signal?: AbortSignal;
}

export interface OpenLineageExportSummary {
  delivered: number;
  /** Events that the server would not take. A cursor offers them again. */
  refused: number;
  /** Events that were not tried, or not confirmed, because the export was stopped. */
  remaining: number;
}
