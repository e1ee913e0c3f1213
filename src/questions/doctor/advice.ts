import type { Reader } from "../../registry/snapshots/read.js";
import type { AliasAdvice } from "./alias-advice.js";
import { recordAdvice } from "./record-advice.js";
import { stampAdvice } from "./stamp-advice.js";
import type { Survey } from "./survey.js";
import type { Advice } from "./types.js";

const MOST_ADVICE = 5;

/**
 * The few changes that would explain most. A missing mount comes first, since no record that names the lake by it can match.
 * Stamps come last, since they take a change to each job and explain no commit that has been made.
 */
export async function adviceFor(reader: Reader, { records, stamps }: Survey, aliases: AliasAdvice): Promise<Advice[]> {
  const [first, others] = aliases.isMount ? [aliases.advice, []] : [[], aliases.advice];
  const past = [...(await recordAdvice(reader, records)), ...others].sort((a, b) => b.commits - a.commits);
  return [...first, ...past, ...stampAdvice(stamps)].slice(0, MOST_ADVICE);
}
