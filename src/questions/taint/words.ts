/** How the terminal and the explorer both word the answers. */
import type { Affected, Insight, ObjectType, RepairStep, Risk, SpreadRow } from "../trace/types.js";

export const EFFECT_WORDS: Readonly<Record<Affected["effect"], string>> = {
  breaks: "breaks",
  "other-data": "gets other data",
  possible: "possibly affected",
};

export const SPREAD_WORDS: Readonly<Record<SpreadRow["how"], string>> = {
  tagged: "tagged",
  copy: "a copy",
  transformed: "transformed",
  aggregated: "aggregated",
  unknown: "unknown: no column lineage",
  condition: "only as a condition",
};

export const INSIGHT_HEADINGS: Readonly<Record<Insight["insight"], string>> = {
  "most-depended-on": "Most depended on",
  "no-known-reader": "No known reader",
  "duplicate-pipeline": "Duplicate pipelines",
  stale: "Behind their sources",
  trend: "Loads, the older half against the newer",
};

export const RESTORE_WORDS: Readonly<Record<RepairStep["can_restore"], string>> = {
  yes: "can be restored",
  no: "cannot be restored",
  unknown: "may not be restorable",
};

export const NO_DATA_CHANGED = "That commit changed no data, so no version is known to hold any of it.";
export const NONE_STILL_AFFECTED = "No table's newest version is known to hold it.";
export const NO_CLEAN_VERSION = "no known version; rebuild the table";
export const UNNAMED_WRITES = "the writes that name no job";

export function describeRisk({ kind, level, reason, recommendation }: Risk): string {
  return `The ${kind} risk is ${level}: ${reason} ${recommendation}`;
}

export function typeText(type: ObjectType, tableId: number | null): string {
  return type === "table" && tableId === null ? "external table" : type;
}
