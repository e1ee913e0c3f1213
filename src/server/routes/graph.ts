import type { Route } from "../route.js";

export const GRAPH_ROUTES: readonly Route[] = [];
