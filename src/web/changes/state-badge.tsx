import type { ReactNode } from "react";
import type { ChangeRequestRow, ChangeState } from "../../changes/types.js";
import { counted } from "../../core/words.js";
import { Badge, type Tone, Unknown } from "../parts/values.js";

const TONES: Record<ChangeState, Tone> = {
  "pending-analysis": "plain",
  analyzed: "warning",
  approved: "accent",
  rejected: "plain",
  executing: "accent",
  completed: "good",
  failed: "danger",
};

export function StateBadge({ state }: { state: ChangeState }): ReactNode {
  return <Badge tone={TONES[state]}>{state.replace("-", " ")}</Badge>;
}

export function Level({ level, affected }: Pick<ChangeRequestRow, "level" | "affected">): ReactNode {
  if (level === null || affected === null) return <Unknown>not analyzed</Unknown>;
  return affected === 0 ? "none known" : `${level}: ${counted(affected, "object")}`;
}
