/** The questions that the server keeps the answers of, while it pages through them. */
import { remembered } from "../graph/cache/remembered.js";
import { blame } from "../questions/blame/query.js";
import { impact } from "../questions/impact/query.js";
import { sqlTests } from "../questions/impact/traced-sql.js";
import type { ChangeKind } from "../questions/impact/types.js";
import { insights } from "../questions/insights/query.js";
import { spread } from "../questions/labels/query.js";
import { traceTaint } from "../questions/taint/query.js";

export const REMEMBERED = {
  taint: remembered(traceTaint),
  impact: remembered((reader, table: string, change: ChangeKind, column: string | undefined) =>
    impact(reader, sqlTests(reader), table, change, column),
  ),
  blame: remembered(blame),
  spread: remembered(spread),
  insights: remembered(insights),
};
