/** Answers that are shaped for the explorer's pages. They are no part of the library, and may change. */
import type { RegistryPlace } from "../model/access.js";
import { type GraphViews, graphViews } from "./explorer-graph.js";
import { type HomeViews, homeViews } from "./explorer-home.js";
import { type IncidentViews, incidentViews } from "./explorer-incidents.js";
import { readerOf } from "./reading.js";

export type Explorer = GraphViews & HomeViews & IncidentViews;

export function openExplorer(place: RegistryPlace, signal?: AbortSignal): Explorer {
  const read = readerOf(place, signal);
  return { ...graphViews(read), ...homeViews(read), ...incidentViews(read) };
}
