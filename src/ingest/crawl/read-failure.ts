import { type DeltaLineageError, hasCode } from "../../core/errors.js";
import { type Problem, warning } from "../../core/problem.js";

export function isReadFailure(error: unknown): error is DeltaLineageError {
  return hasCode(error, "bad-log-file", "not-found", "access-denied", "storage-failed", "bad-credentials");
}

export function problemOf(error: DeltaLineageError, version: number | null, file: string | null): Problem {
  if (error.code === "not-found") {
    const cause = `${file} was deleted between the listing and the read, as log cleanup does.`;
    return { ...warning("file-vanished", version, cause, "Crawl more often than logs are cleaned up."), file };
  }
  return { code: error.code, severity: "error", version, file, cause: error.message, fix: error.hint };
}
