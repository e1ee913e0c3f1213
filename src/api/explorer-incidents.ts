import type { Answer } from "../core/answers.js";
import type { Suspect } from "../questions/blame/types.js";
import type { ChangeKind, Impact } from "../questions/impact/types.js";
import type { Insight } from "../questions/insights/types.js";
import type { SpreadRow } from "../questions/labels/types.js";
import type { LaneChoice } from "../questions/taint/lanes.js";
import type { Lanes, Taint, TaintOptions, TaintOrigin } from "../questions/taint/types.js";
import type { Read } from "../registry/snapshots/reader.js";

/** The library's answers, kept for each published file. Callers share them, and must not change them. */
export interface IncidentViews {
  taint(origin: TaintOrigin, options: TaintOptions): Promise<Taint>;
  lanes(origin: TaintOrigin, options: TaintOptions, choice: LaneChoice): Promise<Lanes>;
  impact(table: string, change: ChangeKind, column?: string): Promise<Impact>;
  blame(subject: string): Promise<Answer<Suspect>>;
  spread(tag: string): Promise<Answer<SpreadRow>>;
  insights(): Promise<Answer<Insight>>;
}

export function incidentViews(read: Read): IncidentViews {
  const questions = async (): Promise<typeof import("./remembered-questions.js").REMEMBERED> =>
    (await import("./remembered-questions.js")).REMEMBERED;
  return {
    taint: (origin, options) =>
      read(async (reader) => (await (await questions()).taint(reader, origin, options)).taint),
    lanes: (origin, options, choice) =>
      read(async (reader) => {
        const traced = await (await questions()).taint(reader, origin, options);
        return (await import("../questions/taint/lanes.js")).taintLanes(reader, traced, choice);
      }),
    impact: (table, change, column) =>
      read(async (reader) => (await questions()).impact(reader, table, change, column)),
    blame: (subject) => read(async (reader) => (await questions()).blame(reader, subject, {})),
    spread: (tag) => read(async (reader) => (await questions()).spread(reader, tag)),
    insights: () => read(async (reader) => (await questions()).insights(reader)),
  };
}
