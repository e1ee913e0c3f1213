/** Answers that are shaped for the explorer's pages. They are no part of the library, and may change. */
import type { Read } from "../registry/snapshots/reader.js";
import { type GraphViews, graphViews } from "./explorer-graph.js";
import { type HomeViews, homeViews } from "./explorer-home.js";
import { type IncidentViews, incidentViews } from "./explorer-incidents.js";

export type Explorer = GraphViews & HomeViews & IncidentViews;

export function openExplorer(read: Read): Explorer {
  return { ...graphViews(read), ...homeViews(read), ...incidentViews(read) };
}
