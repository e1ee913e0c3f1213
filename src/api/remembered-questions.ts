/** The questions that the server keeps the answers of, while it pages through them. */
import type { ChangeKind } from "../model/questions.js";
import { blame } from "../query/blame.js";
import { impact } from "../query/impact.js";
import { insights } from "../query/insights.js";
import { spread } from "../query/labels.js";
import { remembered } from "../query/remembered.js";
import { traceTaint } from "../query/taint.js";
import { sqlTests } from "./sql-tests.js";

export const REMEMBERED = {
  taint: remembered(traceTaint),
  impact: remembered((reader, table: string, change: ChangeKind, column: string | undefined) =>
    impact(reader, sqlTests(reader), table, change, column),
  ),
  blame: remembered(blame),
  spread: remembered(spread),
  insights: remembered(insights),
};
