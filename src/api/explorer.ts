/** Answers that are shaped for the server's pages and paging. They are no part of the library, and may change. */
import { unapprovedPage } from "../changes/unapproved.js";
import type { Paging } from "../core/paging.js";
import { scenePicture } from "../export/pictures/scene-picture.js";
import { cached } from "../graph/cache/cache.js";
import { blame } from "../questions/blame/query.js";
import { columnSeries } from "../questions/column-series/query.js";
import { historyFrom } from "../questions/history/query.js";
import type { HistoryFilter } from "../questions/history/types.js";
import { impact } from "../questions/impact/query.js";
import { insights } from "../questions/insights/query.js";
import { spread } from "../questions/labels/spread.js";
import { someTables } from "../questions/listings/query.js";
import { activity } from "../questions/overview/activity.js";
import { schemaHistory } from "../questions/overview/schema-history.js";
import { timeline } from "../questions/overview/timeline.js";
import { coverageSummary } from "../questions/overview/coverage-summary.js";
import { directory } from "../questions/overview/directory.js";
import { checkIncident } from "../questions/overview/incident-check.js";
import { knownVersions } from "../questions/overview/known-versions.js";
import { edgeStory } from "../questions/scene/edge-story.js";
import { neighbours, scene } from "../questions/scene/query.js";
import type { SceneRequest } from "../questions/scene/types.js";
import { versionStrip } from "../questions/scene/version-strip.js";
import { type LaneChoice, taintLanes } from "../questions/taint/lanes.js";
import { traceTaint } from "../questions/taint/query.js";
import type { TaintOptions, TaintOrigin } from "../questions/taint/types.js";
import { someHops } from "../questions/trace/query.js";
import type { Reader } from "../registry/snapshots/read.js";
import type { Read } from "../registry/snapshots/reader.js";

// Whether a RESTORE still works changes with the clock, and not only with the file.
const BRIEFLY = { lifetimeMs: 300_000 };

/** The questions that the server keeps the answers of, while it pages through them. */
const REMEMBERED = {
  taint: cached(traceTaint, BRIEFLY),
  impact: cached(impact, BRIEFLY),
  blame: cached(blame, BRIEFLY),
  spread: cached(spread, BRIEFLY),
  insights: cached(insights, BRIEFLY),
};

const VIEWS = {
  // The library's longest lists, of which only the page that was asked for is built.
  tables: someTables,
  hops: someHops,
  history: (reader: Reader, filter: HistoryFilter, { limit, offset }: Paging) =>
    historyFrom(reader, { ...filter, limit }, offset),

  // These are kept for each published file. Callers share them, and must not change them.
  ...REMEMBERED,
  taint: async (reader: Reader, origin: TaintOrigin, options: TaintOptions) =>
    (await REMEMBERED.taint(reader, origin, options)).taint,
  lanes: async (reader: Reader, origin: TaintOrigin, options: TaintOptions, choice: LaneChoice) =>
    taintLanes(reader, await REMEMBERED.taint(reader, origin, options), choice),

  directory,
  activity,
  timeline,
  schemaHistory,
  knownVersions,
  columnSeries,
  checkIncident,
  coverage: coverageSummary,
  unapproved: unapprovedPage,
  scene,
  neighbours,
  edgeStory,
  versionStrip,
  /** `filters` are those of the open nodes' columns. */
  sceneSvg: async (reader: Reader, request: SceneRequest, filters: readonly string[]) =>
    (await import("../export/pictures/svg.js")).svgOf(scenePicture(await scene(reader, request), filters)),
};

type View = (reader: Reader, ...rest: never[]) => Promise<unknown>;
type Bound<Each> = Each extends (reader: Reader, ...rest: infer Rest) => infer Result
  ? (...rest: Rest) => Result
  : never;
export type Explorer = { readonly [Name in keyof typeof VIEWS]: Bound<(typeof VIEWS)[Name]> };

export function openExplorer(read: Read): Explorer {
  const bound = Object.entries<View>(VIEWS).map(([name, view]) => [
    name,
    (...rest: never[]) => read((reader) => view(reader, ...rest)),
  ]);
  return Object.fromEntries(bound) as Explorer;
}
