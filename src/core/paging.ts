/** Which rows of a list are wanted. */
export interface Paging {
  readonly limit: number;
  readonly offset: number;
}

/** Some rows of a list of `total`. */
export interface Part<Row> {
  rows: Row[];
  /** The rows on all pages. */
  total: number;
  caveats: string[];
}

/** Some rows of a list that may not have been counted. Then `total` is null, and more rows follow. */
export type OpenPart<Row> = Omit<Part<Row>, "total"> & { total: number | null };

/** One page of a list. */
export interface Page<Row> extends Part<Row> {
  /** The `offset` of the next page. Null on the last. */
  next_offset: number | null;
}

/** Asks for a page by its first row, which keeps its place when rows are added before it. */
export interface Turning extends Paging {
  /** That row's key. It overrules `offset`. */
  readonly start?: string;
}

/** Where a page is in its list. */
export interface Place {
  offset: number;
  /** The `start` of the page before. Null where that is the first, which needs none. */
  previous: string | null;
  /** The `start` of the next page. Null on the last. */
  next: string | null;
  /** The row to start at is not in the list, so this is the first page. */
  is_lost: boolean;
}

export type PlacedPage<Row> = Part<Row> & { place: Place };

/** An offset past the end becomes that of the last page. */
export function offsetWithin(total: number, { limit, offset }: Paging): number {
  return offset < total ? offset : Math.floor(Math.max(0, total - 1) / limit) * limit;
}

/** `names` has one for each row of the list. Rows that share one are numbered, or turning could go in circles. */
export function placeAmong(names: readonly string[], turning: Turning): Place {
  const seen = new Map<string, number>();
  const keys = names.map((name) => {
    const earlier = seen.get(name) ?? 0;
    seen.set(name, earlier + 1);
    return earlier === 0 ? name : `${name}~${earlier}`;
  });
  const { start, limit } = turning;
  const found = start === undefined ? offsetWithin(keys.length, turning) : keys.indexOf(start);
  const offset = Math.max(0, found);
  const previous = offset > limit ? (keys[offset - limit] ?? null) : null;
  return { offset, previous, next: keys[offset + limit] ?? null, is_lost: found === -1 };
}
