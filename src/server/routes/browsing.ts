import type { Route } from "../route.js";

export const BROWSING_ROUTES: readonly Route[] = [];
