import type { Route } from "../route.js";

export const INCIDENT_ROUTES: readonly Route[] = [];
