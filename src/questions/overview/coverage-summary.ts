import { counted, grouped } from "../../core/words.js";
import { cached } from "../../graph/cache/cache.js";
import { adviceFor } from "../doctor/advice.js";
import { doctor } from "../doctor/query.js";
import { survey } from "../doctor/survey.js";
import { lakeGaps } from "../history/query.js";
import type { CoverageSummary } from "./types.js";

const MOST_COMMITS = 100_000;

// A table's id is a hash, so a range of ids is a fair sample, and one that DuckDB can read without the rest.
const SAMPLE = `
  SELECT max(table_id) FILTER (before < ${MOST_COMMITS}) AS last, count(*) FILTER (before < ${MOST_COMMITS}) AS chosen, count(*) AS tables
  FROM (
    SELECT table_id, sum(count(*)) OVER (ORDER BY table_id) - count(*) AS before FROM _derived.commits GROUP BY table_id)`;

/** The head of what `doctor` says. It is of a sample of the tables where all would take many seconds. */
export const coverageSummary = cached(async (reader): Promise<CoverageSummary> => {
  const [sample] = await reader.rows<{ last: number | null; chosen: number; tables: number }>(SAMPLE);
  const { last = null, chosen = 0, tables = 0 } = sample ?? {};
  if (chosen === tables) {
    const { total, advice, caveats } = await doctor(reader, {});
    return { total, advice, is_sample: false, caveats };
  }
  const [sums, gaps] = await Promise.all([survey(reader, last ?? 0), lakeGaps(reader, null)]);
  const advice = await adviceFor(reader, sums, []);
  const caveat = `This is a sample: ${grouped(chosen)} of ${counted(tables, "table")}. \`delta-lineage doctor\` counts them all.`;
  return { total: sums.total, advice, is_sample: true, caveats: [caveat, ...gaps] };
});
