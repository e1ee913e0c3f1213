import type { ComponentType } from "react";
import type { PageName } from "../../server/types.js";
import { ChangesPage } from "../changes/changes-page.js";
import { ActivityPage } from "../home/activity-page.js";
import { HomePage } from "../home/home-page.js";
import { ProblemsPage } from "../home/problems-page.js";
import { TablesPage } from "../home/tables-page.js";
import { ImpactPage } from "../incident/impact-page.js";
import { InsightsPage } from "../incident/insights-page.js";
import { SpreadPage } from "../incident/spread-page.js";
import { TaintPage } from "../incident/taint-page.js";
import { SchemaPage } from "../table/schema-page.js";
import { VersionsPage } from "../table/versions-page.js";
// Last, because its styles build on the others'.
import { GraphPage } from "../graph/graph-page.js";

export const PAGE_COMPONENTS: Record<PageName, ComponentType> = {
  graph: GraphPage,
  "": HomePage,
  tables: TablesPage,
  activity: ActivityPage,
  problems: ProblemsPage,
  versions: VersionsPage,
  schema: SchemaPage,
  taint: TaintPage,
  impact: ImpactPage,
  spread: SpreadPage,
  insights: InsightsPage,
  changes: ChangesPage,
};
