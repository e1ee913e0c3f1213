import type { Answer } from "../core/answers.js";
import { activity, schemaHistory, timeline } from "../questions/overview/activity.js";
import { coverageSummary } from "../questions/overview/coverage-summary.js";
import { directory } from "../questions/overview/directory.js";
import type {
  Activity,
  ActivityChoice,
  CoverageSummary,
  DirectoryChoice,
  DirectoryRow,
  SchemaHistoryRow,
  TimelineChoice,
  VersionTimeline,
} from "../questions/overview/types.js";
import type { Read } from "../registry/snapshots/reader.js";

export interface HomeViews {
  directory(choice: DirectoryChoice): Promise<Answer<DirectoryRow>>;
  activity(choice: ActivityChoice): Promise<Activity>;
  timeline(choice: TimelineChoice): Promise<VersionTimeline>;
  schemaHistory(table: string): Promise<Answer<SchemaHistoryRow>>;
  coverage(): Promise<CoverageSummary>;
}

export function homeViews(read: Read): HomeViews {
  return {
    directory: (choice) => read((reader) => directory(reader, choice)),
    activity: (choice) => read((reader) => activity(reader, choice)),
    timeline: (choice) => read((reader) => timeline(reader, choice)),
    schemaHistory: (table) => read((reader) => schemaHistory(reader, table)),
    coverage: () => read(coverageSummary),
  };
}
