import type { JsonObject } from "../core/json.js";

/** A Delta table's newest version, with its actions as the log has them, for a writer to build on. */
export interface TableHead {
  readonly version: number;
  readonly protocol: JsonObject;
  readonly metaData: JsonObject;
  /** The add actions of its live files. */
  readonly files: readonly JsonObject[];
}
