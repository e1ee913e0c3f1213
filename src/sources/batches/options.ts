import type { TimeOptions } from "../../core/time.js";

export interface BatchesSource extends TimeOptions {
  readonly kind: "batches";
  /** Files, folders of files, or `-` for standard input. */
  readonly paths: readonly string[];
}
