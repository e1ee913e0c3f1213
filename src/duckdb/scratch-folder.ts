import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { DeltaLineageError, messageOf } from "../core/errors.js";

/** A new private folder, which the caller removes. */
export function scratchFolder(): string {
  try {
    return mkdtempSync(join(resolve(tmpdir()), "delta-lineage-"));
  } catch (error) {
    throw new DeltaLineageError(
      "storage-failed",
      `No working folder could be made in ${tmpdir()}: ${messageOf(error)}.`,
      "Point TMPDIR at a folder that may be written and has room.",
      error,
    );
  }
}
