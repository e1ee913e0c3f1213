import type { Route } from "../route.js";

export const QUESTION_ROUTES: readonly Route[] = [];
