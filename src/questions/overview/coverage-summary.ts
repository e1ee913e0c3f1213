import { cached } from "../../graph/cache/cache.js";
import { doctor } from "../doctor/query.js";
import type { CoverageSummary } from "./types.js";

/** The head of what `doctor` says. */
export const coverageSummary = cached(async (reader): Promise<CoverageSummary> => {
  const { total, advice, caveats } = await doctor(reader, {});
  return { total, advice, caveats };
});
