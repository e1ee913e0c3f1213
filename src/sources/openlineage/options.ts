import type { TimeName } from "../../core/answers.js";
import type { Certainty } from "../../core/claim.js";
import type { JsonObject } from "../../core/json.js";
import type { ObjectType } from "../../core/object-types.js";

export interface OpenLineageSource {
  readonly kind: "openlineage";
  /** Files of JSON lines, an array or one event, or folders of such files. `-` is standard input. */
  readonly paths?: readonly string[];
  /** Events as objects. A rejection's `line` is the event's place in the list, from 1. */
  readonly events?: Iterable<unknown>;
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

/** The run facet that holds what an exported commit's standard facets cannot. */
export const COMMIT_FACET = "deltaLineage_commit";
/** On an input field of a dataset that was read more than once: its place in `reads`. */
export const READ_INDEX = "deltaLineage_read";

/** One edge into the commit. */
export interface ExportedRead {
  readonly namespace: string;
  readonly name: string;
  /** What the registry calls it. */
  readonly table: string;
  /** Where it is no crawled table. */
  readonly external?: ObjectType;
  readonly version?: number;
  readonly earliestPossibleVersion?: number;
  readonly changesFromVersion?: number;
  readonly certainty: Certainty;
  readonly evidence: string;
  /** The commit's own table as the write found it. It is no input, and gives column lineage only. */
  readonly withinTable: boolean;
  readonly columnsKnown: boolean;
}

export const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
