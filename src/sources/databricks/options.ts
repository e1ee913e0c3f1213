import type { TimeOptions } from "../../core/time.js";

export interface DatabricksSource extends TimeOptions {
  readonly kind: "databricks";
  /** Files, folders of files, or `-` for standard input. */
  readonly paths: readonly string[];
}
