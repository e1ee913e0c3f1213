import { cached } from "../../graph/cache/cache.js";
import { adviceFor } from "../doctor/advice.js";
import { survey } from "../doctor/survey.js";
import { lakeGaps } from "../history/query.js";
import type { CoverageSummary } from "./types.js";

/** The head of what `doctor` says. */
export const coverageSummary = cached(async (reader): Promise<CoverageSummary> => {
  const [sums, caveats] = await Promise.all([survey(reader), lakeGaps(reader, null)]);
  return { total: sums.total, advice: await adviceFor(reader, sums, []), is_sample: false, caveats };
});
