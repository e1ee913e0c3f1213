import type { Description } from "../../questions/describe/types.js";
import type { Subject } from "../address.js";
import { type Asked, useAnswer } from "../requests.js";

/** What the subject is, with its columns at its version. Null asks nothing. */
export function useDescription(subject: Pick<Subject, "reference" | "version"> | null): Asked<Description> {
  return useAnswer("api/v1/table", subject && { table: subject.reference, version: subject.version });
}
