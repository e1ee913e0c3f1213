/** What the commits have and lack, summed up in each way that `doctor` needs. */
import type { Reader } from "../../registry/snapshots/read.js";
import { GAPS } from "./gaps.js";
import { BY_REMEDY, type RecordGap } from "./record-advice.js";
import { type StampGap, STILL_OPEN } from "./stamp-advice.js";
import type { Diagnosis } from "./types.js";

export interface Survey extends Pick<Diagnosis, "total" | "by_writer" | "by_table"> {
  readonly records: RecordGap[];
  readonly stamps: StampGap[];
}

const SUMS = ["user", "source", "exact_version", "columns"]
  .map((what) => `coalesce(sum(commits) FILTER (has_${what}), 0) AS with_${what}`)
  .join(", ");
const sumsBy = (keys: string): string =>
  `SELECT ${keys} coalesce(sum(commits), 0) AS commits, ${SUMS} FROM gaps GROUP BY ALL`;
const listOf = (rows: string, order = ""): string => `(SELECT coalesce(list(r ${order}), []) FROM (${rows}) r)`;

const SURVEY = `
  WITH gaps AS MATERIALIZED (${GAPS})
  SELECT (SELECT r FROM (${sumsBy("")}) r) AS total,
    ${listOf(sumsBy("writer,"), "ORDER BY commits DESC, writer")} AS by_writer,
    ${listOf(sumsBy("table_id, table_name,"), "ORDER BY commits - with_source DESC, commits - with_user DESC, table_name")} AS by_table,
    ${listOf(BY_REMEDY)} AS records,
    ${listOf(STILL_OPEN, "ORDER BY commits DESC, lacks, writer")} AS stamps`;

export async function survey(reader: Reader): Promise<Survey> {
  const [row] = await reader.all<Survey>(SURVEY);
  if (!row) throw new Error("the survey gave no row");
  return row;
}
