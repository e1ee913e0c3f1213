import type { Answer } from "../model/answers.js";
import type { Page, Paging, Part } from "../model/serving.js";

/** Cuts a page from a whole answer. */
export function pageOf<Row>({ rows, caveats }: Answer<Row>, paging: Paging): Page<Row> {
  const { limit, offset } = paging;
  return asPage({ rows: rows.slice(offset, offset + limit), total: rows.length, caveats }, paging);
}

/** For rows that are cut already. */
export function asPage<Row>({ rows, total, caveats }: Part<Row>, { limit, offset }: Paging): Page<Row> {
  return { rows, total, next_offset: offset + limit < total ? offset + limit : null, caveats };
}
