import type { Insight } from "./types.js";

export const INSIGHT_HEADINGS: Readonly<Record<Insight["insight"], string>> = {
  "most-depended-on": "Most depended on",
  "no-known-reader": "No known reader",
  "duplicate-pipeline": "Duplicate pipelines",
  stale: "Behind their sources",
  trend: "Loads, the older half against the newer",
};
