import type { Answer } from "../core/answers.js";
import { type OpenPart, type Page, type Paging, type PlacedPage, placeAmong, type Turning } from "../core/paging.js";

/** Cuts a page from a whole answer. */
export function pageOf<Row>({ rows, caveats }: Answer<Row>, paging: Paging): Page<Row> {
  const { limit, offset } = paging;
  return asPage({ rows: rows.slice(offset, offset + limit), total: rows.length, caveats }, paging);
}

/** For the explorer, whose addresses name a page by its first row. */
export function placedPageOf<Row>(
  { rows, caveats }: Answer<Row>,
  keyOf: (row: Row) => string,
  turning: Turning,
): PlacedPage<Row> {
  const place = placeAmong(rows.map(keyOf), turning);
  return { rows: rows.slice(place.offset, place.offset + turning.limit), total: rows.length, place, caveats };
}

type Lists<Name extends string> = Readonly<Record<Name, readonly unknown[]>>;
type Totals<Name extends string> = Record<`${Name}_total`, number> & { next_offset: number | null };

/** Cuts the same page from each named list of an answer, and puts NAME_total beside it. */
export function pageOfLists<Name extends string, Whole extends Lists<Name>>(
  whole: Whole,
  names: readonly Name[],
  { limit, offset }: Paging,
): Whole & Totals<Name> {
  const end = offset + limit;
  const fields = names.flatMap((name): [string, unknown][] => [
    [name, whole[name].slice(offset, end)],
    [`${name}_total`, whole[name].length],
  ]);
  const next_offset = names.some((name) => end < whole[name].length) ? end : null;
  return { ...whole, ...(Object.fromEntries(fields) as Totals<Name>), next_offset };
}

/** For rows that are cut already. */
export function asPage<Cut extends OpenPart<unknown>>(
  { rows, total, caveats }: Cut,
  { limit, offset }: Paging,
): Pick<Cut, "rows" | "total" | "caveats"> & Pick<Page<unknown>, "next_offset"> {
  return { rows, total, next_offset: total === null || offset + limit < total ? offset + limit : null, caveats };
}
