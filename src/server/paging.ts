import type { Answer } from "../model/answers.js";
import type { Page } from "../model/serving.js";

export function pageOf<Row>(
  { rows, caveats }: Answer<Row>,
  { limit, offset }: { limit: number; offset: number },
): Page<Row> {
  const end = offset + limit;
  return { rows: rows.slice(offset, end), total: rows.length, next_offset: end < rows.length ? end : null, caveats };
}
