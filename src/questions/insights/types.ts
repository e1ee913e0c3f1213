export const INSIGHT_KINDS = ["most-depended-on", "no-known-reader", "duplicate-pipeline", "stale", "trend"] as const;

export interface Insight {
  insight: (typeof INSIGHT_KINDS)[number];
  table_id: number;
  table_name: string;
  detail: string;
}
